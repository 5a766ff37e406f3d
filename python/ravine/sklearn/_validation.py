"""Checks of input that the estimators share."""

from typing import Any

import numpy as np

from ravine._types import Data

FLOATS = (np.float64, np.float32)


def is_plain(estimator: Any, X: Data) -> bool:
    """Whether `validate_data` could object to nothing in `X` but its values.

    It takes far longer than predicting a few rows, so such input skips it unless a value is bad.
    """
    return (
        type(X) is np.ndarray
        and X.dtype in FLOATS
        and X.shape[1:] == (getattr(estimator, "n_features_in_", None),)
        and X.size > 0
        and not hasattr(estimator, "feature_names_in_")
    )
