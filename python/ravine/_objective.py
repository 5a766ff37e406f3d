"""`ravine.Objective`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ravine import _core, _settings
from ravine._tracing import as_point
from ravine._types import Data, Floats

Product: TypeAlias = Callable[[Floats], Data]


@dataclass(frozen=True, eq=False)
class Solution:
    """Where a solver ended. `values` has the value after each of its `steps`, and the rest are
    as in the result of `ravine.minimize`."""

    x: Floats
    fun: float
    stop: str
    kind: str
    steps: int
    values: Floats = field(repr=False)


class Objective(ABC):
    """A function of a flat vector whose derivatives come from your own code, and not a trace.

    `ravine.curvature` and `ravine.classify` take one in place of a function. An exception in one of
    its methods ends the call and comes back as it is.
    """

    dtype: DTypeLike = np.float64
    """The precision in which it computes."""

    @abstractmethod
    def evaluate(self, x: Floats) -> tuple[float, Data]:
        """The value and the gradient at `x`."""

    def hessian(self, x: Floats) -> Product | None:
        """A function that multiplies a vector by the Hessian at `x`. L-BFGS needs none."""
        return None

    def gauss_newton(self, x: Floats) -> Product | None:
        """The same for the Gauss-Newton matrix, which "hessian-free" prefers."""
        return self.hessian(x)

    def minimize(self, x0: Data, *, optimizer: str = "lbfgs", steps: int = 1000) -> Solution:
        """Run a second-order solver from `x0`, for at most `steps` iterations."""
        settings = _settings.from_keywords({"optimizer": optimizer})
        start, steps = as_point(x0).reshape(-1), _settings.step_count(steps)
        return Solution(**_core.minimize_objective(self._subject(), start, settings, steps))

    def _subject(self) -> tuple[object, bool]:
        return self, np.dtype(self.dtype) != np.float64
