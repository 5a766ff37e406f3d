"""`ravine.torch.diagnose`."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any

import torch

from ravine import _core, _diagnosis
from ravine._curvature import Curvature
from ravine._diagnosis import Finding, Report
from ravine.torch import _fixes, _rules
from ravine.torch._objective import Batch, Objective
from ravine.torch._run import Loss, Run

# The most batches that are read, and about how many rows the curvature is measured on.
_MOST_BATCHES, _CURVATURE_ROWS = 200, 1024


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` found. It prints as text, and a notebook shows its report.

    Attributes
    ----------
    findings : list of Finding
        The likeliest cause first. Each `fix` is lines of PyTorch, in terms of `module`,
        `optimizer` and `batches`.
    spectrum : Curvature or None
        The Hessian at the module's weights, unless it could not be measured.
    unchecked : list of str
        Each check that could not run, with the reason.
    """

    findings: list[Finding[str]]
    spectrum: Curvature | None
    unchecked: list[str]
    _page: Report

    def report(self, path: str | PathLike[str] | None = None) -> Report:
        """The HTML report, which is also written to `path` if one is given."""
        if path is not None:
            self._page.save(path)
        return self._page

    def __repr__(self) -> str:
        parts = [str(finding) for finding in self.findings] or ["No findings."]
        parts += [] if self.spectrum is None else [str(self.spectrum)]
        return "\n\n".join([*parts, "\n  ".join(["Not checked:", *self.unchecked])])

    def _repr_html_(self) -> str:
        return self._page._repr_html_()


def diagnose(
    module: torch.nn.Module,
    loss_fn: Loss,
    batches: Iterable[Batch],
    optimizer: torch.optim.Optimizer,
    *,
    valid: Iterable[Batch] | None = None,
    steps: int = 200,
) -> Diagnosis:
    """Say why training from here would get stuck, and give a fix that a replay has confirmed.

    Copies of the module and the optimiser train for `steps` steps, as they are and with each fix
    that the evidence suggests. Your weights, buffers, gradients, mode, optimiser state and random
    state are left as they were.

    Parameters
    ----------
    module, optimizer
        As they stand, before or during training. Your scheduler and clipping are not seen.
    loss_fn : callable
        `loss_fn(module(x), y)` gives a batch's mean loss.
    batches : iterable of (x, y)
        Training batches, of which the first 200 are used.
    valid : iterable of (x, y), optional
        Held-out batches on which replays are judged, and not on `batches`.
    steps : int, default=200
        The length of a replay.
    """
    if steps < 1:
        raise ValueError(f"steps: expected at least 1, but found {steps}")
    # A shuffling loader draws from the global generator too.
    with torch.random.fork_rng(range(torch.cuda.device_count())), torch.enable_grad():
        train = [(x, y) for x, y in islice(batches, _MOST_BATCHES)]
        held = None if valid is None else [(x, y) for x, y in islice(valid, _MOST_BATCHES)]
        count = max(1, _CURVATURE_ROWS // max(1, len(train[0][1]))) if train else 0
        objective = Objective(module, loss_fn, train[:count])
        run = Run(module, loss_fn, train, held or None, optimizer, steps)
        unchecked = ["target-leak: it needs a table's columns", *run.blind_spots()]
        spectrum = _spectrum(objective, unchecked)
        divisors = _rules.divisors(module, optimizer)
        found = _core.diagnose_written(
            run, run.record(), objective._subject(), objective.x, divisors
        )
    found["unchecked"] += unchecked
    name = type(module).__name__
    summary = f"{steps} steps of {type(optimizer).__name__} from the present weights, on a copy."
    command = f"ravine.torch.diagnose(module, loss_fn, batches, optimizer, steps={steps})"
    page = _core.report(found, (name, summary), [], (command, None), _fixes.text)
    findings = _diagnosis.findings(found, _fixes.text)
    return Diagnosis(findings, spectrum, found["unchecked"], Report(page))


def _spectrum(objective: Objective, unchecked: list[str]) -> Curvature | None:
    options: dict[str, Any] = {"tolerance": 1e-3, "max_products": 100, "probes": 3, "depth": 30}
    try:
        # The result says for itself whether it converged.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return objective.curvature(**options)
    except (RuntimeError, ValueError) as error:
        unchecked.append(f"the spectrum: {error}")
        return None
