"""Records where torch.optim's rules take one function, so that the Rust tests need no PyTorch.

Usage: python record.py     rewrites paths.json beside this file.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import optim

# Nadam and Rprop keep part of their state in the default type.
torch.set_default_dtype(torch.float64)

START = [-1.2, 1.0, 0.5, -0.3]
RECORDED_STEPS = (1, 2, 10, 100)
RULES: dict[str, Callable[..., optim.Optimizer]] = {
    "sgd": partial(optim.SGD, lr=0.02),
    "sgd, l2": partial(optim.SGD, lr=0.02, weight_decay=0.1),
    "momentum": partial(optim.SGD, lr=0.01, momentum=0.9),
    "momentum, dampened": partial(optim.SGD, lr=0.01, momentum=0.9, dampening=0.3),
    "nesterov": partial(optim.SGD, lr=0.01, momentum=0.9, nesterov=True),
    "adagrad": partial(optim.Adagrad, lr=0.1),
    "adagrad, decayed": partial(optim.Adagrad, lr=0.1, lr_decay=0.05, initial_accumulator_value=1),
    "adadelta": optim.Adadelta,
    "rmsprop": partial(optim.RMSprop, lr=0.003),
    "rmsprop, centred": partial(optim.RMSprop, lr=0.001, momentum=0.5, centered=True),
    "adam": partial(optim.Adam, lr=0.02),
    "adam, l2": partial(optim.Adam, lr=0.02, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.1),
    "amsgrad": partial(optim.Adam, lr=0.02, betas=(0.9, 0.9), amsgrad=True),
    "adamw": partial(optim.AdamW, lr=0.02, weight_decay=0.1),
    "adamax": partial(optim.Adamax, lr=0.02),
    "nadam": partial(optim.NAdam, lr=0.02),
    "rprop": partial(optim.Rprop, lr=0.01, step_sizes=(1e-4, 0.1)),
}


def valley(x: torch.Tensor) -> torch.Tensor:
    return (2 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def record(rule: Callable[..., optim.Optimizer]) -> list[list[float]]:
    x = torch.tensor(START, requires_grad=True)
    optimiser, points = rule([x]), []
    for step in range(1, max(RECORDED_STEPS) + 1):
        optimiser.zero_grad()
        valley(x).backward()
        optimiser.step()
        if step in RECORDED_STEPS:
            points.append(x.tolist())
    return points


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(record(rule))}" for name, rule in RULES.items()]
    Path(__file__).with_name("paths.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
