"""The backward signal and the dead units of a module's layers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ravine.torch._objective import Batch

# The steepest slope of each activation that saturates, and 0 for the others.
ACTIVATIONS: dict[type[nn.Module], float] = {nn.Tanh: 1.0, nn.Sigmoid: 0.25} | dict.fromkeys(
    [nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.GELU, nn.SiLU, nn.ELU, nn.SELU], 0.0
)
# A saturating unit is flat where its slope is below this share of the steepest.
_FLAT = 0.05


class Call(NamedTuple):
    name: str
    layer: nn.Module
    x: Any
    y: Tensor


def calls(module: nn.Module, inputs: Any) -> tuple[list[Call], Any]:
    """The innermost layers in the order of their running, and the outputs. Pass a copy."""
    found: list[Call] = []
    names = {layer: name for name, layer in module.named_modules() if not any(layer.children())}

    def note(layer: nn.Module, arguments: tuple[Any, ...], result: Any) -> None:
        y = result[0] if isinstance(result, tuple) else result
        if isinstance(y, Tensor) and y.requires_grad and y.dim() > 0 and arguments:
            found.append(Call(names[layer], layer, arguments[0], y))

    for layer in names:
        layer.register_forward_hook(note)
        if getattr(layer, "inplace", False):
            vars(layer)["inplace"] = False
    if isinstance(inputs, Tensor) and inputs.is_floating_point():
        inputs = inputs.detach().requires_grad_().clone()
    return found, module.eval()(inputs)


def measure(
    module: nn.Module, loss_fn: Callable[[Any, Tensor], Tensor], batch: Batch
) -> list[dict[str, Any]]:
    """Each layer's record, as the inquiry reads it. Pass a copy."""
    found, outputs = calls(module, batch[0])
    loss = loss_fn(outputs, batch[1]) * len(batch[1])

    def slope(of: Tensor, by: Tensor) -> Tensor:
        return torch.autograd.grad(of, by, retain_graph=True, materialize_grads=True)[0].double()

    def size(signal: Tensor) -> float:
        norm = signal.norm() / len(batch[1]) ** 0.5
        return float(norm.nan_to_num(torch.finfo(torch.float32).max).clamp(max=1e38))

    records = []
    for name, layer, x, y in found:
        record: dict[str, Any] = {
            "name": f"{name} {type(layer).__name__}".strip(),
            "has_weights": any(weight.dim() > 1 for weight in layer.parameters()),
            "signal": size(slope(loss, y)),
        }
        is_traced = isinstance(x, Tensor) and x.requires_grad
        if is_traced and isinstance(layer, nn.RNNBase) and x.dim() == 3:
            # The states are hidden, but each step's input gets its signal through that step's.
            record["by_step"] = [size(s) for s in slope(loss, x).unbind(int(layer.batch_first))]
        # An activation at the very end is meant to saturate.
        if is_traced and type(layer) in ACTIVATIONS and y.dim() > 1 and y is not outputs:
            record["units"] = _units(slope(y.sum(), x), ACTIVATIONS[type(layer)])
        records.append(record)
    return records


def _units(slopes: Tensor, steepest: float) -> dict[str, Any]:
    by_unit = slopes.movedim(1 if slopes.dim() > 3 else -1, 0).flatten(1)
    shares = (by_unit.abs() < max(_FLAT * steepest, 1e-6)).double().mean(1)
    dead = int((shares >= (0.75 if steepest else 1.0)).sum())
    return {"count": len(shares), "dead": dead, "saturates": steepest > 0}
