"""Recording a NumPy function once, so that Rust can differentiate and run it."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ravine import _core
from ravine._errors import TraceError
from ravine._tracing import functions, ufuncs
from ravine._tracing.tracer import Shape, Tape, Tracer
from ravine._types import Data, Floats

Tracer.ufuncs = ufuncs.RULES
Tracer.functions = functions.RULES
Tracer.reductions = functions.REDUCTIONS

# SciPy turns its arguments into plain arrays, so a stand-in never hears what it was wanted for.
_IN_PLACE_OF_SCIPY = {
    "logsumexp": "np.logaddexp.reduce(x)",
    "softmax": "np.exp(x - np.logaddexp.reduce(x))",
    "log_softmax": "x - np.logaddexp.reduce(x)",
    "__matmul__": "A.toarray() @ x",
    "dot": "A.toarray() @ x",
}


class Traced(NamedTuple):
    """A function of a flat vector, and the shape of its result."""

    program: _core.Program
    shape: Shape


def trace(function: Callable[[Any], Any], shape: Shape) -> Traced:
    """Call `function` on a stand-in for an array of this shape, and record what it does."""
    tape = Tape()
    size = int(np.prod(shape))
    try:
        returned = function(Tracer(tape, 0, (size,)).reshape(shape))
    except (TypeError, ValueError, AttributeError) as error:
        if name := _scipy_function(error):
            way = _IN_PLACE_OF_SCIPY.get(name, "it with operators and NumPy's functions")
            what = "sparse product" if name in ("__matmul__", "dot") else name
            raise TraceError(f"SciPy's {what} cannot be traced; write {way}") from error
        # NumPy hides the reason for which it could not store a tracer in an array of floats.
        if isinstance(error.__cause__, TraceError):
            raise error.__cause__ from None
        raise
    result = tape.lift(returned)
    if result.size == 0:
        raise TraceError("the function returned an empty array")
    tape.record("reshape", [result], result.shape)
    return Traced(_core.Program(size, tape.steps), result.shape)


def _scipy_function(error: Exception) -> str | None:
    """The function of SciPy's, if any, that failed because it was given a tracer."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in frames if frame.f_globals.get("__name__", "").startswith("scipy.")]
    values = (value for frame in own for value in frame.f_locals.values())
    if not any(map(_is_traced, values)):
        return None
    names = [frame.f_code.co_name for frame in own]
    return next((name for name in names if name in _IN_PLACE_OF_SCIPY), names[0])


def _is_traced(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return any(isinstance(cell, Tracer) for cell in value.flat)
    return isinstance(value, Tracer)


def trace_scalar(function: Callable[[Any], Any], shape: Shape) -> _core.Program:
    """The same, for a function that must return one number."""
    program, result = trace(function, shape)
    if np.prod(result) != 1:
        raise ValueError(f"the function must return one number, not an array of shape {result}")
    return program


def as_point(x: Data) -> Floats:
    """A function's argument, as float64."""
    if np.iscomplexobj(x):
        raise TypeError("x must be real")
    point = np.array(x, np.float64, order="C")
    if point.size == 0:
        raise ValueError("x is empty")
    return point
