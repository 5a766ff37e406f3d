"""What the diagnosis must know of a PyTorch optimiser."""

from typing import Any

import torch
from torch import optim

from ravine._types import Floats


def describe(optimizer: optim.Optimizer) -> dict[str, Any] | None:
    """Its highest rate, a usual one, and the rate times the curvature up to which it is stable."""
    if isinstance(optimizer, optim.LBFGS) or any("lr" not in g for g in optimizer.param_groups):
        return None
    group = max(optimizer.param_groups, key=lambda group: float(group["lr"]))
    momentum, usual, stability = group.get("momentum", 0.0), 3e-3, None
    if isinstance(optimizer, optim.SGD):
        usual = 0.02 if momentum else 0.05
        stability = 2 * (1 + momentum) / (1 + 2 * momentum if group["nesterov"] else 1)
    elif isinstance(optimizer, optim.Adam):
        beta1 = float(group["betas"][0])
        stability = 2 * (1 + beta1) / (1 - beta1)
    elif isinstance(optimizer, optim.RMSprop):
        stability = 2 * (1 + momentum)
    if float(group["lr"]) <= 0:
        raise ValueError("the optimiser's learning rate is 0, so it would take no step")
    return {
        "rate": float(group["lr"]),
        "usual_rate": usual,
        "stability": stability if has_one_rate(optimizer) else None,
        "is_adaptive": not isinstance(optimizer, optim.SGD),
        "averages": False,
    }


def decay(optimizer: optim.Optimizer) -> dict[str, Any] | None:
    """Its strongest weight decay, if it has any."""
    group = max(optimizer.param_groups, key=lambda group: group.get("weight_decay", 0))
    is_decoupled = isinstance(optimizer, optim.AdamW) or group.get("decoupled_weight_decay", False)
    strength = float(group.get("weight_decay", 0))
    return {"strength": strength, "is_decoupled": is_decoupled} if strength > 0 else None


def has_one_rate(optimizer: optim.Optimizer) -> bool:
    return len({float(group["lr"]) for group in optimizer.param_groups}) == 1


def divisors(module: torch.nn.Module, optimizer: optim.Optimizer) -> Floats | None:
    """What Adam or RMSProp divides each weight's step by, once all have had a step."""
    if not isinstance(optimizer, optim.Adam | optim.RMSprop):
        return None
    groups = {weight: group for group in optimizer.param_groups for weight in group["params"]}
    parts = []
    for weight in filter(lambda weight: weight.requires_grad, module.parameters()):
        if not (state := optimizer.state.get(weight)):
            return None
        if isinstance(optimizer, optim.Adam):
            total = 1 - float(groups[weight]["betas"][1]) ** float(state["step"])
            square = state["exp_avg_sq"] / total
        else:
            square = state["square_avg"]
        parts.append((square.sqrt() + groups[weight]["eps"]).reshape(-1))
    flat: Floats = torch.cat(parts).double().numpy(force=True)
    return flat
