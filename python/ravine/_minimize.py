"""`ravine.minimize` and `gradient_flow`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ravine import _arrays, _core, _settings
from ravine._objective import Objective
from ravine._tracing import as_point, trace_scalar
from ravine._types import Data, Floats


@dataclass(frozen=True, eq=False)
class Result:
    """Where a minimiser or a flow went.

    Attributes
    ----------
    x : ndarray
        The result, which is always finite.
    fun : float
        The function's value there.
    stop : str
        Why it ended: "steps", "time", "converged", "stalled" or "diverged".
    kind : str
        What the gradient and the curvature make of `x`: "minimum", "maximum", "saddle",
        "inconclusive" or "not-critical".
    path : ndarray
        Every point from the start, along the first axis.
    values : ndarray
        The function's value at each.
    times : ndarray or None
        For a flow, the time at each.
    """

    x: Floats
    fun: float
    stop: str
    kind: str
    path: Floats = field(repr=False)
    values: Floats = field(repr=False)
    times: Floats | None = field(default=None, repr=False)


def minimize(
    f: Callable[[Any], Any],
    x0: Data,
    *,
    optimizer: str = "adam",
    lr: float | None = None,
    steps: int = 1000,
    clip: str | float | None = None,
    schedule: str | None = None,
    weight_decay: float | None = None,
    average: float | None = None,
) -> Result:
    """Minimise a function from `x0`, in float64.

    `f` returns one number, and is traced once as in `grad`. The other arguments are the settings of
    the same names. A first-order rule is applied as it is, for exactly `steps` steps: at a constant
    rate and with no clipping, unless those are asked for. A second-order solver, such as "lbfgs" or
    "newton", chooses its own steps, ignores `lr`, `clip`, `schedule` and `average`, and stops as
    soon as it has converged.

    >>> r = minimize(lambda x: ((x - 3) ** 2).sum(), [0.0], optimizer="sgd", lr=0.25, steps=60)
    >>> r.x, r.kind
    (array([3.]), 'minimum')
    """
    keywords = {"optimizer": optimizer, "lr": lr, "clip": clip, "schedule": schedule}
    settings = _settings.from_keywords(
        keywords | {"weight_decay": weight_decay, "average": average}
    )
    return _follow(_core.minimize, f, x0, settings, _settings.step_count(steps))


def gradient_flow(
    f: Callable[[Any], Any], x0: Data, time: float, *, tolerance: float = 1e-8
) -> Result:
    """Follow dx/dt = -grad f(x) from `x0`: the path of gradient descent as its rate shrinks.

    `f` is traced once, as in `grad`. `tolerance` is the error allowed in one step, relative to
    1 + |x| in each coordinate.

    >>> gradient_flow(lambda x: (x**2).sum() / 2, [1.0], time=1).x.round(6)
    array([0.367879])
    """
    return _follow(_core.gradient_flow, f, x0, time, tolerance)


def _follow(run: Callable[..., Any], f: Callable[[Any], Any], x0: Data, *options: Any) -> Result:
    if isinstance(f, Objective):
        raise TypeError("an Objective cannot be traced; call its own `minimize(x0, optimizer=...)`")
    start = as_point(x0)
    found = run(trace_scalar(f, start.shape), start.reshape(-1), *options)
    result = Result(**_arrays.reshaped(found, x=start.shape, path=(-1, *start.shape)))
    if result.stop == "diverged":
        message = "it diverged, and the result is the last finite point"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    elif result.stop in ("converged", "stalled") and result.kind == "not-critical":
        message = (
            f"it {result.stop} at no critical point; the function may be rough or badly scaled"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return result
