"""What scikit-learn does between the epochs of `adam` and `sgd`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine._types import Array

# An epoch's rows and its learning rate.
Epoch = tuple[Array, float]


@dataclass
class Optimizer:
    """What `partial_fit` keeps between calls. Like scikit-learn's, it ignores later parameters."""

    constants: dict[str, Any]
    schedule: str
    first_rate: float
    rate: float
    power_t: float
    state: tuple[list[Array], Any] | None = None

    @classmethod
    def of(cls, model: Any) -> "Optimizer":
        rate = float(model.learning_rate_init)
        if model.solver == "adam":
            constants = {name: getattr(model, name) for name in ("beta_1", "beta_2", "epsilon")}
            return cls(constants, "constant", rate, rate, 0.0)
        constants = {name: getattr(model, name) for name in ("momentum", "nesterovs_momentum")}
        return cls(constants, model.learning_rate, rate, rate, model.power_t)


@dataclass
class Schedule:
    """Shuffles, keeps the model's records, changes the rate and says when to stop."""

    model: Any
    optimizer: Optimizer
    order: Array
    random: np.random.RandomState
    most_epochs: int
    # Scores some weights on the validation rows, under early stopping.
    validate: Callable[[list[Array]], float] | None
    has_converged: bool = False

    def first(self) -> Epoch:
        if self.model.shuffle:
            self.random.shuffle(self.order)
        return self.order, self.optimizer.rate

    def after(self, loss: float, weights: list[Array] | None) -> Epoch | None:
        """Record an epoch, and give the next if there is one."""
        model, optimizer = self.model, self.optimizer
        model.n_iter_ += 1
        model.t_ += len(self.order)
        model.loss_ = loss
        model.loss_curve_.append(loss)
        if model.verbose:
            print(f"Iteration {model.n_iter_}, loss = {loss:.8f}")
        has_stalled = self._has_stalled(loss, weights)
        model._stalls = model._stalls + 1 if has_stalled else 0
        if optimizer.schedule == "invscaling":
            optimizer.rate = optimizer.first_rate / (model.t_ + 1) ** optimizer.power_t
        if model._stalls > model.n_iter_no_change:
            self._on_plateau()
        return None if self.has_converged or model.n_iter_ == self.most_epochs else self.first()

    def _has_stalled(self, loss: float, weights: list[Array] | None) -> bool:
        model = self.model
        if self.validate is None or weights is None:
            best, model.best_loss_ = model.best_loss_, min(model.best_loss_, loss)
            return bool(loss > best - model.tol)
        best, score = model.best_validation_score_, self.validate(weights)
        model.validation_scores_.append(score)
        if model.verbose:
            print(f"Validation score: {score:f}")
        if score > best:
            model.best_validation_score_, model._best_weights = score, weights
        return bool(score < best + model.tol)

    def _on_plateau(self) -> None:
        model, optimizer = self.model, self.optimizer
        if optimizer.schedule == "adaptive" and optimizer.rate > 1e-6:
            optimizer.rate /= 5
            model._stalls = 0
            action = f"Setting learning rate to {optimizer.rate:f}"
        else:
            self.has_converged = True
            action = "Learning rate too small. " * (optimizer.schedule == "adaptive") + "Stopping."
        if model.verbose:
            watched = "Validation score" if self.validate else "Training loss"
            print(
                f"{watched} did not improve more than tol={model.tol:f} for "
                f"{model.n_iter_no_change} consecutive epochs. {action}"
            )
