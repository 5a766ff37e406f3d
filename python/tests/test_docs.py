"""The examples in docstrings run, and the stubs match the module."""

import ast
import doctest
from importlib import import_module
from pathlib import Path

import pytest

import ravine
from ravine import _core


@pytest.mark.parametrize("module", ["_curvature", "_derivatives", "_least_squares", "_minimize"])
def test_docstrings(module):
    result = doctest.testmod(import_module(f"ravine.{module}"))
    assert result.attempted > 0
    assert result.failed == 0


def test_the_stubs_name_what_the_module_has():
    stubs = ast.parse(Path(ravine.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stubs.body if hasattr(node, "name")}
    assert declared == {name for name, it in vars(_core).items() if callable(it)}


def test_every_public_name_is_documented():
    assert all(getattr(ravine, name).__doc__ for name in ravine.__all__)
