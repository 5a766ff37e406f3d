"""Trains neural networks and SVMs on the CPU, near the hardware's limit.

`Classifier` and `Regressor` choose their settings from the data. `ravine.sklearn` has
scikit-learn's classes, with the same answers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ravine._core import VERSION as __version__
from ravine._errors import DivergedError

# Each name's module, imported on first use: the command starts here too, and must not wait a
# second for scikit-learn.
_HOMES = {
    "Classifier": "_classifier",
    "Regressor": "_regressor",
    "load": "_load",
}
_SUBMODULES: list[str] = []

__all__ = [
    "Classifier",
    "DivergedError",
    "Regressor",
    "__version__",
    "load",
]

if TYPE_CHECKING:
    from ravine._classifier import Classifier
    from ravine._load import load
    from ravine._regressor import Regressor
else:

    def __getattr__(name):
        if name in _SUBMODULES:
            return import_module(f"ravine.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'ravine' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"ravine.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return [*__all__, *_SUBMODULES]
