"""NumPy's and SciPy's elementwise functions on tracers, by name."""

import math
import sys
from functools import partial
from typing import Any

import numpy as np

from ravine._tracing.tracer import Rule, Tracer

# Those that the engine has under the same name.
_PRIMITIVES = (
    "absolute add arctan cos divide equal erf exp expit expm1 floor less log log1p maximum "
    "minimum multiply negative sign sin sqrt subtract tanh"
)


def elementwise(name: str, *arguments: Tracer) -> Any:
    shape = np.broadcast_shapes(*(argument.shape for argument in arguments))
    return arguments[0].tape.record(name, arguments, shape)


def _power(x: Tracer, exponent: Tracer) -> Any:
    known = exponent.constant()
    # Multiplying is faster, and has every derivative at 0 and below.
    if known is not None and known.is_integer() and abs(known) < 1000:
        return x.tape.record("powi", [x], x.shape, known)
    if known == 0.5:
        return elementwise("sqrt", x)
    return elementwise("power", x, exponent)


def _matmul(a: Tracer, b: Tracer) -> Tracer:
    if 0 in (a.ndim, b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul: shapes {a.shape} and {b.shape} do not fit")
    columns = b.shape[-1:] if b.ndim > 1 else ()
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + columns
    if a.shape[-1] == 0:
        return a.tape.lift(np.zeros(shape))
    return a.tape.record("matmul", [a, b], shape)


def _arctan2(y: Any, x: Any) -> Any:
    """By whichever ratio is at most 1, so that no axis is a pole."""
    is_steep, side = abs(y) > abs(x), 1 - 2 * (y < 0)
    angle = np.arctan(np.where(is_steep, -x, y) / np.where(is_steep, y, x + (x == 0)))
    return angle + side * math.pi * np.where(is_steep, 0.5, x < 0)


def finite_constant(x: Any, low: float = -sys.float_info.max) -> Any:
    """`x`, kept finite and with no derivative: a shift or a scale that cancels in the result."""
    return elementwise("stop_gradient", np.minimum(np.maximum(x, low), sys.float_info.max))


def _hypot(x: Any, y: Any) -> Any:
    scale = finite_constant(np.maximum(abs(x), abs(y)), low=sys.float_info.min)
    return scale * np.sqrt((x / scale) ** 2 + (y / scale) ** 2)


def _arcsinh(x: Any) -> Any:
    side = 1 - 2 * (x < 0)
    return side * np.log1p(side * x + x * (x / (1 + np.hypot(1, x))))


def _logaddexp(x: Any, y: Any) -> Any:
    high, low = np.where(x < y, y, x), np.where(x < y, x, y)
    return high + elementwise("softplus", low - high)


RULES: dict[str, Rule] = {name: partial(elementwise, name) for name in _PRIMITIVES.split()} | {
    "arccos": lambda x: _arctan2(np.sqrt((1 - x) * (1 + x)), x),
    "arccosh": lambda x: np.log(x + np.sqrt((x - 1) * (x + 1))),
    "arcsin": lambda x: _arctan2(x, np.sqrt((1 - x) * (1 + x))),
    "arcsinh": _arcsinh,
    "arctan2": _arctan2,
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "ceil": lambda x: -np.floor(-x),
    "conjugate": np.copy,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "deg2rad": lambda x: x * (math.pi / 180),
    "exp2": lambda x: np.exp(x * math.log(2)),
    "fabs": abs,
    "float_power": _power,
    "floor_divide": lambda x, y: np.floor(x / y),
    "hypot": _hypot,
    "log10": lambda x: np.log(x) / math.log(10),
    "log2": lambda x: np.log(x) / math.log(2),
    "logaddexp": _logaddexp,
    "matmul": _matmul,
    "positive": np.copy,
    "power": _power,
    "rad2deg": lambda x: x * (180 / math.pi),
    "reciprocal": lambda x: 1 / x,
    "remainder": lambda x, y: x - y * np.floor(x / y),
    "sinh": lambda x: (np.expm1(x) - np.expm1(-x)) / 2,
    "square": lambda x: x * x,
    "tan": lambda x: np.sin(x) / np.cos(x),
    # A comparison gives 0 or 1.
    "greater": lambda x, y: y < x,
    "greater_equal": lambda x, y: (y < x) + (x == y),
    "less_equal": lambda x, y: (x < y) + (x == y),
    "not_equal": lambda x, y: 1 - (x == y),
    "bitwise_and": np.minimum,
    "bitwise_or": np.maximum,
    "invert": lambda x: x == 0,
    "logical_and": lambda x, y: (x != 0) & (y != 0),
    "logical_not": lambda x: x == 0,
    "logical_or": lambda x, y: (x != 0) | (y != 0),
}
