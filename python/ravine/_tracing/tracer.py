"""The stand-in for an array, and the tape that records what is done to it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ravine._errors import TraceError
from ravine._types import Array, Floats

Shape = tuple[int, ...]
Rule = Callable[..., Any]

# The methods of an array that are also functions of NumPy.
_METHODS = {"clip", "copy", "cumsum", "diagonal", "dot", "max", "mean", "min", "prod", "ravel"}
_METHODS |= {"repeat", "squeeze", "std", "sum", "swapaxes", "take", "trace", "var"}


class Tape:
    """The steps of a `_core.Program`. Value 0 is its input, and each step adds a value."""

    def __init__(self) -> None:
        self.steps: list[tuple[str, list[int], Shape, Floats | None]] = []

    def record(
        self, operation: str, arguments: Sequence[Any], shape: Shape, numbers: Any = None
    ) -> "Tracer":
        """Add a step. The engine has no empty arrays, so one of those needs none."""
        if 0 in shape:
            return Tracer(self, -1, shape)
        values = [self.lift(argument).value() for argument in arguments]
        copy = None if numbers is None else np.array(numbers, dtype=np.float64).ravel()
        self.steps.append((operation, values, shape, copy))
        return Tracer(self, len(self.steps), shape)

    def lift(self, thing: Any) -> "Tracer":
        """A tracer of any array, number or list, which may hold tracers."""
        if isinstance(thing, Tracer):
            if thing.tape is not self:
                raise TraceError("a traced array is used outside the call that it was made for")
            return thing
        array = np.asarray(thing)
        if array.dtype.kind in "biuf":
            return self.record("constant", [], array.shape, array)
        if array.dtype == object and any(isinstance(cell, Tracer) for cell in array.flat):
            return self.record("join", list(array.flat), array.shape)
        raise TraceError(f"only real numbers can be traced, not {thing!r:.60}")

    def rearrange(self, how: Callable[..., Any], arrays: Sequence[Any]) -> "Tracer":
        """Apply a function that only moves elements and adds zeros, by letting it move their
        positions."""
        parts = [self.lift(array) for array in [0.0, *arrays]]
        ends = np.cumsum([part.size for part in parts])
        numbered = (
            part.numbering() + end - part.size for part, end in zip(parts, ends, strict=True)
        )
        positions = np.asarray(how(*list(numbered)[1:]))
        if positions.all():
            parts, positions = parts[1:], positions - 1
        parts = [part for part in parts if part.size]
        whole = self.record("join", parts, (sum(part.size for part in parts),))
        return self.take(whole, positions)

    def take(self, array: "Tracer", positions: Array) -> "Tracer":
        """The elements at these positions in row-major order."""
        flat = positions.ravel()
        if flat.size == 0 or not (np.diff(flat) == 1).all():
            return self.record("take", [array], positions.shape, flat)
        if flat.size == array.size:
            return self.record("reshape", [array], positions.shape)
        return self.record("slice", [array], positions.shape, [flat[0], flat[-1] + 1])


@dataclass
class _Memory:
    """What an array and its views share. Writing to any of them replaces the value."""

    value: int
    shape: Shape

    @cached_property
    def numbering(self) -> Array:
        return np.arange(math.prod(self.shape)).reshape(self.shape)


class Tracer(NDArrayOperatorsMixin):
    """Stands for an array of float64 whose numbers are not known yet."""

    ufuncs: ClassVar[Mapping[str, Rule]]
    functions: ClassVar[Mapping[Any, Rule]]
    reductions: ClassVar[Mapping[str, Rule]]
    dtype = np.dtype(np.float64)

    def __init__(self, tape: Tape, value: int, shape: Shape) -> None:
        self.tape = tape
        self._memory = _Memory(value, shape)
        # For a view, the position in memory of each element.
        self._view: Array | None = None

    @property
    def shape(self) -> Shape:
        return self._memory.shape if self._view is None else self._view.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> "Tracer":
        return self.transpose()

    @property
    def mT(self) -> "Tracer":
        return self.viewed(lambda positions: positions.mT)

    @property
    def real(self) -> "Tracer":
        return self

    @property
    def imag(self) -> "Tracer":
        return self.tape.lift(np.zeros(self.shape))

    @property
    def flat(self) -> "_Flat":
        return _Flat(self)

    def value(self) -> int:
        """The number on the tape of what it holds now."""
        if self._view is None:
            return self._memory.value
        return self.tape.take(self._whole(), self._view).value()

    def constant(self) -> float | None:
        """The number that it holds, if that is one and does not depend on x."""
        if self.shape:
            return None
        at = self.value()
        operation, _, _, numbers = self.tape.steps[at - 1]
        return float(numbers[0]) if operation == "constant" and numbers is not None else None

    def numbering(self) -> Array:
        """0, 1, 2, ... in its shape."""
        return np.arange(self.size).reshape(self.shape)

    def viewed(self, how: Callable[[Array], Any]) -> "Tracer":
        """Index or reshape it. The result is a view exactly when NumPy's would be."""
        positions = how(self._positions())
        if not np.may_share_memory(positions, self._positions()):
            return self.tape.take(self._whole(), np.asarray(positions))
        view = Tracer(self.tape, -1, ())
        view._memory, view._view = self._memory, positions
        return view

    def reshape(self, *shape: Any, **options: Any) -> "Tracer":
        return self.viewed(lambda positions: positions.reshape(*shape, **options))

    def transpose(self, *axes: Any) -> "Tracer":
        return self.viewed(lambda positions: positions.transpose(*axes))

    def flatten(self) -> "Tracer":
        return self.viewed(np.ndarray.flatten)

    def astype(self, dtype: Any, copy: bool = True) -> "Tracer":
        if np.dtype(dtype) != self.dtype:
            raise TraceError(f"a traced array is float64, and cannot become {np.dtype(dtype)}")
        return self.viewed(np.copy) if copy else self

    def __getitem__(self, key: Any) -> "Tracer":
        _check_index(key)
        return self.viewed(lambda positions: positions[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        _check_index(key)
        places = self._positions()[key]

        def write(old: Array, new: Array) -> Array:
            old.reshape(-1)[places] = new
            return old

        self._memory.value = self.tape.rearrange(write, [self._whole(), value]).value()

    def __len__(self) -> int:
        return len(self._positions())

    def __iter__(self) -> Iterator["Tracer"]:
        return (self[at] for at in range(len(self)))

    def __getattr__(self, name: str) -> Rule:
        # An array of objects, such as np.array([x[0], x[1]]), looks for `exp` as a method.
        if name in _METHODS or (name in self.ufuncs and hasattr(np, name)):
            return partial(getattr(np, name), self)
        if not name.startswith("_") and callable(getattr(np.ndarray, name, None)):
            return partial(_refuse, f"the method {name}")
        raise _NoAttribute(f"a traced array has no attribute {name!r}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        (out,) = options.pop("out", [None])
        if method == "reduce" and ufunc.__name__ in self.reductions and out is None:
            return self._apply(name, self.reductions[ufunc.__name__], inputs, {"axis": 0} | options)
        if name not in self.ufuncs or options:
            raise _unknown(f"{name} with {', '.join(options)}" if options else name)
        result = self.ufuncs[name](*map(self.tape.lift, inputs))
        if isinstance(out, np.ndarray):
            raise TraceError(
                "a traced result cannot be written into an ordinary array; "
                "write `a = a + b` for `a += b`, or start from np.zeros_like(x)"
            )
        # Like NumPy's scalars, a single number is never changed in place.
        if out is None or out.ndim == 0:
            return result
        out[...] = result
        return out

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}"
        if function not in self.functions:
            raise _unknown(name)
        if options.pop("out", None) is not None:
            raise TraceError(f"{name} cannot be traced with `out`; assign its result")
        return self._apply(name, self.functions[function], args, options)

    def __bool__(self) -> NoReturn:
        raise TraceError(
            "the function branches on a traced value, which is not known while it is traced; "
            "use np.where, np.maximum or np.minimum for `if`, `max` and `min`"
        )

    def __float__(self) -> NoReturn:
        raise TraceError(
            "a traced value has no number yet, so it cannot become a Python float or enter an "
            "array of floats; use np.sin for math.sin, and np.zeros_like(x) for np.zeros"
        )

    def __round__(self, digits: int | None = None) -> NoReturn:
        raise _unknown("round")

    __int__ = __complex__ = item = tolist = __float__

    def __repr__(self) -> str:
        return f"<traced array of shape {self.shape}>"

    def _apply(self, name: str, rule: Rule, args: Any, options: Any) -> Any:
        try:
            signature(rule).bind(self.tape, *args, **options)
        except TypeError as error:
            raise TraceError(f"{name} cannot be traced with these arguments: {error}") from None
        return rule(self.tape, *args, **options)

    def _whole(self) -> "Tracer":
        return Tracer(self.tape, self._memory.value, self._memory.shape)

    def _positions(self) -> Array:
        return self._memory.numbering if self._view is None else self._view


@dataclass
class _Flat:
    """An array's `flat`, which reads copies of its elements and writes to the array itself."""

    array: Tracer

    def __len__(self) -> int:
        return self.array.size

    def __iter__(self) -> Iterator[Tracer]:
        return iter(self.array.flatten())

    def __getitem__(self, key: Any) -> Tracer:
        return self.array.flatten()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        changed = self.array.flatten()
        changed[key] = value
        self.array[...] = changed.reshape(self.array.shape)


class _NoAttribute(TraceError, AttributeError):
    """`hasattr` must still answer no."""


def _check_index(key: Any) -> None:
    if any(isinstance(part, Tracer) for part in (key if isinstance(key, tuple) else [key])):
        raise TraceError("an index or mask that depends on x cannot be traced; use np.where")


def _refuse(name: str, *_: Any, **__: Any) -> NoReturn:
    raise _unknown(name)


def _unknown(name: str) -> TraceError:
    return TraceError(
        f"{name} cannot be traced; write it with operators and simpler NumPy functions"
    )
