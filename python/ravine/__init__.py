"""Trains neural networks and SVMs on the CPU, near the hardware's limit.

`Classifier` and `Regressor` choose their settings from the data. `ravine.sklearn` has
scikit-learn's classes, with the same answers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ravine._core import VERSION as __version__
from ravine._errors import DivergedError, TraceError

# Each name's module, imported on first use: the command starts here too, and must not wait a
# second for scikit-learn.
_HOMES = {
    "Certificate": "_certificate",
    "Classifier": "_classifier",
    "Finding": "_diagnosis",
    "Hippo": "_hippo",
    "Objective": "_objective",
    "Regressor": "_regressor",
    "Report": "_diagnosis",
    "Result": "_minimize",
    "classify": "_curvature",
    "curvature": "_curvature",
    "grad": "_derivatives",
    "gradient_flow": "_minimize",
    "hessian": "_derivatives",
    "hvp": "_curvature",
    "jacobian": "_derivatives",
    "least_squares": "_least_squares",
    "load": "_load",
    "minimize": "_minimize",
    "sensitivity": "_curvature",
    "sharpness": "_curvature",
    "spectrum": "_spectrum",
}
_SUBMODULES = ["sklearn", "torch"]

__all__ = [
    "Certificate",
    "Classifier",
    "DivergedError",
    "Finding",
    "Hippo",
    "Objective",
    "Regressor",
    "Report",
    "Result",
    "TraceError",
    "__version__",
    "classify",
    "curvature",
    "grad",
    "gradient_flow",
    "hessian",
    "hvp",
    "jacobian",
    "least_squares",
    "load",
    "minimize",
    "sensitivity",
    "sharpness",
    "spectrum",
]

if TYPE_CHECKING:
    from ravine._certificate import Certificate
    from ravine._classifier import Classifier
    from ravine._curvature import classify, curvature, hvp, sensitivity, sharpness
    from ravine._derivatives import grad, hessian, jacobian
    from ravine._diagnosis import Finding, Report
    from ravine._hippo import Hippo
    from ravine._least_squares import least_squares
    from ravine._load import load
    from ravine._minimize import Result, gradient_flow, minimize
    from ravine._objective import Objective
    from ravine._regressor import Regressor
    from ravine._spectrum import spectrum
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
