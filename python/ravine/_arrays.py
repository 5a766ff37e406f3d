"""Arrays in the forms that Rust borrows. They are copied only if they have another."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ravine._types import Array, Data

# The width, and the starts, columns and values of compressed sparse rows.
SparseRows: TypeAlias = tuple[int, Array, Array, Array]


def dense(array: Data, dtype: Any = None) -> Array:
    """A row-major array."""
    plain: Array = np.asarray(array, dtype, "C")
    return plain if plain.flags.aligned else plain.copy()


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
