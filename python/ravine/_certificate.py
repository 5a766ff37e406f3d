"""The evidence that comes with an SVM."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Certificate:
    """How near an SVM is to its optimum, which lies between `dual` and `primal`.

    For several machines it holds the sums of their objectives and counts, and the worst of the
    rest.

    Attributes
    ----------
    primal, dual, gap : float
        The two objectives, and their difference.
    violation : float
        The largest violation of the optimality (KKT) conditions, over all rows.
    margin : float
        1 / |w|, in the kernel's space.
    free, bound : int
        The support vectors whose coefficients are inside their bounds, and at one.
    c, epsilon : float
        Those that were given, or that a nu formulation found.
    iterations : int
        The solver's steps.
    stop : str
        "converged", or why it stopped short: "stalled", "iteration-limit" or "monitor".
    """

    primal: float
    dual: float
    gap: float
    violation: float
    margin: float
    free: int
    bound: int
    c: float
    epsilon: float
    iterations: int
    stop: str

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        """From its record in JSON, which has None for infinity."""
        fields: dict[str, Any] = {key: math.inf if it is None else it for key, it in record.items()}
        return cls(**fields)
