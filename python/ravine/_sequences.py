"""Sequences and images as the rows that a model reads, and targets for each step."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ravine import _arrays, _core
from ravine._types import Array, Data, Floats


def read(X: Data, name: str, as_sequences: bool) -> tuple[_core.Source, int, Array] | None:
    """The rows, their channels and their lengths, unless `X` is a table.

    With `as_sequences`, each row of a matrix is a sequence of one channel.
    """
    if _is_ragged(X):
        rows = [_numbers(row, name) for row in X]
        rows = [row[:, None] if row.ndim == 1 else row for row in rows]
        for number, row in enumerate(rows, 1):
            if row.ndim != 2 or row.shape[1] != rows[0].shape[1]:
                raise ValueError(
                    f"{name}, row {number}: its shape is {row.shape}, but each row must be "
                    "(steps, channels), with as many channels as the first; images of mixed sizes "
                    "are resized if you give the path of their folder"
                )
        lengths, steps = np.array([len(row) for row in rows]), np.concatenate(rows)
        source = _core.Source.sequences(name, lengths.tolist(), _arrays.lent(_arrays.dense(steps)))
        return source, steps.shape[1], lengths
    array = np.asarray(X)
    if array.ndim < (2 if as_sequences else 3):
        return None
    if len(array) == 0:
        raise ValueError(f"{name} has no rows")
    if array.shape[1:] == (1,) and len(array) > 1:
        raise ValueError(
            f"{name} has shape {array.shape}, which would be {len(array)} sequences of one step; "
            f"one sequence is {name}[None]"
        )
    # Bytes are an image's pixels, and stay bytes.
    is_images = array.ndim > 2 and array.dtype == np.uint8
    array = _arrays.dense(np.atleast_3d(array if is_images else _numbers(array, name)))
    source = _core.Source.arrays(name, _arrays.lent(array))
    return source, array.shape[-1], np.full(len(array), array.shape[1])


def flatten_steps(y: Data, lengths: Array | None, outputs: object) -> Data:
    """Targets with a row for each step, if that is what they have. Others are left alone."""
    if y is None or lengths is None:
        return y
    # A list of arrays means the same whether or not they happen to be equally long.
    shapes = [getattr(row, "shape", ()) for row in y] if isinstance(y, list | tuple) else []
    is_listed = outputs is None and shapes == [(length,) for length in lengths.tolist()]
    if _is_ragged(y) or np.ndim(y) == 3 or (np.ndim(y) == 2 and (is_listed or outputs == "every")):
        rows = [np.asarray(row) for row in (y.to_numpy() if hasattr(y, "to_numpy") else y)]
        if [len(row) for row in rows] != lengths.tolist():
            raise ValueError("y must have a target for each step of each row of X")
        steps = np.concatenate(rows)
        if steps.dtype == object:
            steps[np.equal(steps, np.array(None))] = np.nan
        return steps[:, 0] if steps.shape[1:] == (1,) else steps
    return y


def are_of_steps(targets: list[Array], lengths: Array | None) -> bool:
    """Whether these columns have a target for each step, of which some may then be missing."""
    return lengths is not None and any(len(column) != len(lengths) for column in targets)


def without_gaps(column: Array) -> Array:
    """The targets that are not NaN."""
    known: Array = column[np.equal(column, column)]
    return known


def split_steps(values: Array, lengths: Array) -> Any:
    """Values for every step, by row: an array if rows are equally long, and else a list."""
    if np.all(lengths == lengths[0]):
        return values.reshape(len(lengths), lengths[0], *values.shape[1:])
    return np.split(values, np.cumsum(lengths)[:-1])


class Stream:
    """A recurrent model's state in one sequence. An estimator's `stream()` makes it.

    Each prediction is the one for the whole sequence so far, and costs the same however long that
    is. After an error the state is as it was. `pickle` saves it, and `copy.copy` forks it.
    """

    def __init__(
        self,
        model: _core.Model,
        predictions: Callable[[Floats, Array], Array],
        scores: Callable[[Floats], Floats] | None,
    ) -> None:
        self._model, self._predictions, self._scores = model, predictions, scores
        self._stream = _core.Stream(model)

    def predict(self, steps: ArrayLike) -> Array:
        """Read the next `(steps, channels)` values, and predict at each of those steps.

        A vector is one step, or with a single channel several.
        """
        return self._predictions(*self._push(steps))

    def predict_proba(self, steps: ArrayLike) -> Floats:
        """The same, with the probability of each class."""
        if self._scores is None:
            raise ValueError("this model gives no probabilities")
        return self._scores(self._push(steps)[0])

    def reset(self) -> None:
        """Start a new sequence."""
        self._stream.reset()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stream": self._stream.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._stream = _core.Stream(self._model)
        self._stream.restore(state["_stream"])

    def _push(self, steps: ArrayLike) -> tuple[Floats, Array]:
        values, channels = np.atleast_1d(_numbers(steps, "steps")), self._stream.channels
        if values.ndim == 1:
            values = values[:, None] if channels == 1 else values[None]
        if values.shape[1:] != (channels,) or len(values) == 0:
            raise ValueError(f"steps must be (steps, {channels}), not {np.shape(steps)}")
        return self._stream.push(values.astype(np.float64).ravel())


def _is_ragged(rows: Data) -> bool:
    """Whether these are rows that NumPy does not hold as one array."""
    if getattr(rows, "dtype", None) == np.dtype(object) and np.ndim(rows) == 1:
        return len(rows) > 0 and np.ndim(next(iter(rows))) > 0
    if not isinstance(rows, list | tuple) or not rows or np.ndim(rows[0]) == 0:
        return False
    return any(np.shape(row) != np.shape(rows[0]) for row in rows)


def _numbers(values: Data, name: str) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    # Bytes would be taken for pixels.
    if array.dtype.kind == "b" or array.dtype == np.uint8:
        return array.astype(np.int16)
    return array.astype(np.float64) if array.dtype == object else array
