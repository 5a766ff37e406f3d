"""What the kernel SVMs share: fitting, and evaluating rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ravine import _arrays, _core
from ravine._types import Array, Data, Floats
from ravine.sklearn import _solving
from ravine.sklearn._validation import FLOATS, is_plain

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator as Base
else:
    Base = object


@dataclass
class Expansion:
    """A fitted machine as arrays, which are pickled, and as the model made of them when needed."""

    parts: dict[str, Any]
    vectors: Data
    # The training data's type, in which its vectors are exact.
    dtype: Any

    @cached_property
    def model(self) -> _core.KernelModel:
        vectors = _arrays.rows(self.vectors.astype(self.dtype, copy=False))
        return _core.KernelModel(self.parts | {"vectors": vectors})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


class Machine(Base):
    """Goes before one of scikit-learn's kernel SVMs, whose parameters it reads.

    It also sets the private attributes from which they give `coef_`, `n_support_` and `probA_`.
    """

    _formulation: ClassVar[str]

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model to a dense or sparse `X`, or to a kernel matrix, and the targets `y`."""
        self._validate_params()
        self._solve(X, y, sample_weight)
        return self

    def _encode(self, y: Data) -> Array:
        """The targets as numbers."""
        return np.asarray(column_or_1d(y, warn=True), dtype=np.float64)

    def _wants_probabilities(self) -> bool:
        return False

    def _solve(self, X: Data, y: Data, sample_weight: Data) -> None:
        if self.kernel == "precomputed" and sparse.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported.")
        if callable(self.kernel):
            check_consistent_length(X, y)
            self._training_rows = X
            self.shape_fit_ = getattr(X, "shape", None) or (len(X),)
            X = self._kernel_matrix(X)
        else:
            X, y = validate_data(self, X, y, dtype=FLOATS, order="C", accept_sparse="csr")
            X, self.shape_fit_ = _arrays.canonical(X), X.shape
        kernel = self._kernel(X)
        if kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(
                "Precomputed matrix must be a square matrix. "
                f"Input is a {X.shape[0]}x{X.shape[1]} matrix."
            )
        job = _solving.job(self, X, self._encode(y), _solving.row_weights(sample_weight, X))
        options = {
            "formulation": self._formulation,
            "kernel": kernel,
            "c": self.C,
            "nu": self.nu,
            "epsilon": self.epsilon,
            # libsvm's class weights multiply C, which a nu-SVC does not have.
            "class_weights": list(self.class_weight_) if self._formulation == "c-svc" else [],
            "tolerance": self.tol,
            "cache_bytes": int(min(self.cache_size * 2**20, 2**62)),
            "shrinking": self.shrinking,
            "max_iterations": None if self.max_iter == -1 else self.max_iter,
            "probabilities": self._wants_probabilities(),
            "seed": _solving.seed(self),
        }
        fit = _core.svm_fit(job, options)
        self._adopt(fit, X, kernel)
        _solving.certify(
            self,
            fit["certificate"],
            f"Solver terminated early (max_iter={self.max_iter}).  Consider pre-processing your "
            "data with StandardScaler or MinMaxScaler.",
        )

    def _kernel(self, X: Data) -> Any:
        """The kernel as Rust names it, with gamma chosen."""
        if callable(self.kernel) or self.kernel == "precomputed":
            self._gamma = 0.0
            return "precomputed"
        if self.gamma == "scale":
            self._gamma = _core.svm_scale_gamma(_arrays.rows(X))
        else:
            self._gamma = 1.0 / X.shape[1] if self.gamma == "auto" else float(self.gamma)
        affine = {"gamma": self._gamma, "coef0": float(self.coef0)}
        return {
            "linear": "linear",
            "poly": {"polynomial": affine | {"degree": int(self.degree)}},
            "rbf": {"rbf": {"gamma": self._gamma}},
            "sigmoid": {"sigmoid": affine},
        }[self.kernel]

    def _adopt(self, fit: dict[str, Any], X: Data, kernel: Any) -> None:
        support, classes = fit["support"], len(fit["counts"])
        vectors = X[support[:0] if kernel == "precomputed" else support].astype(float, copy=False)
        names = ("support", "counts", "coefficients", "intercepts", "calibration")
        parts = {"formulation": self._formulation, "kernel": kernel} | {n: fit[n] for n in names}
        self._expansion = Expansion(parts, vectors, X.dtype)
        self._sparse = sparse.issparse(X)

        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if kernel == "precomputed" else vectors
        self._n_support = np.array(fit["counts"], dtype=np.int32)
        coefficients = fit["coefficients"].reshape(max(classes - 1, 1), -1)
        self._dual_coef_ = type(X)(coefficients) if self._sparse else coefficients
        self._intercept_ = np.array(fit["intercepts"])
        # libsvm's two-class machine is positive for the first class, and scikit-learn's the second.
        sign = -1 if classes == 2 else 1
        self.dual_coef_, self.intercept_ = sign * self._dual_coef_, sign * self._intercept_
        sigmoids = (fit["calibration"] or {}).get("sigmoids", {})
        self._probA, self._probB = (np.array(sigmoids.get(name, [])) for name in "ab")
        iterations = fit["iterations"]
        self.n_iter_ = np.array(iterations) if classes > 1 else iterations[0]
        self.fit_status_ = int(fit["certificate"]["stop"] != "converged")

    def _evaluate(self, what: str, X: Data) -> Floats:
        """The "predictions", "decisions" or "probabilities" of each row."""
        if not hasattr(self, "_expansion"):
            check_is_fitted(self, "support_")
        if callable(self.kernel):
            X = self._kernel_matrix(X)
        elif not (is_plain(self, X) and np.isfinite(X).all()):
            X = validate_data(self, X, dtype=FLOATS, order="C", accept_sparse="csr", reset=False)
        if sparse.issparse(X) and not self._sparse:
            name = type(self).__name__
            raise ValueError(f"cannot use sparse input in {name!r} trained on dense data")
        rows = _arrays.rows(_arrays.canonical(X))
        return self._expansion.model.evaluate(what, rows).reshape(X.shape[0], -1)

    def _kernel_matrix(self, X: Data) -> Any:
        matrix = self.kernel(X, self._training_rows)
        matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        return check_array(matrix, dtype=FLOATS, order="C", input_name="kernel(X, X_fit)")
