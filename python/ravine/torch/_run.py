"""Training from a module's present state, always on a copy."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from ravine.torch import _fixes, _layers, _rules
from ravine.torch._objective import Batch

Loss: TypeAlias = Callable[[Any, Tensor], Tensor]
Remedies: TypeAlias = Sequence[Mapping[str, Any]]

# A replay's steps are shown as so many epochs, and it is judged on at most so many batches.
_EPOCHS, _JUDGED = 10, 32
# A loss that has grown this many times over has diverged.
_GROWTH = 1e6


@dataclass
class Course:
    """What one replay did. Its outcome is empty if it diverged."""

    module: nn.Module
    steps: list[dict[str, float]] = field(default_factory=list)
    epochs: list[dict[str, float | None]] = field(default_factory=list)
    outcome: list[float] = field(default_factory=list)


class Run:
    """The run that the inquiry examines. Its methods are called from Rust."""

    def __init__(
        self,
        module: nn.Module,
        loss_fn: Loss,
        batches: list[Batch],
        valid: list[Batch] | None,
        optimizer: torch.optim.Optimizer,
        steps: int,
    ) -> None:
        self._module, self._loss_fn, self._optimizer = module, loss_fn, optimizer
        self._batches, self._steps, self._is_held_out = batches, steps, valid is not None
        self._judged = (valid or batches)[:_JUDGED]
        own = set(module.parameters())
        if not any(weight in own for group in optimizer.param_groups for weight in group["params"]):
            raise ValueError("the optimiser holds none of the module's parameters")
        self._rule = _rules.describe(optimizer)
        found, _ = _layers.calls(copy.deepcopy(module), batches[0][0])
        self._hidden = {call.name: call.layer for call in found[:-1]}
        self._control = self._train({})

    def record(self) -> dict[str, Any]:
        control, baseline = self._control, self._baseline()
        rows = len(self._batches[0][1])
        return {
            "epochs": control.epochs,
            "first_loss": control.steps[0]["loss"] if control.steps else None,
            "diverged_at": None if control.outcome else min(len(control.steps) + 1, self._steps),
            "rule": self._rule,
            "decay": _rules.decay(self._optimizer),
            "not_finite": None if control.steps else self._not_finite(),
            "batch_size": rows if len(self._batches) > 1 else None,
            "weights": sum(w.numel() for w in self._module.parameters() if w.requires_grad),
            "scales": self._scales(),
            "standard": {
                "outcome": control.outcome,
                "baseline": baseline,
                "span": abs(baseline) or 1.0,
                "is_held_out": self._is_held_out,
                "is_whole": True,
            },
        }

    def blind_spots(self) -> list[str]:
        """The checks that this module and optimiser rule out."""
        spots = []
        if not any(type(layer) in _layers.ACTIVATIONS for layer in self._hidden.values()):
            spots.append("dead-units and poor-minimum: no activation is a module of its own")
        if any(isinstance(layer, nn.RNNBase) for layer in self._hidden.values()):
            spots.append("gated layers as a fix: a module's recurrent layers cannot be swapped")
        if self._rule is None:
            spots.append("the rate, cliff and noise-floor: the optimiser chooses its own steps")
        elif self._rule["stability"] is None:
            spots.append("the stability limit: it is not known for this optimiser and these rates")
        return spots

    def spell(self, remedies: Remedies) -> dict[str, str] | None:
        return _fixes.spell(remedies, self._hidden, self._optimizer, self._steps)

    def replay(self, remedies: Remedies) -> list[float]:
        return self._train(self.spell(remedies) or {}).outcome

    def layers(self, moment: str) -> list[dict[str, Any]]:
        module = self._module if moment == "start" else self._control.module
        return _layers.measure(copy.deepcopy(module), self._loss_fn, self._batches[0])

    def retrace(self, remedies: Remedies) -> list[dict[str, float]]:
        return (self._train(self.spell(remedies) or {}) if remedies else self._control).steps

    def _train(self, fix: Mapping[str, str]) -> Course:
        # One memo keeps the optimiser tied to the copied weights.
        memo: dict[int, Any] = {}
        module, copied, loss_fn = copy.deepcopy(
            (self._module, self._optimizer, self._loss_fn), memo
        )
        # An optimiser's copy lacks its private fields. A scheduler's `step` is the original's.
        for name in vars(self._optimizer).keys() - vars(copied).keys() - {"step"}:
            setattr(copied, name, copy.deepcopy(getattr(self._optimizer, name), memo))
        names: dict[str, Any] = {"torch": torch, "module": module, "optimizer": copied}
        names["batches"] = self._batches
        torch.manual_seed(0)
        exec(fix.get("once", ""), names)
        optimizer, course = names["optimizer"], Course(module)
        length = math.ceil(self._steps / _EPOCHS)
        for step in range(self._steps):
            seen: list[dict[str, float]] = []

            def evaluate(step: int = step, seen: list[dict[str, float]] = seen) -> Tensor:
                inputs, targets = self._batches[step % len(self._batches)]
                module.train().zero_grad()
                loss = loss_fn(module(inputs), targets)
                torch.autograd.backward(loss)
                slopes = [w.grad.double() for w in module.parameters() if w.grad is not None]
                norm = torch.nn.utils.get_total_norm(slopes)
                seen.append({"loss": loss.item(), "gradient_norm": norm.item()})
                exec(fix.get("before_step", ""), names)
                return loss

            rate = max(float(group.get("lr", 1.0)) for group in optimizer.param_groups)
            optimizer.step(evaluate)
            exec(fix.get("after_step", ""), names)
            if not all(map(math.isfinite, seen[0].values())):
                return course
            course.steps.append(seen[0])
            if (step + 1) % length == 0 and not fix:
                course.epochs.append(self._epoch(module, course.steps[-length:], rate))
        losses, first = self._losses(module), course.steps[0]["loss"]
        course.outcome = losses if abs(sum(losses)) < _GROWTH * len(losses) * max(first, 1) else []
        return course

    def _epoch(
        self, module: nn.Module, steps: list[dict[str, float]], rate: float
    ) -> dict[str, float | None]:
        valid = fmean(self._losses(module)) if self._is_held_out else math.nan
        means = {name: fmean(step[name] for step in steps) for name in steps[0]}
        return {**means, "rate": rate, "valid_loss": valid if math.isfinite(valid) else None}

    @torch.no_grad()
    def _losses(self, module: nn.Module) -> list[float]:
        """Each judged batch's loss, weighted such that the plain mean is that over rows."""
        usual = fmean(len(y) for _, y in self._judged)
        return [float(self._loss_fn(module.eval()(x), y)) * len(y) / usual for x, y in self._judged]

    @torch.no_grad()
    def _baseline(self) -> float:
        """The least loss among some constant outputs, or else the loss of the first step."""
        inputs, targets = self._judged[0][0], torch.cat([y.flatten() for _, y in self._judged])
        outputs = copy.deepcopy(self._module).eval()(inputs)
        if not isinstance(outputs, Tensor) or outputs.dim() == 0:
            return self._control.steps[0]["loss"] if self._control.steps else 1.0
        row, mean = torch.zeros_like(outputs[0]), targets.double().mean()
        guesses = [row, outputs.mean(0), row + mean, row + mean.logit()]
        if not targets.is_floating_point() and row.dim() == 1:
            counts = targets[targets >= 0].long().bincount(minlength=len(row))
            guesses.append((counts / counts.sum()).clamp(min=1e-9).log())
        losses = []
        for guess in guesses:
            # A loss may refuse a guess, as one of probabilities does a logit.
            with suppress(RuntimeError, ValueError):
                each = [
                    float(self._loss_fn(guess.to(row).expand(len(y), *row.shape), y))
                    for _, y in self._judged
                ]
                losses.append(fmean(each, [len(y) for _, y in self._judged]))
        return min(filter(math.isfinite, losses), default=1.0)

    def _not_finite(self) -> str | None:
        """The name of the first weights that are not finite. Data that is not is an error."""
        for name, array in zip(("inputs", "targets"), self._batches[0], strict=True):
            if isinstance(array, Tensor) and not array.isfinite().all():
                raise ValueError(f"batches: the first batch's {name} hold NaN or infinity")
        named = [*self._module.named_parameters(), *self._module.named_buffers()]
        return next((name for name, array in named if not array.isfinite().all()), None)

    def _scales(self) -> dict[str, tuple[str, float]] | None:
        parts = [x for x, _ in self._batches[:_JUDGED]]
        if not all(isinstance(x, Tensor) and x.is_floating_point() and x.dim() == 2 for x in parts):
            return None
        inputs = torch.cat(parts).double()
        sizes, spreads = inputs.square().mean(0).sqrt(), inputs.std(0, correction=0)
        if not (sizes.isfinite().all() and spreads.any()):
            return None
        large, small = int(sizes.argmax()), int(spreads.where(spreads > 0, math.inf).argmin())
        return {
            "largest": (f"input {large}", float(sizes[large])),
            "smallest": (f"input {small}", float(spreads[small])),
        }
