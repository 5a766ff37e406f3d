"""The package's exceptions."""

from collections.abc import Mapping
from typing import Any


class DivergedError(ValueError):
    """Training ran away: the loss or the weights grew without bound.

    Attributes
    ----------
    step : int
        The step at which that showed, counted from 1.
    findings : list of Finding
        The likeliest cause first, each with a fix for `set_params`.
    """

    def __init__(
        self, message: str, step: int = 0, diagnosis: Mapping[str, Any] | None = None
    ) -> None:
        # The command imports this module too, and must not wait for NumPy.
        from ravine import _diagnosis, _settings

        self.step = step
        self.findings = _diagnosis.findings(diagnosis, _settings.to_keywords) if diagnosis else []
        super().__init__("\n\n".join([message, *map(str, self.findings[:1])]))


class TraceError(TypeError):
    """A function does something that cannot be recorded once and replayed for other numbers."""
