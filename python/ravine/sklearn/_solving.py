"""What the kernel and linear SVMs share."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight

from ravine import _arrays
from ravine._certificate import Certificate
from ravine._types import Array, Data, Floats


def row_weights(sample_weight: Data, X: Data) -> Floats | None:
    """The rows' weights. As in libsvm, a negative one leaves its row out."""
    if sample_weight is None:
        return None
    return np.asarray(np.maximum(_check_sample_weight(sample_weight, X, dtype=np.float64), 0.0))


def job(model: Any, X: Data, y: Array, weights: Floats | None) -> Any:
    """The data of a fit, and what shows its progress."""
    return _arrays.rows(X), _arrays.dense(y, np.float64), weights, print if model.verbose else None


def seed(model: Any) -> int:
    """The seed of a fit. It takes from NumPy's stream what scikit-learn would."""
    return int(check_random_state(model.random_state).randint(2**31 - 1))


def certify(model: Any, record: dict[str, Any], warning: str) -> None:
    """Keep a fit's certificate, and warn if it stopped short of the tolerance."""
    model.certificate_ = certificate = Certificate.of(record)
    if model.verbose:
        print(certificate)
    if certificate.stop == "stalled":
        warning = "The solver stopped because rounding errors exceed tol; scale the data."
    if certificate.stop != "converged":
        warnings.warn(warning, ConvergenceWarning, stacklevel=4)
