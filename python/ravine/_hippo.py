"""`ravine.Hippo`."""

import operator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ravine import _core
from ravine._types import Floats


class Hippo:
    """The past of a stream, kept as its projection onto orthogonal polynomials.

    However the stream is cut into calls of `update`, the coefficients are the same.

    >>> memory = Hippo("legs", 32).update(np.sin(np.arange(10_001) / 1000))
    >>> memory.reconstruct(11)[5].round(2)
    np.float64(-0.96)

    Parameters
    ----------
    measure : {"legs", "legt", "lagt"}
        Which past counts: all of it, the last window, or all but fading by e with each window.
    order : int
        The number of coefficients of each channel.
    step : {"bilinear", "forward", "backward", "zoh"}
        How the differential equation is stepped.
    window : float, optional
        For "legt" and "lagt", in samples or in the unit of `times`. By default, the order.
    """

    def __init__(
        self,
        measure: str = "legs",
        order: int = 256,
        *,
        step: str = "bilinear",
        window: float | None = None,
    ) -> None:
        self._settings = measure, _count(order, "order"), step, window
        self._memory = _core.Hippo(*self._settings, 1)
        # The shape of one sample, which the first update sets.
        self._sample: tuple[int, ...] = ()

    def update(self, samples: ArrayLike, times: ArrayLike | None = None) -> Self:
        """Feed one number, `(steps,)` or `(steps, channels)`.

        `times` gives each step's time, and must rise. Without it, steps are 1 apart from time 0.
        NumPy's dates and durations count in seconds. After an error the memory is as it was.
        """
        values = np.atleast_1d(_real(samples))
        memory, sample = self._memory, values.shape[1:]
        if values.ndim > 2:
            raise ValueError(f"samples must be (steps,) or (steps, channels), not {values.shape}")
        if memory.samples == 0:
            memory = _core.Hippo(*self._settings, sample[0] if sample else 1)
        elif sample != self._sample:
            expected = f"(steps, {self._sample[0]})" if self._sample else "(steps,)"
            raise ValueError(f"samples must be {expected} as before, not {values.shape}")
        memory.update(values.ravel(), None if times is None else _real(times).ravel())
        self._memory, self._sample = memory, sample
        return self

    def reconstruct(self, n: int) -> Floats:
        """The signal at `n` evenly spaced times of `span`, the last of which is the present."""
        return self._memory.reconstruct(_count(n, "n")).reshape(n, *self._sample)

    def reconstruct_at(self, times: ArrayLike) -> Floats:
        """The signal at these times, which lie in `span`. For "lagt" they may be earlier."""
        at = _real(times)
        return self._memory.reconstruct_at(at.ravel().tolist()).reshape(at.shape + self._sample)

    @property
    def coefficients(self) -> Floats:
        """A copy of the memory, `(order,)` or `(channels, order)`."""
        return self._memory.coefficients.reshape(*self._sample, -1)

    @property
    def span(self) -> tuple[float, float]:
        """The first and last times that are remembered: those of all samples, or of the window."""
        return self._memory.span

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": self._memory.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._memory = _core.Hippo(*self._settings, self._sample[0] if self._sample else 1)
        self._memory.restore(state["_memory"])

    def __repr__(self) -> str:
        measure, order, step, window = self._settings
        return f"Hippo({measure!r}, {order}, step={step!r}, window={window})"


def _real(values: ArrayLike) -> Floats:
    if np.iscomplexobj(values):
        raise ValueError("Complex data not supported")
    array = np.asarray(values)
    if array.dtype.kind == "M":
        array = array - np.datetime64(0, "s")
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    return np.asarray(array, dtype=np.float64)


def _count(number: int, name: str) -> int:
    if not 0 <= operator.index(number) < 2**62:
        raise ValueError(f"{name} cannot be {number}")
    return number
