"""The examples in docstrings and in the manual run, and the stubs match the module."""

import ast
import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import ravine
from ravine import _core

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("module", ["_derivatives", "_minimize"])
def test_docstrings(module):
    result = doctest.testmod(import_module(f"ravine.{module}"))
    assert result.attempted > 0
    assert result.failed == 0


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(code.replace('"crates/', f'"{ROOT.as_posix()}/crates/'), names)
    assert names["model"].score(names["X"], names["y"]) > 0.95


def test_the_stubs_name_what_the_module_has():
    stubs = ast.parse(Path(ravine.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stubs.body if hasattr(node, "name")}
    assert declared == {name for name, it in vars(_core).items() if callable(it)}


def test_every_public_name_is_documented():
    assert all(getattr(ravine, name).__doc__ for name in ravine.__all__)
