"""Records PyTorch's recurrent layers on rows of unequal length, so that tests need no PyTorch.

Usage: python record.py     rewrites torch.json beside this file.
"""

import json
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils import rnn

torch.set_default_dtype(torch.float64)
CHANNELS, UNITS, LENGTHS = 2, 3, [4, 1, 3]


def in_our_layout(module: nn.Module, of) -> dict[str, list[float]]:
    arrays = {}
    for layer in range(2):
        parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        weight, recurrent, bias, second = (of(getattr(module, f"{p}_l{layer}")) for p in parts)
        arrays |= {f"{layer}.input": weight.T, f"{layer}.recurrent": recurrent.T}
        arrays[f"{layer}.bias"] = bias
        if isinstance(module, nn.GRU):
            arrays[f"{layer}.reset_bias"] = second[2 * UNITS :]
    return {name: array.flatten().tolist() for name, array in arrays.items()}


def record(kind: type[nn.RNNBase], x: torch.Tensor) -> dict:
    module = kind(CHANNELS, UNITS, 2)
    for name, array in module.named_parameters():
        array.data = (2 * array.data).round(decimals=2)
        if name.startswith("bias_hh"):
            array.data[: 2 * UNITS if kind is nn.GRU else None] = 0
    packed = rnn.pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False)
    every = rnn.pad_packed_sequence(module(packed)[0], batch_first=True)[0]
    last = every[range(len(LENGTHS)), [length - 1 for length in LENGTHS]]
    (last.sin().sum() + every.square().sum()).backward()
    return {
        "weights": in_our_layout(module, lambda array: array.data),
        "gradients": in_our_layout(module, lambda array: array.grad),
        "last": last.flatten().tolist(),
        "every": every.flatten().tolist(),
    }


torch.manual_seed(0)
present = (torch.arange(max(LENGTHS)) < torch.tensor(LENGTHS)[:, None])[..., None]
x = torch.randn(len(LENGTHS), max(LENGTHS), CHANNELS).round(decimals=2) * present
cases = {kind.__name__.lower(): record(kind, x) for kind in (nn.RNN, nn.GRU, nn.LSTM)}
cases["x"] = torch.cat([x, present], 2).flatten().tolist()
Path(__file__).with_name("torch.json").write_text(json.dumps(cases) + "\n")
