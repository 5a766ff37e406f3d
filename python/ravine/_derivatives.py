"""`ravine.grad`, `jacobian` and `hessian`."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ravine import _core
from ravine._tracing import as_point, trace, trace_scalar
from ravine._tracing.tracer import Shape
from ravine._types import Data, Floats

Function = Callable[[Any], Any]


def grad(f: Function) -> Callable[[Data], Floats]:
    """The gradient of a function that returns one number. It has the shape of x.

    `f` is written with operators, indexing and NumPy's functions. It is called once for each shape
    of x, on a stand-in, and whatever else it reads then is fixed from then on. What cannot be
    traced, such as a branch on a value, raises `TraceError`.

    >>> grad(lambda x: (x**3).sum())([1.0, 2.0])
    array([ 3., 12.])
    """
    return _derivative("grad", lambda shape: (trace_scalar(f, shape), shape))


def jacobian(f: Function) -> Callable[[Data], Floats]:
    """The Jacobian of a function, with the axes of its result and then those of x.

    `f` is traced as in `grad`.

    >>> jacobian(lambda x: x[0] * x)([2.0, 3.0])
    array([[4., 0.],
           [3., 2.]])
    """

    def traced(shape: Shape) -> tuple[_core.Program, Shape]:
        program, result = trace(f, shape)
        return program, result + shape

    return _derivative("jacobian", traced)


def hessian(f: Function) -> Callable[[Data], Floats]:
    """The Hessian of a function that returns one number, with the axes of x twice.

    `f` is traced as in `grad`.

    >>> hessian(lambda x: x[0] ** 2 * x[1])([2.0, 3.0])
    array([[6., 4.],
           [4., 0.]])
    """
    return _derivative("hessian", lambda shape: (trace_scalar(f, shape), shape + shape))


def _derivative(
    kind: str, traced: Callable[[Shape], tuple[_core.Program, Shape]]
) -> Callable[[Data], Floats]:
    @lru_cache(maxsize=16)
    def compiled(shape: Shape) -> tuple[_core.Derivative, Shape]:
        program, result = traced(shape)
        return _core.Derivative(program, kind), result

    def derivative(x: Data) -> Floats:
        point = as_point(x)
        function, shape = compiled(point.shape)
        return function(point.reshape(-1)).reshape(shape)

    return derivative
