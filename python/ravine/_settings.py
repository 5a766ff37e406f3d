"""The settings as keywords. They are declared once, in Rust."""

import difflib
import math
import os
import textwrap
from collections.abc import Mapping

import numpy as np

from ravine import _core

KEYWORDS = {name: keyword for name, keyword, _, _ in _core.fields()}
# What scikit-learn's networks call some of them.
_FAMILIAR = {
    "alpha": "weight_decay",
    "hidden_layer_sizes": "model",
    "learning_rate": "lr",
    "learning_rate_init": "lr",
    "max_iter": "epochs",
    "n_iter_no_change": "patience",
    "solver": "optimizer",
    "validation_fraction": "valid",
}


def from_keywords(keywords: Mapping[str, object]) -> dict[str, object]:
    """The settings among some keywords, by name, as text, numbers, lists and dicts."""
    given = {name: keywords.get(keyword) for name, keyword in KEYWORDS.items()}
    if not isinstance(given["model"], str | None):
        raise ValueError(
            "model: expected text such as 'dense(64) relu dense(64) relu', but found a "
            + type(given["model"]).__name__
        )
    seed, threads = given["seed"], given["threads"]
    if isinstance(seed, np.random.RandomState):
        given["seed"] = seed.randint(2**31)
    if isinstance(threads, int | np.integer) and threads < 0:
        given["threads"] = thread_count(int(threads))
    for name, dtype in [("f32", np.float32), ("f64", np.float64)]:
        if given["dtype"] in (dtype, np.dtype(dtype).name):
            given["dtype"] = name
    return {name: _plain(value) for name, value in given.items() if value is not None}


def to_keywords(settings: Mapping[str, object]) -> dict[str, object]:
    """Settings by name, under their keywords."""
    return {KEYWORDS[name]: value for name, value in settings.items()}


def step_count(steps: int) -> int:
    """A minimiser's `steps`, checked."""
    if steps < 0:
        raise ValueError(f"steps: expected a whole number from 0 up, but found {steps}")
    return steps


def thread_count(n_jobs: int) -> int:
    """What a negative `n_jobs` means: -1 is every core, and -2 all but one."""
    return max(_core.default_threads() + 1 + n_jobs, 1)


def suggestion(unknown: str) -> str:
    """The end of a message about an unknown keyword, naming the one that was probably meant."""
    meant = (_FAMILIAR | KEYWORDS).get(unknown, unknown)
    near = difflib.get_close_matches(meant, KEYWORDS.values(), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""


def describe() -> str:
    """Every setting, as entries of a docstring's Parameters section."""
    entries = []
    for _, keyword, meaning, choices in _core.fields():
        named = f" Names: {', '.join(dict.fromkeys(choices))}." if choices else ""
        text = textwrap.indent(textwrap.fill(meaning + named, 92), " " * 4)
        entries.append(f"{keyword} : optional\n{text}")
    return "\n".join(entries)


def _plain(value: object) -> object:
    match value:
        case np.generic() | np.ndarray():
            return _plain(value.tolist())
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case os.PathLike():
            return os.fspath(value)
        case str() | int():
            return value
        case float() if math.isfinite(value):
            return value
    # The setting's own reader then says what it expected.
    return str(value)
