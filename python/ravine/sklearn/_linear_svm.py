"""`LinearSVC` and `LinearSVR`."""

from typing import Any, Self

import numpy as np
from sklearn import svm
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ravine import _arrays, _core
from ravine._types import Array, Data, Floats
from ravine.sklearn import _solving
from ravine.sklearn._validation import FLOATS, is_plain

# For each penalty and loss, the values of `dual` for which liblinear has a solver.
_DUALS = {
    ("l2", "hinge"): [True],
    ("l2", "squared_hinge"): [False, True],
    ("l1", "squared_hinge"): [False],
    ("l2", "epsilon_insensitive"): [True],
    ("l2", "squared_epsilon_insensitive"): [False, True],
}


class LinearSVC(svm.LinearSVC):
    __doc__ = svm.LinearSVC.__doc__

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model to a dense or sparse `X` and the classes `y`."""
        X, y, weights = _checked(self, X, y, sample_weight)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                "This solver needs samples of at least 2 classes in the data, but the data "
                f"contains only one class: {self.classes_[0]!r}"
            )
        options: dict[str, Any] = {"loss": "crammer_singer", "penalty": "l2"}
        if self.multi_class == "ovr":
            options = _objective(self.penalty, self.loss, self.dual)
        if self.class_weight is not None:
            options["class_weights"] = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y, sample_weight=weights
            ).tolist()
        self.coef_, self.intercept_ = _solve(self, X, positions, weights, options)
        if len(self.classes_) == len(self.coef_) == 2:
            self.coef_ = np.diff(self.coef_, axis=0)
            self.intercept_ = np.diff(self.intercept_) if self.fit_intercept else 0.0
        return self

    def predict(self, X: Data) -> Data:
        """The class of each row."""
        if not _is_simple(self, X):
            return super().predict(X)
        scores = X @ self.coef_.T + self.intercept_
        return self.classes_.take(scores[:, 0] > 0 if len(self.coef_) == 1 else scores.argmax(1))


class LinearSVR(svm.LinearSVR):
    __doc__ = svm.LinearSVR.__doc__

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model to a dense or sparse `X` and the targets `y`."""
        X, y, weights = _checked(self, X, y, sample_weight)
        options = _objective("l2", self.loss, self.dual) | {"epsilon": self.epsilon}
        coefficients, self.intercept_ = _solve(self, X, y, weights, options)
        self.coef_ = coefficients.ravel()
        return self

    def predict(self, X: Data) -> Data:
        """A number for each row."""
        return X @ self.coef_ + self.intercept_ if _is_simple(self, X) else super().predict(X)


def _checked(model: Any, X: Data, y: Data, weights: Data) -> tuple[Data, Array, Floats | None]:
    model._validate_params()
    X, y = validate_data(model, X, y, accept_sparse="csr", dtype=FLOATS, order="C")
    return _arrays.canonical(X), y, _solving.row_weights(weights, X)


def _objective(penalty: str, loss: str, dual: bool | str) -> dict[str, Any]:
    """`dual` picks no solver here, but is refused where liblinear refuses it."""
    allowed = _DUALS.get((penalty, loss))
    if not allowed or dual not in ("auto", *allowed):
        cause = f"are not supported when dual={dual}" if allowed else "is not supported"
        raise ValueError(
            f"Unsupported set of arguments: The combination of penalty={penalty!r} and "
            f"loss={loss!r} {cause}, Parameters: penalty={penalty!r}, loss={loss!r}, dual={dual!r}"
        )
    return {"penalty": penalty, "loss": loss}


def _solve(
    model: Any, X: Data, y: Array, weights: Floats | None, options: dict[str, Any]
) -> tuple[Floats, Any]:
    """A row of coefficients for each machine, and their intercepts."""
    fit = _core.linear_svm_fit(
        _solving.job(model, X, y, weights),
        {
            "epsilon": 0.0,
            "class_weights": [],
            **options,
            "loss": options["loss"].replace("_", "-"),
            "c": model.C,
            "intercept_scaling": model.intercept_scaling if model.fit_intercept else 0.0,
            "tolerance": model.tol,
            "max_iterations": model.max_iter,
            "seed": _solving.seed(model),
        },
    )
    model.n_iter_ = max(fit["iterations"])
    warning = "Liblinear failed to converge, increase the number of iterations."
    _solving.certify(model, fit["certificate"], warning)
    intercepts = np.array(fit["intercepts"]) if model.fit_intercept else 0.0
    return fit["weights"].reshape(-1, X.shape[1]), intercepts


def _is_simple(model: Any, X: Data) -> bool:
    is_dense = isinstance(getattr(model, "coef_", None), np.ndarray)
    return is_dense and is_plain(model, X) and bool(np.isfinite(X).all())
