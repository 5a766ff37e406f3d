"""Arrays of images, in the one layout that a model reads: (rows, height, width, channels)."""

import numpy as np

from ravine._types import Data

_CHANNELS = (1, 3, 4)


def to_train(X: Data, model: object) -> Data:
    """Inputs, laid out anew if their shape shows them to be images in another layout."""
    match getattr(X, "shape", ()):
        case _, channels, height, width if channels in _CHANNELS and min(height, width) > 4:
            return np.moveaxis(np.asarray(X), 1, -1)
        # Bytes are images already. Other rows of two axes are sequences, which are seldom square.
        case _, height, width if height == width > 4 and _convolves(model):
            array = np.asarray(X)
            return array if array.dtype == np.uint8 else array[..., None]
    return X


def to_fit(X: Data, shape: list[int]) -> Data:
    """Inputs in the layout, if there is one, that gives their rows this shape."""
    if len(getattr(X, "shape", ())) not in (3, 4):
        return X
    array = np.asarray(X)
    layouts = [array, array[..., None] if array.ndim == 3 else np.moveaxis(array, 1, -1)]
    layouts += [layout[..., 0] for layout in layouts if layout.shape[3:] == (1,)]
    return next((layout for layout in layouts if list(layout.shape[1:]) == shape), X)


def _convolves(model: object) -> bool:
    text = str(model).lower().lstrip()
    return text.startswith(("cnn", "conv")) and "causal" not in text
