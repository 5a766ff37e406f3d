"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import ravine

pytestmark = pytest.mark.filterwarnings("ignore")

# Weights equal repeated rows only where no row is held out and every step sees them all.
WHOLE = {"batch_size": "full", "valid": 0, "dtype": "f64"}


@parametrize_with_checks([ravine.Classifier(), ravine.Regressor()])
def test_own_estimators(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        estimator.set_params(**WHOLE)
    check(estimator)
