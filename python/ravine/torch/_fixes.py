"""Remedies as lines of PyTorch. A replay runs these very lines, so what is shown was tested."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

from ravine.torch import _rules

# When each part of a fix runs, and the comment that says so.
_PARTS = {
    "once": "",
    "before_step": "  # before each optimizer.step()",
    "after_step": "  # after each optimizer.step()",
}

_REINITIALISE = """\
for layer in module.modules():
    if hasattr(layer, "reset_parameters"):
        layer.reset_parameters()
    if isinstance(layer, (torch.nn.Linear, torch.nn.Conv1d, torch.nn.Conv2d, torch.nn.Conv3d)):
        torch.nn.init.kaiming_normal_(layer.weight, nonlinearity="{}")
optimizer.state.clear()"""

_REPAIR = """\
for array in module.state_dict().values():
    array.nan_to_num_(0.0, 0.0, 0.0)
optimizer.state.clear()"""

_STANDARDISE = """\
inputs = torch.cat([x for x, _ in batches])
mean, std = inputs.mean(0), inputs.std(0)
std[std == 0] = 1
module.register_forward_pre_hook(lambda _, args: ((args[0] - mean) / std,))
optimizer.state.clear()"""


def text(fix: Mapping[str, str]) -> str:
    """A fix as the user would paste it."""
    return "\n".join(fix[part] + comment for part, comment in _PARTS.items() if part in fix)


def spell(
    remedies: Sequence[Mapping[str, Any]],
    hidden: Mapping[str, nn.Module],
    optimizer: torch.optim.Optimizer,
    steps: int,
) -> dict[str, str] | None:
    """The lines for each part of a run, unless a remedy does not apply to the `hidden` layers."""
    lines: dict[str, list[str]] = {part: [] for part in _PARTS}
    once, rule = lines["once"], _rules.describe(optimizer)
    saturating = [name for name, layer in hidden.items() if isinstance(layer, nn.Tanh | nn.Sigmoid)]
    rectifiers = [name for name, layer in hidden.items() if isinstance(layer, nn.ReLU)]
    reinitialise = _REINITIALISE.format("linear" if saturating or not hidden else "relu")
    rate, has_one_rate = (rule["rate"], _rules.has_one_rate(optimizer)) if rule else (1.0, True)
    for remedy in remedies:
        value: Any = remedy.get("value")
        match remedy["kind"], value:
            case "rate", new if new == rate:
                pass
            case "rate", new:
                change = f"= {new:g}" if has_one_rate else f"*= {new / rate:g}"
                once.append(_each_group("lr", change))
            case "decay", new:
                change = f'= min(group["weight_decay"], {new:g})'
                once.append(_each_group("weight_decay", change))
            case "anneal", _:
                falling = f"LinearLR(optimizer, 1.0, 0.01, total_iters={steps})"
                once.append(f"scheduler = torch.optim.lr_scheduler.{falling}  # the steps left")
                lines["after_step"].append("scheduler.step()")
            case "clip", norm:
                clip = f"torch.nn.utils.clip_grad_norm_(module.parameters(), {norm:g})"
                lines["before_step"].append(clip)
            case "adapt", _ if rule and not rule["is_adaptive"]:
                rate, has_one_rate = 0.01, True
                once.append(f"optimizer = torch.optim.Adam(module.parameters(), lr={rate})")
            case "stop-early", _:
                once.append("# Keep a copy of module.state_dict() from the least validation loss.")
            case "standardise", _:
                once.append(_STANDARDISE)
            case "reinitialise", _:
                once.append(reinitialise)
            case "repair", _:
                once.append(_REPAIR)
            case "restart", seed:
                once += [f"torch.manual_seed({seed})", reinitialise]
            case "rectify", _ if saturating:
                once += [_replace(saturating, "ReLU"), _REINITIALISE.format("relu")]
            case "leak", _ if rectifiers:
                once.append(_replace(rectifiers, "LeakyReLU"))
            case _:
                return None
    return {part: "\n".join(own) for part, own in lines.items() if own}


def _each_group(key: str, change: str) -> str:
    return f'for group in optimizer.param_groups:\n    group["{key}"] {change}'


def _replace(names: list[str], kind: str) -> str:
    return f"for name in {names!r}:\n    module.set_submodule(name, torch.nn.{kind}())"
