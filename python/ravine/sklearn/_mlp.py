"""`MLPClassifier` and `MLPRegressor`."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn import neural_network
from sklearn.metrics import r2_score
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import _check_partial_fit_first_call, type_of_target, unique_labels

from ravine._types import Array, Data
from ravine.sklearn._perceptron import Perceptron


def _is_stochastic(model: Perceptron) -> bool:
    if model.solver == "lbfgs":
        raise AttributeError(
            "partial_fit is only available for stochastic optimizers. lbfgs is not stochastic."
        )
    return True


class MLPClassifier(Perceptron, neural_network.MLPClassifier):
    __doc__ = neural_network.MLPClassifier.__doc__

    @available_if(_is_stochastic)
    def partial_fit(
        self, X: Data, y: Data, sample_weight: Data = None, classes: Data = None
    ) -> Self:
        """Train for one more epoch. The first call must name all the `classes`."""
        if not hasattr(self, "coefs_"):
            self._validate_params()
        if _check_partial_fit_first_call(self, classes):
            is_multilabel = type_of_target(y).startswith("multilabel")
            self._label_binarizer = LabelBinarizer().fit(y if is_multilabel else classes)
        return self._train(X, y, sample_weight, incremental=True)

    def predict(self, X: Data) -> Data:
        """The most probable class of each row, or its labels."""
        outputs = self._outputs(X)
        if self._label_binarizer.y_type_.startswith("multilabel"):
            return self._label_binarizer.inverse_transform(outputs)
        if self.n_outputs_ > 1:
            return self.classes_[outputs.argmax(axis=1)]
        return self.classes_.take(outputs[:, 0] > 0.5, mode="clip")

    def predict_proba(self, X: Data) -> Array:
        """The probability of each class in `classes_`, or that each label applies."""
        outputs = self._outputs(X)
        return outputs if self.n_outputs_ > 1 else np.concatenate([1 - outputs, outputs], axis=1)

    def _targets(self, y: Data, is_first: bool) -> tuple[Array, int, str]:
        y = _flattened(y)
        if is_first or not hasattr(self, "classes_"):
            self._label_binarizer = LabelBinarizer().fit(y)
            self.classes_ = self._label_binarizer.classes_
        else:
            self._check_classes(unique_labels(y))
        kind = self._label_binarizer.y_type_
        if kind.startswith("multilabel") or y.ndim == 2:
            labels = self._label_binarizer.transform(y) != 0
            return labels.astype(np.float32), labels.shape[1], "logistic"
        positions = np.asarray(np.searchsorted(self.classes_, y))
        if kind == "multiclass":
            return positions.astype(np.uint32), len(self.classes_), "softmax"
        return positions.astype(np.float32)[:, None], 1, "logistic"

    def _check_classes(self, classes: Array) -> None:
        if self.warm_start and set(classes) != set(self.classes_):
            raise ValueError(
                "warm_start can only be used where `y` has the same classes as in the previous "
                f"call to fit. Previously got {self.classes_}, `y` has {classes}"
            )
        if not set(classes) <= set(self.classes_):
            raise ValueError(
                f"`y` has classes not in `self.classes_`. `self.classes_` has {self.classes_}. "
                f"'y' has {classes}."
            )

    def _validation_score(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        if targets.ndim == 1:
            is_right = outputs.argmax(axis=1) == targets
        else:
            is_right = ((outputs > 0.5) == targets).all(axis=1)
        return float(np.average(is_right, weights=weights))


class MLPRegressor(Perceptron, neural_network.MLPRegressor):
    __doc__ = neural_network.MLPRegressor.__doc__

    @available_if(_is_stochastic)
    def partial_fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Train for one more epoch."""
        if not hasattr(self, "coefs_"):
            self._validate_params()
        return self._train(X, y, sample_weight, incremental=True)

    def predict(self, X: Data) -> Array:
        """A number for each row, or a column of them for each of several targets."""
        outputs = self._outputs(X)
        return outputs.ravel() if outputs.shape[1] == 1 else outputs

    def _targets(self, y: Data, is_first: bool) -> tuple[Array, int, str]:
        y = _flattened(y.toarray() if sparse.issparse(y) else y)
        targets = np.asarray(y, dtype=np.float64).reshape(len(y), -1)
        assert_all_finite(targets, input_name="y")
        if self.loss == "poisson" and (targets < 0).any():
            raise ValueError("y has negative values, but the Poisson loss is for counts.")
        return targets, targets.shape[1], "exp" if self.loss == "poisson" else "identity"

    def _validation_score(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        return float(r2_score(targets, outputs, sample_weight=weights))


def _flattened(y: Data) -> Data:
    return column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
