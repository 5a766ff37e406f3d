"""The compiled half of the package, built from crates/ravine-python."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Self, TypeAlias, final

from ravine._arrays import SparseRows
from ravine._types import Array, Floats

VERSION: str

# command.rs
def command(arguments: Sequence[str]) -> int: ...

# settings.rs
def fields() -> list[tuple[str, str, str, list[str]]]: ...
def default_threads() -> int: ...

# source.rs
_Examples: TypeAlias = tuple[Source, Source | None, Floats | None]

@final
class Source:
    @staticmethod
    def table(
        name: str, columns: Sequence[tuple[str, Floats | Sequence[str | None]]], header: bool
    ) -> Source: ...
    @staticmethod
    def sparse(name: str, rows: SparseRows) -> Source: ...
    @staticmethod
    def matrix(name: str, values: Floats) -> Source: ...

def class_names(cells: Sequence[str]) -> list[str]: ...

# model.rs
@final
class Model:
    def __new__(cls, contents: bytes) -> Self: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def predict(self, inputs: Source) -> tuple[Floats, Array]: ...
    def evaluate(self, examples: _Examples) -> dict[str, float]: ...
    @property
    def has_probabilities(self) -> bool: ...
    @property
    def reads_sparse(self) -> bool: ...
    @property
    def certificate(self) -> dict[str, Any] | None: ...
    @property
    def settings(self) -> dict[str, Any]: ...
    @property
    def target(self) -> dict[str, Any]: ...
    @property
    def history(self) -> dict[str, Any]: ...

# training.rs
def train(
    settings: Mapping[str, object],
    examples: _Examples,
    valid: _Examples | None,
    resumed: Model | None,
    show: Callable[[str], object] | None,
) -> tuple[Model, dict[str, Any], BaseException | None]: ...

# svm/
_Job: TypeAlias = tuple[_Rows, Floats, Floats | None, Callable[[str], object] | None]

def svm_fit(job: _Job, options: Mapping[str, object]) -> dict[str, Any]: ...
def svm_scale_gamma(x: _Rows) -> float: ...
def linear_svm_fit(job: _Job, options: Mapping[str, object]) -> dict[str, Any]: ...

@final
class KernelModel:
    def __new__(cls, parts: Mapping[str, object]) -> Self: ...
    def evaluate(self, what: str, x: _Rows) -> Floats: ...

# program.rs
@final
class Program:
    def __new__(
        cls, len: int, steps: Sequence[tuple[str, Sequence[int], Sequence[int], Floats | None]]
    ) -> Self: ...

# derivatives.rs
@final
class Derivative:
    def __new__(cls, program: Program, kind: str) -> Self: ...
    def __call__(self, x: Floats) -> Floats: ...

# minimize.rs
def minimize(
    program: Program, start: Floats, settings: Mapping[str, object], steps: int
) -> dict[str, Any]: ...
def gradient_flow(
    program: Program, start: Floats, time: float, tolerance: float
) -> dict[str, Any]: ...

# mlp/
_Rows: TypeAlias = Array | SparseRows
_Network: TypeAlias = tuple[str, str, Sequence[Array]]
_Saved: TypeAlias = tuple[list[Array], Any]

def mlp_epochs(
    network: _Network,
    fields: Sequence[_Rows],
    options: Mapping[str, object],
    saved: _Saved | None,
    schedule: object,
) -> tuple[list[Array], _Saved, BaseException | None]: ...
def mlp_lbfgs(
    network: _Network, fields: Sequence[_Rows], options: Mapping[str, object]
) -> tuple[list[Array], float, int, str]: ...
def mlp_predict(network: _Network, x: _Rows) -> Array | None: ...
