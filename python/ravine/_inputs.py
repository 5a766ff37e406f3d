"""Arrays and data frames as the rows that a model reads, and as its targets."""

from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from ravine import _arrays, _sequences
from ravine._core import Source
from ravine._types import Array, Data

Cells = _arrays.Lent | list[str | None]


@dataclass
class Inputs:
    """Rows for one call, and what scikit-learn's conventions record about them."""

    source: Source
    width: int | None
    names: list[str] | None = None
    # How many steps each row has, unless they are a table.
    lengths: Array | None = None
    # Those that came with them in a file.
    labels: Source | None = None


def read(X: Data, name: str = "X", *, as_sequences: bool = False, channels: Data = None) -> Inputs:
    """Any kind of input that an estimator takes. Messages call it `name`.

    Of a list of data frames it takes the columns named in `channels`, or else in the first frame.
    """
    if isinstance(X, list | tuple) and X and all(map(is_frame, X)):
        names = list(dict(columns_of(X[0])) if channels is None else channels)
        rows = [_channels(frame, names, f"{name}, row {at}") for at, frame in enumerate(X, 1)]
        return replace(read(rows, name), names=names)
    if is_frame(X) and not as_sequences:
        return _frame(X, name)
    if sparse.issparse(X):
        X = _arrays.canonical(check_array(X, "csr", input_name=name))
        width, starts, *entries = _arrays.sparse_rows(X)
        return Inputs(Source.sparse(name, width, starts, *map(_arrays.lent, entries)), width)
    if arrays := _sequences.read(X, name, as_sequences):
        source, width, lengths = arrays
        return Inputs(source, width, lengths=lengths)
    return _matrix(np.asarray(X), name)


def targets(y: Data, task: str, target: Data = ()) -> tuple[list[str], list[Array]]:
    """The names and values of the target columns; there are none if `y` is None."""
    if y is None:
        return [], []
    if is_frame(y):
        names, columns = zip(*columns_of(y), strict=True)
        return list(names), [np.asarray(column) for column in columns]
    values = np.asarray(y)
    if values.shape[1:] == (1,):
        values = column_or_1d(values, warn=task == "classify")
    # Columns that have no names of their own take those in the `target` setting.
    asked = [str(name) for name in np.ravel(target)]
    if values.ndim == 1:
        name = getattr(y, "name", None)
        return asked or [name if isinstance(name, str) and name else "y"], [values]
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"y must be a vector or a dense matrix; its shape is {values.shape}")
    return asked or [f"y{number + 1}" for number in range(values.shape[1])], list(values.T)


def is_path(X: Data) -> bool:
    """Whether this names a file or a folder, which is read as the command would."""
    return isinstance(X, str | PathLike)


def of_file(source: Source, labels: Source | None, lengths: list[int] | None) -> Inputs:
    """What Rust read from a path."""
    return Inputs(source, None, None, None if lengths is None else np.array(lengths), labels)


def in_form(X: Data, is_sparse: bool) -> Data:
    """Inputs in the form that a model was trained on."""
    if sparse.issparse(X) == is_sparse:
        return X
    return sparse.csr_array(check_array(X, input_name="X")) if is_sparse else X.toarray()


def is_frame(X: Data) -> bool:
    """Whether this is a pandas or Polars data frame."""
    return hasattr(X, "columns") and hasattr(X, "dtypes") and hasattr(X, "shape")


def columns_of(frame: Data) -> list[tuple[str, Data]]:
    """A data frame's columns, by name."""
    pairs = frame.items() if hasattr(frame, "items") else frame.to_dict().items()
    return [(str(name), column) for name, column in pairs]


def _channels(frame: Data, names: list[str], place: str) -> Array:
    columns = dict(columns_of(frame))
    for lacking in (name for name in names if name not in columns):
        raise ValueError(f"{place}: it has no column {lacking!r}")
    return np.column_stack([columns[name] for name in names])


def cells_of(column: Data) -> Cells:
    """A series or vector as numbers, or else as the text that a file would hold."""
    values = np.asarray(column)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if values.dtype.kind in "iuf":
        return _arrays.lent(values)
    if values.dtype.kind == "M":
        return [None if text == "NaT" else text for text in np.datetime_as_string(values, "auto")]
    if values.dtype.kind == "m":
        return _arrays.lent(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "S":
        values = np.strings.decode(values)
    if hasattr(column, "isna"):
        values = np.where(np.asarray(column.isna()), None, values)  # type: ignore[call-overload]
    return [None if cell is None else str(cell) for cell in values.tolist()]


def _frame(frame: Data, name: str) -> Inputs:
    if frame.shape[0] == 0:
        raise ValueError(f"{name} has no rows")
    has_header = any(isinstance(label, str) for label in frame.columns)
    columns = [(label, cells_of(column)) for label, column in columns_of(frame)]
    if not has_header:
        columns = [(str(at), cells) for at, (_, cells) in enumerate(columns)]
    names = [label for label, _ in columns] if has_header else None
    return Inputs(Source.table(name, columns, has_header), len(columns), names)


def _matrix(array: Array, name: str) -> Inputs:
    if array.ndim != 2 or array.size == 0:
        check_array(array, dtype=None, ensure_all_finite=False, input_name=name)
    if array.dtype.kind in "biuf":
        return Inputs(Source.matrix(name, _arrays.lent(array)), array.shape[1])
    columns = [(str(at), cells_of(column)) for at, column in enumerate(array.T)]
    return Inputs(Source.table(name, columns, False), len(columns))
