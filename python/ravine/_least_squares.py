"""`ravine.least_squares`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ravine import _arrays, _core, _settings
from ravine._tracing import as_point, trace
from ravine._types import Data, Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """A least-squares solution, and how well the data determine it.

    Attributes
    ----------
    x : ndarray
        The parameters, which are always finite.
    std_errors : ndarray
        The standard error of each. It is infinite for one that the data do not determine.
    fun : float
        The sum of the squares of the residuals.
    stop : str
        Why it ended: "converged", or with a warning "stalled", "steps" or "diverged".
    steps : int
        How many iterations it made.
    degrees_of_freedom : int
        The count of residuals, less the rank of the Jacobian.
    residuals : ndarray
        Those at `x`.
    covariance : ndarray
        That of the flattened parameters, with the variance estimated from the residuals.
    """

    x: Floats
    std_errors: Floats
    fun: float
    stop: str
    steps: int
    degrees_of_freedom: int
    residuals: Floats = field(repr=False)
    covariance: Floats = field(repr=False)


def least_squares(residuals: Callable[[Any], Any], x0: Data, *, steps: int = 10_000) -> Fit:
    """Minimise the sum of the squares of `residuals(x)` from `x0`, in float64.

    The function is traced once, as in `grad`, so its derivatives are exact. The method is
    Levenberg-Marquardt with geodesic acceleration, for at most `steps` iterations. It needs no
    tolerances, and no rescaling of the parameters.

    >>> import numpy as np
    >>> t, y = np.arange(4.0), np.array([2.0, 1.2, 0.75, 0.44])
    >>> fit = least_squares(lambda b: b[0] * np.exp(-b[1] * t) - y, [1.0, 1.0])
    >>> fit.x.round(2), fit.std_errors.round(2)
    (array([2. , 0.5]), array([0.01, 0.01]))
    """
    start = as_point(x0)
    program, shape = trace(residuals, start.shape)
    found = _core.least_squares(program, start.reshape(-1), _settings.step_count(steps))
    square = (start.size, start.size)
    shapes = {"x": start.shape, "std_errors": start.shape, "residuals": shape, "covariance": square}
    fit = Fit(**_arrays.reshaped(found, **shapes))
    if fit.stop != "converged":
        message = f"the fit has not converged ({fit.stop}); try another start"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    elif fit.degrees_of_freedom == fit.residuals.size and fit.fun > 0:
        message = "the Jacobian is zero here, so the fit is stuck; try another start"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return fit
