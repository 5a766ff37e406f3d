"""`SVC`, `NuSVC`, `SVR`, `NuSVR` and `OneClassSVM`."""

import warnings
from typing import Self

import numpy as np
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d, compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import _ovr_decision_function, check_classification_targets
from sklearn.utils.validation import _num_samples

from ravine._types import Array, Data, Floats
from ravine.sklearn._machine import Machine


class Classifying(Machine):
    """One machine for each pair of classes, and a vote among them."""

    def decision_function(self, X: Data) -> Floats:
        """Each class's score, or with "ovo" each pair's. With two classes it is flat, and positive
        for the second."""
        decisions = self._evaluate("decisions", X)
        if len(self.classes_) == 2:
            return -decisions.ravel()
        if self.decision_function_shape == "ovo":
            return decisions
        return np.asarray(_ovr_decision_function(decisions < 0, -decisions, len(self.classes_)))

    def predict(self, X: Data) -> Array:
        """The class that wins the most pairs."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(getattr(self, "classes_", [])) > 2:
            positions = self.decision_function(X).argmax(axis=1)
        else:
            positions = self._evaluate("predictions", X).ravel().astype(np.intp)
        return np.asarray(self.classes_[positions])

    @available_if(lambda model: model._check_proba())
    def predict_proba(self, X: Data) -> Floats:
        """The probability of each class in `classes_`, by Platt's scaling and pairwise coupling."""
        if hasattr(self, "_probA") and self._probA.size == 0:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._evaluate("probabilities", X)

    def _encode(self, y: Data) -> Array:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"The number of classes has to be greater than one; got {len(classes)} class"
            )
        self.class_weight_ = np.ones(len(classes))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=classes, y=y)
        self.classes_: Array = classes
        return np.asarray(positions)

    def _wants_probabilities(self) -> bool:
        if self.probability == "deprecated":
            return False
        name = type(self).__name__
        warnings.warn(
            "The `probability` parameter was deprecated in 1.9 and will be removed in version "
            f"1.11. Use `CalibratedClassifierCV({name}(), ensemble=False)` instead of "
            f"`{name}(probability=True)`",
            FutureWarning,
            stacklevel=4,
        )
        return bool(self.probability)


class Regressing(Machine):
    """One machine, whose decision value is the prediction."""

    def predict(self, X: Data) -> Floats:
        """A number for each row."""
        return self._evaluate("predictions", X).ravel()


class SVC(Classifying, svm.SVC):
    __doc__ = svm.SVC.__doc__
    _formulation = "c-svc"


class NuSVC(Classifying, svm.NuSVC):
    __doc__ = svm.NuSVC.__doc__
    _formulation = "nu-svc"


class SVR(Regressing, svm.SVR):
    __doc__ = svm.SVR.__doc__
    _formulation = "epsilon-svr"


class NuSVR(Regressing, svm.NuSVR):
    __doc__ = svm.NuSVR.__doc__
    _formulation = "nu-svr"


class OneClassSVM(Machine, svm.OneClassSVM):
    __doc__ = svm.OneClassSVM.__doc__
    _formulation = "one-class"

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Find a boundary around the rows of `X`. `y` is ignored."""
        self._validate_params()
        self._solve(X, np.ones(_num_samples(X)), sample_weight)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Data) -> Floats:
        """Each row's score, which is positive inside the boundary."""
        return self._evaluate("decisions", X).ravel()

    def predict(self, X: Data) -> Array:
        """1 for a row inside the boundary, and -1 for an outlier."""
        return self._evaluate("predictions", X).ravel().astype(np.intp)
