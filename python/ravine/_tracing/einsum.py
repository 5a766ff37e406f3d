"""`np.einsum` on tracers, as a chain of batched matrix products."""

import math
import string
from collections import Counter
from typing import Any

import numpy as np

from ravine._errors import TraceError
from ravine._tracing.tracer import Tape

# An array, and a letter for each of its axes.
Term = tuple[Any, str]


def einsum(tape: Tape, subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str):
        raise TraceError("np.einsum can be traced only with its subscripts as a string")
    arrays = [tape.lift(operand) for operand in operands]
    # NumPy checks the subscripts against the shapes, and chooses the order of the products.
    stand_ins = [np.broadcast_to(0.0, array.shape) for array in arrays]
    path = np.einsum_path(subscripts, *stand_ins, optimize=("greedy", 2**62))[0][1:]
    inputs, output = _spelt_out(subscripts, [array.ndim for array in arrays])
    terms = [_diagonal(*term) for term in zip(arrays, inputs, strict=True)]
    for positions in path:
        term, *others = (terms.pop(at) for at in sorted(positions, reverse=True))
        while others:
            other = others.pop()
            term = _product(term, other, output + "".join(axes for _, axes in terms + others))
        terms.append(term)
    array, axes = _summed(terms[0], output)
    return np.transpose(array, [axes.index(axis) for axis in output])


def _spelt_out(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """The axes of each operand and of the result, with letters in place of any ellipsis."""
    left, arrow, output = subscripts.replace(" ", "").partition("->")
    inputs = left.split(",")
    extra = [rank - len(axes.replace("...", "")) for axes, rank in zip(inputs, ranks, strict=True)]
    spare = "".join(letter for letter in string.ascii_letters if letter not in left)[: max(extra)]
    if not arrow:
        counts = Counter(filter(str.isalpha, left))
        output = "..." + "".join(sorted(axis for axis, count in counts.items() if count == 1))
    pairs = zip(inputs, extra, strict=True)
    inputs = [axes.replace("...", spare[len(spare) - count :]) for axes, count in pairs]
    return inputs, output.replace("...", spare)


def _diagonal(array: Any, axes: str) -> Term:
    distinct = "".join(dict.fromkeys(axes))
    return array.viewed(lambda positions: np.einsum(f"{axes}->{distinct}", positions)), distinct


def _summed(term: Term, kept: str) -> Term:
    array, axes = term
    if gone := tuple(at for at, axis in enumerate(axes) if axis not in kept):
        return np.sum(array, gone), "".join(axis for axis in axes if axis in kept)
    return term


def _product(left: Term, right: Term, kept: str) -> Term:
    (a, a_axes), (b, b_axes) = _summed(left, kept + right[1]), _summed(right, kept + left[1])
    # A length of one is broadcast.
    pairs = zip(a_axes + b_axes, a.shape + b.shape, strict=True)
    sizes = dict(sorted(pairs, key=lambda pair: pair[1] != 1))
    batch = "".join(axis for axis in a_axes if axis in b_axes and axis in kept)
    inner = "".join(axis for axis in a_axes if axis in b_axes and axis not in kept)
    rows = "".join(axis for axis in a_axes if axis not in b_axes)
    columns = "".join(axis for axis in b_axes if axis not in a_axes)

    def matrices(array: Any, axes: str, *groups: str) -> Any:
        whole = np.broadcast_to(array, [sizes[axis] for axis in axes])
        ordered = np.transpose(whole, [axes.index(axis) for axis in "".join(groups)])
        return ordered.reshape([math.prod(sizes[axis] for axis in group) for group in groups])

    product = matrices(a, a_axes, batch, rows, inner) @ matrices(b, b_axes, batch, inner, columns)
    axes = batch + rows + columns
    return product.reshape([sizes[axis] for axis in axes]), axes
