"""What `MLPClassifier` and `MLPRegressor` share: fitting, and the forward pass."""

import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ravine import _arrays, _core
from ravine._errors import DivergedError
from ravine._types import Array, Data
from ravine.sklearn._epochs import Optimizer, Schedule
from ravine.sklearn._validation import FLOATS, is_plain

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator as Base
else:
    Base = object


class Perceptron(Base):
    """Goes before one of scikit-learn's MLP classes, whose parameters it reads."""

    coefs_: list[Array]
    intercepts_: list[Array]

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model to a dense or sparse `X` and the targets `y`."""
        self._validate_params()
        return self._train(X, y, sample_weight, incremental=False)

    def _targets(self, y: Data, is_first: bool) -> tuple[Array, int, str]:
        """The targets as the loss reads them, the number of outputs, and their activation."""
        raise NotImplementedError

    def _validation_score(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        raise NotImplementedError

    def _train(self, X: Data, y: Data, sample_weight: Data, incremental: bool) -> Self:
        hidden = np.ravel(self.hidden_layer_sizes).tolist()
        if any(width <= 0 for width in hidden):
            raise ValueError(f"hidden_layer_sizes must be > 0, got {hidden}.")
        if self.early_stopping and incremental:
            raise ValueError("partial_fit does not support early_stopping=True")
        goes_on = self.warm_start or incremental
        is_first = not (goes_on and hasattr(self, "coefs_"))
        X, y = validate_data(
            self, X, y, accept_sparse="csr", multi_output=True, dtype=FLOATS, reset=is_first
        )
        targets, outputs, activation = self._targets(y, not goes_on)
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, X)
        random = check_random_state(self.random_state)
        if is_first:
            self.n_outputs_, self.out_activation_ = outputs, activation
            self._start([X.shape[1], *hidden, outputs], X.dtype, random)
        elif outputs != self.n_outputs_:
            raise ValueError(f"y has {outputs} outputs, but the network has {self.n_outputs_}.")
        if self.solver == "lbfgs":
            self._train_lbfgs(X, targets, weights)
        else:
            self._train_epochs(X, targets, weights, random, incremental)
        return self

    def _start(self, widths: list[int], dtype: Any, random: np.random.RandomState) -> None:
        """Draw the weights from NumPy's stream, in scikit-learn's order."""
        self.n_layers_ = len(widths)
        self.n_iter_ = self.t_ = self._stalls = 0
        self._best_weights: list[Array] = []
        for shape in pairwise(widths):
            bound = np.sqrt((2.0 if self.activation == "logistic" else 6.0) / sum(shape))
            for size in (shape, shape[1]):
                self._best_weights.append(random.uniform(-bound, bound, size).astype(dtype))
        self._set_weights(self._best_weights)
        self.__dict__.pop("_solver_state", None)
        if self.solver != "lbfgs":
            self._start_records()

    def _start_records(self) -> None:
        self.loss_curve_: list[float] = []
        self.best_loss_ = None if self.early_stopping else np.inf
        self.best_validation_score_ = -np.inf if self.early_stopping else None
        self.validation_scores_: list[float] | None = [] if self.early_stopping else None

    def _train_epochs(
        self,
        X: Data,
        targets: Array,
        weights: Array | None,
        random: np.random.RandomState,
        incremental: bool,
    ) -> None:
        # A warm start may follow a run of another solver, or with another stopping rule.
        if not hasattr(self, "loss_curve_") or (self.best_loss_ is None) != self.early_stopping:
            self._start_records()
        if not (incremental and hasattr(self, "_solver_state")):
            self._solver_state = Optimizer.of(self)
        optimizer = self._solver_state
        order, validate = np.arange(X.shape[0], dtype=np.uint32), None
        if self.early_stopping:
            order, validate = self._hold_out(X, targets, weights, random)
        schedule = Schedule(
            self, optimizer, order, random, 1 if incremental else self.max_iter, validate
        )
        options = {
            "solver": optimizer.constants,
            "alpha": self.alpha,
            "batch_size": self._batch_size(len(order)),
            "shows_weights": validate is not None,
        }
        self.n_iter_ = 0
        try:
            trained, state, raised = _core.mlp_epochs(
                self._network(), _fields(X, targets, weights), options, optimizer.state, schedule
            )
        except DivergedError as error:
            raise _diverged(error.step) from None
        if not all(np.isfinite(array).all() for array in trained):
            raise _diverged(state[1]["steps"])
        optimizer.state = state
        self._set_weights(self._best_weights if validate else trained)
        if isinstance(raised, KeyboardInterrupt):
            warnings.warn("Training interrupted by user.", stacklevel=4)
        elif raised is not None:
            raise raised
        elif not (schedule.has_converged or incremental):
            warnings.warn(
                f"Stochastic Optimizer: Maximum iterations ({self.max_iter}) reached and the "
                "optimization hasn't converged yet.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _hold_out(
        self, X: Data, targets: Array, weights: Array | None, random: np.random.RandomState
    ) -> tuple[Array, Callable[[list[Array]], float]]:
        """The rows to train on, and what scores some weights on the others."""
        is_binary = self.out_activation_ == "logistic" and self.n_outputs_ == 1
        train, held = train_test_split(
            np.arange(X.shape[0], dtype=np.uint32),
            random_state=random,
            test_size=self.validation_fraction,
            stratify=targets[:, 0] if is_binary else None,
        )
        if len(held) < 2:
            raise ValueError(
                "The validation set is too small. Increase 'validation_fraction' or the size of "
                "your dataset."
            )
        rows, held_weights = _arrays.rows(X[held]), None if weights is None else weights[held]

        def validate(arrays: list[Array]) -> float:
            outputs = _core.mlp_predict((self.activation, self.out_activation_, arrays), rows)
            if outputs is None or not np.isfinite(outputs).all():
                return np.nan
            return self._validation_score(outputs, targets[held], held_weights)

        return train, validate

    def _batch_size(self, rows: int) -> int:
        if self.batch_size == "auto":
            return min(200, rows)
        if self.batch_size > rows:
            warnings.warn(
                "Got `batch_size` less than 1 or larger than sample size. It is going to be "
                "clipped",
                stacklevel=5,
            )
        return int(min(self.batch_size, rows))

    def _train_lbfgs(self, X: Data, targets: Array, weights: Array | None) -> None:
        total = X.shape[0] if weights is None else weights.sum()
        fields = _fields(X, targets, None if weights is None else weights / weights.mean())
        options = {name: getattr(self, name) for name in ("max_iter", "max_fun", "tol")}
        trained, self.loss_, self.n_iter_, stop = _core.mlp_lbfgs(
            self._network(), fields, options | {"decay": self.alpha / total}
        )
        self._set_weights(trained)
        if self.verbose:
            print(f"Iteration {self.n_iter_}, loss = {self.loss_:.8f}")
        if stop != "converged":
            cause = {
                "steps": f"it reached max_iter={self.max_iter}",
                "evaluations": f"it reached max_fun={self.max_fun}",
            }.get(stop, "the line search found no lower point")
            warnings.warn(
                f"lbfgs failed to converge after {self.n_iter_} iteration(s): {cause}. "
                "Scaling the data may help.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _outputs(self, X: Data) -> Array:
        """The output layer's activations, from `coefs_` and `intercepts_` as they are now."""
        if not (is_plain(self, X) and hasattr(self, "coefs_")):
            check_is_fitted(self, "coefs_")
            X = validate_data(self, X, accept_sparse="csr", reset=False)
            X = X.astype(np.float32 if np.can_cast(X.dtype, np.float32) else np.float64, copy=False)
        outputs = _core.mlp_predict(self._network(X.dtype), _arrays.rows(X))
        if outputs is None:
            assert_all_finite(X, estimator_name=type(self).__name__, input_name="X")
            raise ValueError("Input X contains NaN or infinity.")
        return outputs

    def _network(self, at_least: Any = np.float32) -> tuple[str, str, list[Array]]:
        dtype = np.promote_types(at_least, self.coefs_[0].dtype)
        layers = zip(self.coefs_, self.intercepts_, strict=True)
        arrays = [np.asarray(array, dtype, "C") for layer in layers for array in layer]
        return self.activation, self.out_activation_, arrays

    def _set_weights(self, arrays: list[Array]) -> None:
        self.coefs_, self.intercepts_ = arrays[::2], arrays[1::2]


def _fields(X: Data, targets: Array, weights: Array | None) -> list[Any]:
    return [_arrays.rows(X), *(_arrays.dense(it) for it in (targets, weights) if it is not None)]


def _diverged(step: int) -> DivergedError:
    return DivergedError(
        f"Solver produced non-finite parameter weights: training diverged at step {step}. Lower "
        "learning_rate_init, or standardise the inputs and targets.",
        step,
    )
