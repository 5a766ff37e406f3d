"""NumPy's other functions on tracers. Each rule gets the tape, and then the caller's arguments."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ravine._errors import TraceError
from ravine._tracing.einsum import einsum
from ravine._tracing.tracer import Rule, Tape, Tracer
from ravine._tracing.ufuncs import elementwise, finite_constant

Axes = int | tuple[int, ...] | None


def _viewing(function: Rule) -> Rule:
    """A function that picks or reorders the elements of its first argument."""
    return lambda _, x, *args, **options: x.viewed(lambda at: function(at, *args, **options))


def _filling(function: Rule) -> Rule:
    """The same, for one that also adds zeros."""
    return lambda tape, x, k=0: tape.rearrange(lambda at: function(at, k), [x])


def _pad(tape: Tape, x: Tracer, pad_width: Any, mode: Any = "constant") -> Tracer:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise TraceError(f"np.pad cannot be traced in the mode {mode!r}")
    return tape.rearrange(lambda at: np.pad(at, pad_width, mode), [x])


def _joining(function: Rule) -> Rule:
    def rule(tape: Tape, parts: Sequence[Any], *args: Any, **options: Any) -> Tracer:
        return tape.rearrange(lambda *at: function(at, *args, **options), parts)

    return rule


def _reducing(along: Callable[[Any, int], Any]) -> Rule:
    """A reduction over any axes, from one over a single axis."""

    def rule(_: Tape, x: Tracer, axis: Axes = None, *, keepdims: bool = False) -> Any:
        axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
        result = x if axes else x.copy()
        for one in sorted(axes, reverse=True):
            result = along(result, one)
        return np.expand_dims(result, tuple(axes)) if keepdims else result

    return rule


def _fold(name: str, x: Tracer, axis: int) -> Any:
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    if x.shape[axis] == 0:
        return x.tape.lift(getattr(np, name)(np.empty(x.shape), axis))
    return x.tape.record(name, [x], shape, axis)


def _product(x: Any, axis: int) -> Any:
    """By halves, and not through logarithms, so that its derivatives hold at zeros."""
    x = np.moveaxis(x, axis, 0)
    while len(x) != 1:
        half = len(x) // 2
        rest = x[2 * half :] if len(x) else np.ones((1, *x.shape[1:]))
        x = np.concatenate([x[:half] * x[half : 2 * half], rest])
    return x[0].copy()


def _logsumexp(x: Any, axis: int) -> Any:
    top = finite_constant(np.max(x, axis))
    return top + np.log(np.sum(np.exp(x - np.expand_dims(top, axis)), axis))


def _cumsum(_: Tape, x: Any, axis: int | None = None) -> Any:
    """In log n passes, each of which doubles the number of terms in every sum."""
    sums, reach = x.flatten() if axis is None else np.moveaxis(x, axis, 0).copy(), 1
    while reach < len(sums):
        sums, reach = np.concatenate([sums[:reach], sums[reach:] + sums[:-reach]]), 2 * reach
    return np.moveaxis(sums, 0, axis or 0)


def _var(_: Tape, x: Any, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = np.sum((x - np.mean(x, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (x.size // squares.size - ddof)


def _norm(_: Tape, x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    if ord in (None, "fro"):
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    if not (isinstance(axis, int) or x.ndim == 1) or ord < 1:
        raise TraceError(f"a norm of order {ord} can be traced only from 1 up, and for vectors")
    if ord == math.inf:
        return np.max(abs(x), axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _dot(tape: Tape, a: Any, b: Any) -> Any:
    a, b = tape.lift(a), tape.lift(b)
    if b.ndim > 2:
        raise TraceError("np.dot with over two axes on the right cannot be traced; use @")
    return a @ b if a.ndim and b.ndim else a * b


def _diff(_: Tape, x: Any, n: int = 1, axis: int = -1) -> Any:
    x = np.moveaxis(x, axis, 0)
    for _order in range(n):
        x = x[1:] - x[:-1]
    return np.moveaxis(x, 0, axis)


def _clip(
    _: Tape, x: Any, min: Any = None, max: Any = None, *, a_min: Any = None, a_max: Any = None
) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _polyval(tape: Tape, coefficients: Any, x: Any) -> Any:
    total: Any = 0.0
    for coefficient in tape.lift(coefficients):
        total = total * tape.lift(x) + coefficient
    return total


def _where(tape: Tape, condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise TraceError("np.where can be traced only with both of its choices")
    return elementwise("select", abs(tape.lift(condition)), *map(tape.lift, choices))


def _full_like(tape: Tape, x: Tracer, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    filled = tape.lift(fill_value).astype(dtype or x.dtype)
    return np.broadcast_to(filled, x.shape if shape is None else shape).copy()


_VIEWING: list[Rule] = [
    *(np.atleast_1d, np.atleast_2d, np.broadcast_to, np.copy, np.delete, np.diagonal),
    *(np.expand_dims, np.flip, np.moveaxis, np.ravel, np.repeat, np.reshape, np.roll),
    *(np.squeeze, np.swapaxes, np.take, np.tile, np.transpose),
]
_JOINING: list[Rule] = [np.column_stack, np.concatenate, np.hstack, np.stack, np.vstack]
_FILLING: list[Rule] = [np.diag, np.tril, np.triu]

RULES: dict[Any, Rule] = {
    **{function: _viewing(function) for function in _VIEWING},
    **{function: _joining(function) for function in _JOINING},
    **{function: _filling(function) for function in _FILLING},
    np.append: lambda tape, x, values, axis=None: tape.rearrange(
        lambda old, new: np.append(old, new, axis), [x, values]
    ),
    np.clip: _clip,
    np.cumsum: _cumsum,
    np.diff: _diff,
    np.dot: _dot,
    np.einsum: einsum,
    np.empty_like: lambda tape, x, **options: _full_like(tape, x, 0, **options),
    np.full_like: _full_like,
    np.imag: lambda _, x: x.imag,
    np.linalg.norm: _norm,
    np.max: _reducing(lambda x, axis: _fold("max", x, axis)),
    np.mean: _reducing(lambda x, axis: _fold("sum", x, axis) / x.shape[axis]),
    np.min: _reducing(lambda x, axis: -_fold("max", -x, axis)),
    np.ndim: lambda _, x: x.ndim,
    np.ones_like: lambda tape, x, **options: _full_like(tape, x, 1, **options),
    np.outer: lambda tape, a, b: tape.lift(a).reshape(-1, 1) * tape.lift(b).reshape(-1),
    np.pad: _pad,
    np.polyval: _polyval,
    np.prod: _reducing(_product),
    np.real: lambda _, x: x.real,
    np.shape: lambda _, x: x.shape,
    np.size: lambda _, x: x.size,
    np.std: lambda *args, **options: np.sqrt(_var(*args, **options)),
    np.sum: _reducing(lambda x, axis: _fold("sum", x, axis)),
    np.trace: lambda _, x, offset=0: np.sum(np.diagonal(x, offset), -1),
    np.var: _var,
    np.vdot: lambda tape, a, b: tape.lift(a).reshape(-1) @ tape.lift(b).reshape(-1),
    np.where: _where,
    np.zeros_like: lambda tape, x, **options: _full_like(tape, x, 0, **options),
}
RULES |= {np.amax: RULES[np.max], np.amin: RULES[np.min]}

# What `reduce` does, for the elementwise functions that have one.
REDUCTIONS: dict[str, Rule] = {
    "add": RULES[np.sum],
    "logaddexp": _reducing(_logsumexp),
    "maximum": RULES[np.max],
    "minimum": RULES[np.min],
    "multiply": RULES[np.prod],
}
