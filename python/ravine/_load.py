"""`ravine.load`."""

from os import PathLike
from pathlib import Path

from ravine import _core, _settings
from ravine._classifier import Classifier
from ravine._regressor import Regressor

# Files that were beside the training data, and need not be beside the model.
_NOT_KEPT = {"labels", "test", "test_labels", "valid_labels"}


def load(path: str | PathLike[str]) -> Classifier | Regressor:
    """The fitted estimator in a file that `save` or `ravine train` wrote.

    The file holds no code, and is checked as it is read. The estimator's parameters are the
    settings of the run that made it.
    """
    try:
        model = _core.Model(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(str(error).replace("the model", str(path), 1)) from None
    settings = {name: value for name, value in model.settings.items() if name not in _NOT_KEPT}
    kind = Regressor if model.target["kind"] == "numbers" else Classifier
    estimator = kind(**_settings.to_keywords(settings))
    estimator._adopt(model, None)
    return estimator
