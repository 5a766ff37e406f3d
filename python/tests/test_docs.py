"""The examples in docstrings run, and the stubs match the module."""

import ast
import doctest
from importlib import import_module
from pathlib import Path

import pytest

import ravine
from ravine import _core

PACKAGE = Path(ravine.__file__).parent
WITH_EXAMPLES = [path for path in sorted(PACKAGE.rglob("*.py")) if ">>>" in path.read_text("utf-8")]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_docstrings(path):
    parts = path.relative_to(PACKAGE).with_suffix("").parts
    if "torch" in parts:
        pytest.importorskip("torch")
    result = doctest.testmod(import_module(".".join(["ravine", *parts])))
    assert result.attempted > 0
    assert result.failed == 0


def test_the_stubs_name_what_the_module_has():
    stubs = ast.parse((PACKAGE / "_core.pyi").read_text())
    declared = {node.name for node in stubs.body if hasattr(node, "name")}
    assert declared == {name for name, it in vars(_core).items() if callable(it)}


def test_every_public_name_is_documented():
    assert all(getattr(ravine, name).__doc__ for name in ravine.__all__)
