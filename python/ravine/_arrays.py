"""Arrays in the forms that Rust borrows. They are copied only if they have another."""

from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse

from ravine._types import Array, Data

# The width, and the starts, columns and values of compressed sparse rows.
SparseRows: TypeAlias = tuple[int, Array, Array, Array]
# An array's type, the bytes from its first element to its last, its shape, and its steps in
# elements. Rust may keep it beyond one call.
Lent: TypeAlias = tuple[str, Array, tuple[int, ...], list[int]]


def dense(array: Data, dtype: Any = None) -> Array:
    """A row-major array."""
    plain: Array = np.asarray(array, dtype, "C")
    return plain if plain.flags.aligned else plain.copy()


def lent(array: Array) -> Lent:
    """An array of real numbers or booleans, in any order and with any gaps between elements."""
    dtype = array.dtype
    if dtype.kind == "b":
        array = array.view(np.uint8)
    elif dtype.kind == "f" and dtype.itemsize not in (4, 8):
        array = array.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    elif not dtype.isnative:
        array = array.astype(dtype.newbyteorder("="))
    size = array.itemsize
    if not array.flags.aligned or any(stride < 0 or stride % size for stride in array.strides):
        array = array.copy()
    steps = [stride // size for stride in array.strides]
    if array.flags.forc:
        span = array.ravel("K")
    else:
        last = sum((length - 1) * step for length, step in zip(array.shape, steps, strict=True))
        span = as_strided(array, [last + 1], [size], writeable=False)
    return array.dtype.str[1:], span.view(np.uint8), array.shape, steps


def rows(matrix: Data) -> Array | SparseRows:
    """A dense or sparse matrix of floats, which stays dense or sparse."""
    return sparse_rows(matrix.tocsr()) if sparse.issparse(matrix) else dense(matrix)


def sparse_rows(matrix: Data) -> SparseRows:
    """The parts of a CSR matrix."""
    if (width := matrix.shape[1]) >= 2**31:
        raise ValueError(f"{width} columns are over the limit of 2^31 - 1")
    columns = dense(matrix.indices[: matrix.nnz], np.int32).view(np.uint32)
    return width, matrix.indptr.astype(np.uintp), columns, dense(matrix.data[: matrix.nnz])


def canonical(matrix: Data) -> Data:
    """A matrix whose sparse rows, if it has any, list each column once and in order."""
    if sparse.issparse(matrix) and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def reshaped(fields: dict[str, Any], **shapes: tuple[int, ...]) -> dict[str, Any]:
    """A result from Rust, with these of its flat arrays given their shapes."""
    return fields | {name: fields[name].reshape(shape) for name, shape in shapes.items()}
