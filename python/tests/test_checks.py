"""scikit-learn's own checks of an estimator, and its tools."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils._test_common.instance_generator import _get_expected_failed_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

import ravine
import ravine.sklearn

pytestmark = pytest.mark.filterwarnings("ignore")

# Weights equal repeated rows only where no row is held out and every step sees them all.
WHOLE = {"batch_size": "full", "valid": 0, "dtype": "f64"}


@parametrize_with_checks([ravine.Classifier(), ravine.Regressor()])
def test_own_estimators(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        estimator = type(estimator)(**WHOLE)
    check(estimator)


def exemptions(estimator):
    """Those that scikit-learn grants to its own class."""
    return _get_expected_failed_checks(type(estimator).__bases__[-1]())


@parametrize_with_checks(
    [getattr(ravine.sklearn, name)() for name in ravine.sklearn.__all__],
    expected_failed_checks=exemptions,
)
def test_scikit_learns_classes(estimator, check):
    check(estimator)


def test_searches_pipelines_and_calibration():
    X, y = make_blobs(150, centers=[[0, 0], [0, 9], [9, 0]], random_state=0)
    models = [
        ravine.Classifier(),
        ravine.sklearn.MLPClassifier(random_state=0),
        ravine.sklearn.SVC(),
        ravine.sklearn.LinearSVC(),
    ]
    pipeline = make_pipeline(StandardScaler(), CalibratedClassifierCV(cv=2, ensemble=False))
    grid = {"calibratedclassifiercv__estimator": models}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert min(search.cv_results_["mean_test_score"]) > 0.95
    assert np.array_equal(search.predict_proba(X).argmax(axis=1), y)
