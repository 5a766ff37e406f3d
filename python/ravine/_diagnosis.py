"""Findings, and the report that shows them."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar

from ravine import _core, _settings

Fix = TypeVar("Fix")
Diagnosis = Mapping[str, Any]


@dataclass(frozen=True)
class Finding(Generic[Fix]):
    """A problem with a run or its data.

    Attributes
    ----------
    id : str
        Its kind, such as "rate-too-high".
    evidence : str
        What shows it, and what the fix did in a replay.
    place : str
        The layer, step or column where it shows.
    fix : dict or str
        Keywords for `set_params`; from `ravine.torch.diagnose`, lines of PyTorch.
    """

    id: str
    evidence: str
    place: str
    fix: Fix

    def __str__(self) -> str:
        return f"{self.id}: {self.evidence}." + (f"\nTry: {self.fix}" if self.fix else "")


@dataclass(frozen=True)
class Report:
    """One HTML page that needs no network. A notebook shows it inline."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and the notebook's apart.
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def findings(diagnosis: Diagnosis, spell: Callable[[Any], Fix]) -> list[Finding[Fix]]:
    """The findings of a diagnosis, with each fix as `spell` writes it."""
    return [Finding(**found | {"fix": spell(found["fix"])}) for found in diagnosis["findings"]]


def report(
    name: str,
    settings: Mapping[str, object],
    diagnosis: Diagnosis,
    metrics: Mapping[str, Mapping[str, float]],
    *,
    is_full: bool,
) -> Report:
    """The report on an estimator of this class name, whose run had these keywords."""
    names = list(metrics.get("train", {}))
    scores = [["rows", *names]] + [
        [rows, *(f"{found[name]:.4g}" if name in found else "-" for name in names)]
        for rows, found in metrics.items()
        if found
    ]
    epochs = len(diagnosis["epochs"])
    summary = f"{settings.get('model')}" + (f", after {epochs} epochs." if epochs else "")
    command = f"ravine.{name}({_arguments(settings)}).fit(X, y)"
    probe = None if is_full else "model.report(X=X, y=y)"
    page = _core.report(
        diagnosis,
        (name, summary),
        scores,
        (command, probe),
        lambda fix: f"model.set_params({_arguments(_settings.to_keywords(fix))})",
    )
    return Report(page)


def _arguments(keywords: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in keywords.items())
