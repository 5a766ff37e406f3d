"""The package's exceptions."""


class DivergedError(ValueError):
    """Training ran away: the loss or the weights grew without bound.

    Attributes
    ----------
    step : int
        The step at which that showed, counted from 1.
    """

    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step


class TraceError(TypeError):
    """A function does something that cannot be recorded once and replayed for other numbers."""
