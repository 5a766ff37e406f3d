"""Recording a NumPy function once, so that Rust can differentiate and run it."""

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
    except ValueError as error:
        # NumPy hides the reason for which it could not store a tracer in an array of floats.
        if isinstance(error.__cause__, TraceError):
            raise error.__cause__ from None
        raise
    result = tape.lift(returned)
    if result.size == 0:
        raise TraceError("the function returned an empty array")
    tape.record("reshape", [result], result.shape)
    return Traced(_core.Program(size, tape.steps), result.shape)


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
