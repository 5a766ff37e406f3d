"""Records PyTorch's convolutions, pools and norms, so that tests need no PyTorch.

Usage: python record.py     rewrites torch.json beside this file.
"""

import json
import math
from pathlib import Path

import torch
from torch import nn

torch.set_default_dtype(torch.float64)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class OnChannels(nn.LayerNorm):
    def forward(self, x):
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)


class Round(nn.Module):
    """Makes ties, and passes the gradient on."""

    def forward(self, x):
        return x.floor().detach() + (x - x.detach())


IMAGES, STEPS = (2, 5, 6, 2), (3, 7, 2)
CASES = {
    "conv": (IMAGES, [nn.Conv2d(2, 3, (3, 2))]),
    "strided": (IMAGES, [nn.Conv2d(2, 3, 3, stride=2, padding=1)]),
    "sequence": (STEPS, [nn.Conv1d(2, 3, 3, stride=2, padding=2), nn.MaxPool1d(2)]),
    "ties": (IMAGES, [Round(), nn.MaxPool2d(2)]),
    "relu-pool": (IMAGES, [nn.ReLU(), nn.MaxPool2d(2)]),
    "avgpool": (IMAGES, [nn.AvgPool2d(2)]),
    "steps-avgpool": (STEPS, [nn.AvgPool1d(3)]),
    "layernorm": ((2, 3, 5), [OnChannels(5)]),
    "batchnorm": ((6, 3), [nn.BatchNorm1d(3)]),
    "residual": (
        (2, 3, 4, 2),
        [Residual(nn.Conv2d(2, 2, 3, padding=1), nn.BatchNorm2d(2), nn.Tanh())],
    ),
}


def wiggles(shape, seed: int) -> torch.Tensor:
    return (torch.arange(math.prod(shape)).square() * 0.37 + seed).sin().reshape(shape)


def ours(array: torch.Tensor) -> torch.Tensor:
    """A view of a parameter in Ravine's layout."""
    return array.permute(*range(2, array.ndim), 1, 0) if array.ndim > 2 else array


def flat(arrays) -> list[float]:
    return [float(f"{x:.12g}") for array in arrays for x in array.flatten().tolist()]


def record(shape: tuple[int, ...], layers: list[nn.Module]) -> dict:
    model, found = nn.Sequential(*layers), {}
    for seed, array in enumerate(model.parameters(), 1):
        ours(array.data).copy_(wiggles(ours(array).shape, seed))
    x = wiggles(shape, 0).requires_grad_()
    arrays = [x, *model.parameters()]

    def slopes(loss: torch.Tensor) -> list[torch.Tensor]:
        by_x, *rest = torch.autograd.grad(loss, arrays, create_graph=True)
        return [by_x, *map(ours, rest)]

    for mode in ("train", "predict"):
        y = model.train(mode == "train")(x.movedim(-1, 1)).movedim(1, -1)
        gradient = slopes((y + wiggles(y.shape, 9)).sin().sum())
        curvature = slopes(sum((g * wiggles(g.shape, 7)).sum() for g in gradient))
        # Only batch statistics make the two modes differ.
        if mode == "train" or list(model.buffers()):
            found[mode] = flat([y, *gradient, *curvature])
    found["statistics"] = flat(array for array in model.buffers() if array.ndim)
    return found


cases = {name: record(*case) for name, case in CASES.items()}
Path(__file__).with_name("torch.json").write_text(json.dumps(cases) + "\n")
