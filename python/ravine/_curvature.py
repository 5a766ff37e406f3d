"""`ravine.curvature`, `sharpness`, `classify`, `hvp` and `sensitivity`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from ravine import _core
from ravine._derivatives import Function
from ravine._objective import Objective
from ravine._spectrum import Options, Spectrum
from ravine._tracing import as_point, trace, trace_scalar
from ravine._tracing.tracer import Shape
from ravine._types import Data, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Curvature(Spectrum):
    """A `Spectrum`, and what it means for a step from that point.

    Attributes
    ----------
    fun : float
        The value.
    gradient : ndarray
        The gradient g, flattened like the eigenvectors.
    best_rate : float or None
        The learning rate g'g / g'Hg, which is best for one step along g. It is infinite if the
        curvature along g is not positive, and None if g is zero.
    best_decrease : float or None
        What that step would gain, by the quadratic model.
    """

    fun: float
    gradient: Floats
    best_rate: float | None
    best_decrease: float | None


@dataclass(frozen=True, eq=False)
class Critical:
    """The result of the second-derivative test.

    Attributes
    ----------
    kind : str
        "minimum", "maximum", "saddle", "inconclusive" or "not-critical".
    smallest, largest : float or None
        The ends of the Hessian's spectrum, if the test needed them.
    escape : ndarray or None
        At a critical point with negative curvature, the unit direction that falls fastest.
    """

    kind: str
    smallest: float | None
    largest: float | None
    escape: Floats | None


class Sensitivity(NamedTuple):
    """A small move along `inputs[i]` moves the result `values[i]` times as far, along `outputs[i]`.
    The strongest is first."""

    values: Floats
    inputs: Floats
    outputs: Floats


def curvature(
    f: Any,
    x: Data,
    y: Data = None,
    *,
    matrix: Literal["hessian", "gauss-newton"] = "hessian",
    rows: int = 2048,
    **options: Any,
) -> Curvature:
    """The curvature of a function at `x`, or of a fitted model's loss on the data `x` and `y`.

    `f` is a function that is traced as in `grad`, an `Objective`, or a fitted `Classifier` or
    `Regressor`. A model's loss is taken over a random sample of at most `rows` rows. The other
    options are those of `spectrum`.

    >>> c = curvature(lambda x: x[0] ** 2 + 10 * x[1] ** 2, [0.0, 1.0])
    >>> c.largest, c.condition, c.best_rate
    (20.0, 10.0, 0.05)
    """
    if matrix not in ("hessian", "gauss-newton"):
        raise ValueError(f"matrix: expected 'hessian' or 'gauss-newton', but found {matrix!r}")
    chosen, is_gauss_newton = Options(**options), matrix == "gauss-newton"
    if is_gauss_newton and callable(f) and not isinstance(f, Objective):
        raise ValueError("matrix: only a model with a loss has a Gauss-Newton matrix")
    return Curvature._of(_core.curvature(*_located(f, x, y, rows), is_gauss_newton, chosen))


def sharpness(
    f: Any,
    x: Data,
    y: Data = None,
    *,
    rows: int = 2048,
    tolerance: float = 1e-3,
    random_state: int = 0,
) -> float:
    """The Hessian's largest eigenvalue alone, to within the share `tolerance` of itself.

    It takes a dozen or so products where `curvature`, whose arguments it shares, takes a thousand.
    Gradient descent is stable at rates below 2 over this. If it has not converged, it warns.

    >>> round(sharpness(lambda x: x[0] ** 2 + 10 * x[1] ** 2, [0.0, 1.0]), 6)
    20.0
    """
    found = _core.sharpness(*_located(f, x, y, rows), tolerance, random_state)
    value, residual, converged = found
    if not converged:
        message = f"the largest eigenvalue has not converged: its residual is {residual:.2g}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return value


def classify(
    f: Any, x: Data, y: Data = None, *, tolerance: float = 1e-5, rows: int = 2048
) -> Critical:
    """Say whether `x` is a minimum, a maximum or a saddle of `f`, and how to leave a saddle.

    The point is critical if no element of the gradient is above `tolerance`, or if Newton's step
    moves none by `tolerance * (1 + abs(x))`. For a fitted model, `x` and `y` are data, as in
    `curvature`.

    >>> test = classify(lambda x: x[0] ** 2 - x[1] ** 2, [0.0, 0.0])
    >>> test.kind, abs(test.escape)
    ('saddle', array([0., 1.]))
    """
    subject, point = _located(f, x, y, rows)
    found = _core.classify(subject, point, tolerance)
    if found["escape"] is not None and point is not None:
        found["escape"] = found["escape"].reshape(np.shape(x))
    return Critical(**found)


def hvp(f: Function) -> Callable[[Data, Data], Floats]:
    """The product of the Hessian at x with v, as a function of both. The matrix is never formed.

    `f` is traced as in `grad`.

    >>> hvp(lambda x: (x**3).sum())([1.0, 2.0], [1.0, 0.5])
    array([6., 6.])
    """

    @lru_cache(maxsize=16)
    def compiled(shape: Shape) -> _core.HessianProduct:
        return _core.HessianProduct(trace_scalar(f, shape))

    def product(x: Data, v: Data) -> Floats:
        point, direction = as_point(x), as_point(v)
        flat = compiled(point.shape)(point.reshape(-1), direction.reshape(-1))
        return flat.reshape(direction.shape)

    return product


def sensitivity(f: Any, x: Data) -> Sensitivity:
    """How strongly the result of `f` follows `x`: the singular values and vectors of its Jacobian.

    For a fitted model, `x` is a table or array of one row. The inputs are then the encoded ones,
    and the outputs its probabilities, scores or standardised numbers.

    >>> sensitivity(lambda x: x**2, [1.0, 3.0]).values
    array([6., 2.])
    """
    if hasattr(f, "_labelled"):
        return Sensitivity(*_core.sensitivity_of_model(f._fitted(), f._read_later(x).source))
    point = as_point(x)
    program, result = trace(f, point.shape)
    values, inputs, outputs = _core.sensitivity(program, point.reshape(-1))
    return Sensitivity(values, inputs.reshape(-1, *point.shape), outputs.reshape(-1, *result))


def _located(f: Any, x: Data, y: Data, rows: int) -> tuple[Any, Floats | None]:
    """A subject and a point, which for a fitted model is its own weights."""
    if hasattr(f, "_labelled"):
        if y is None:
            raise ValueError("y: a model's loss needs the targets of the rows too")
        return (f._fitted(), f._labelled(x, y), max(rows, 0)), None
    if not (callable(f) or isinstance(f, Objective)):
        kinds = "a function, an Objective, or a fitted ravine.Classifier or ravine.Regressor"
        raise TypeError(f"expected {kinds}, but found {type(f).__name__}")
    point = as_point(x)
    subject = f._subject() if isinstance(f, Objective) else trace_scalar(f, point.shape)
    return subject, point.reshape(-1)
