"""`ravine.spectrum`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ravine import _core
from ravine._types import Array, Data, Floats


@dataclass(frozen=True)
class Options:
    """How a spectrum is measured. `spectrum` describes each field."""

    k: int = 1
    tolerance: float = 1e-6
    max_products: int = 1000
    probes: int = 10
    depth: int = 60
    random_state: int = 0

    def __post_init__(self) -> None:
        for name, least in {"k": 1, "max_products": 1, "probes": 2, "depth": 1}.items():
            if (given := getattr(self, name)) < least:
                raise ValueError(f"{name}: expected at least {least}, but found {given}")


class Eigenpairs(NamedTuple):
    """Eigenvalues from one end inwards. `vectors[i]` belongs to `values[i]`, and a true eigenvalue
    is within `residuals[i]` of that."""

    values: Floats
    vectors: Floats
    residuals: Floats
    converged: Array


class Density(NamedTuple):
    """The smoothed density of the eigenvalues over a grid, with its standard error."""

    grid: Floats
    values: Floats
    errors: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """What is known of a symmetric matrix's eigenvalues. It prints as a short table.

    Attributes
    ----------
    largest, smallest : float
        The two ends. The smallest is the most negative.
    converged : bool
        Whether every eigenvalue in `top` and `bottom` met the tolerance.
    top, bottom : Eigenpairs
        The `k` eigenvalues at each end, with their vectors and residuals.
    trace, trace_error : float
        The sum of the eigenvalues, and its standard error.
    density : Density
        How they are spread.
    condition : float
        The largest magnitude over the smallest; infinite if the matrix is singular.
    condition_is_bound : bool
        Whether `condition` is only a lower bound.
    rows : int or None
        If the matrix is a mean over rows of data, how many there were.
    largest_error : float or None
        The standard error of `largest` that comes from the choice of those rows.
    """

    top: Eigenpairs
    bottom: Eigenpairs
    trace: float
    trace_error: float
    density: Density
    condition: float
    condition_is_bound: bool
    rows: int | None
    largest_error: float | None
    summary: str

    @property
    def largest(self) -> float:
        return float(self.top.values[0])

    @property
    def smallest(self) -> float:
        return float(self.bottom.values[0])

    @property
    def converged(self) -> bool:
        return bool(self.top.converged.all() and self.bottom.converged.all())

    def __repr__(self) -> str:
        return self.summary

    @classmethod
    def _of(cls, found: dict[str, Any]) -> Self:
        for name, record in {"top": Eigenpairs, "bottom": Eigenpairs, "density": Density}.items():
            found[name] = record(*map(np.array, zip(*found[name], strict=True)))
        result = cls(**found)
        if not result.converged:
            warnings.warn(
                "an eigenvalue has not converged; see `top` and `bottom`, or raise max_products",
                RuntimeWarning,
                stacklevel=3,
            )
        return result


def spectrum(matvec: Callable[[Floats], Data], n: int, **options: Any) -> Spectrum:
    """The spectrum of a symmetric matrix of `n` rows, from its products with vectors.

    Up to 600 rows the matrix is built and every figure is exact. Beyond that the ends come from
    Lanczos's method, and the trace and density from random probes.

    Parameters
    ----------
    matvec : callable
        Takes a float64 vector and returns the product. If that is float32, no more precision is
        asked of it.
    n : int
        The length of a vector.
    k : int, default=1
        How many eigenvalues to find at each end.
    tolerance : float, default=1e-6
        The residual that is allowed, as a share of the eigenvalue.
    max_products : int, default=1000
        After this many products the ends are given as they are, with a warning.
    probes, depth : int, default=10 and 60
        The density takes `depth` products for each probe, and the trace 10.
    random_state : int, default=0
        The seed of the starting vectors and the probes.

    >>> spectrum(lambda v: np.arange(1.0, 5.0) * v, 4)
    largest eigenvalue   4
    smallest eigenvalue  1
    trace                10 ± 0
    condition number     4
    """
    chosen = Options(**options)
    if n < 1:
        raise ValueError(f"n: expected at least 1, but found {n}")
    is_single = np.asarray(matvec(np.ones(n))).dtype == np.float32
    return Spectrum._of(_core.spectrum(matvec, n, is_single, chosen))
