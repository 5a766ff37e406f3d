"""A PyTorch module, its loss and some batches as a `ravine.Objective`.

>>> import torch, ravine.torch
>>> module, batch = torch.nn.Linear(3, 1), (torch.randn(64, 3), torch.randn(64, 1))
>>> objective = ravine.torch.Objective(module, torch.nn.MSELoss(), [batch])
>>> objective.curvature().smallest > 0
True
>>> objective.assign(objective.minimize(objective.x, optimizer="newton").x)
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from ravine import _objective
from ravine._curvature import Curvature, curvature
from ravine._types import Data, Floats

Batch: TypeAlias = tuple[Any, Tensor]
Linear: TypeAlias = Callable[[Tensor], Tensor]

# The graphs of this many rows are kept between products. The rest are rebuilt, which bounds memory.
_KEPT_ROWS = 4096
# How many groups of rows an error bar is drawn from, and the fewest rows in one.
_GROUPS, _GROUP_ROWS = 32, 8


class Objective(_objective.Objective):
    """The mean of `loss_fn(module(x), y)` over `(x, y)` batches, by the trainable parameters.

    `loss_fn` must give a batch's mean. The batches are read once, so pass a sample of large data.
    The module runs in its current mode, with the same dropout masks on every call. Only `assign`
    changes its weights, and nothing changes its buffers, its gradients or PyTorch's random state.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        loss_fn: Callable[[Any, Tensor], Tensor],
        batches: Iterable[Batch],
    ) -> None:
        self._module, self._loss_fn = module, loss_fn
        self._weights = {name: w for name, w in module.named_parameters() if w.requires_grad}
        self._batches = [(x, y) for x, y in batches]
        if not self._weights or not self._batches:
            raise ValueError("it needs a module with trainable parameters, and at least one batch")
        kinds = {(weight.dtype, weight.device) for weight in self._weights.values()}
        self._dtype, self._device = kinds.pop()
        if kinds or self._dtype not in (torch.float32, torch.float64):
            raise ValueError("the parameters must be on one device, all float32 or all float64")
        self.dtype = np.float32 if self._dtype == torch.float32 else np.float64
        self._sizes = [weight.numel() for weight in self._weights.values()]
        self._rows = sum(len(y) for _, y in self._batches)

    @property
    def x(self) -> Floats:
        """A copy of the module's trainable parameters, one after another."""
        return _to_numpy(torch.cat([weight.reshape(-1) for weight in self._weights.values()]))

    def assign(self, x: Data) -> None:
        """Overwrite the module's trainable parameters."""
        with torch.no_grad():
            for name, values in self._named(self._to_torch(x)).items():
                self._weights[name].copy_(values)

    def curvature(self, **options: Any) -> Curvature:
        """`ravine.curvature` at the module's current weights."""
        return curvature(self, self.x, **options)

    def evaluate(self, x: Floats) -> tuple[float, Floats]:
        point, value, gradient = self._to_torch(x).requires_grad_(), 0.0, np.zeros(len(x))
        for number, (inputs, targets) in enumerate(self._batches):
            with self._frozen(number):
                loss = self._loss_fn(self._outputs(point, inputs), targets)
                gradient += len(targets) * _to_numpy(_pull(loss, point))
            value += len(targets) * loss.item()
        return value / self._rows, gradient / self._rows

    def hessian(self, x: Floats) -> _objective.Product:
        def linearise(point: Tensor, inputs: Any, targets: Tensor) -> Linear:
            loss = self._loss_fn(self._outputs(point, inputs), targets)
            gradient = _pull(loss, point, again=True)
            return lambda v: _pull(gradient, point, v)

        return _Matrix(self, x, linearise)

    def gauss_newton(self, x: Floats) -> _objective.Product:
        def linearise(point: Tensor, inputs: Any, targets: Tensor) -> Linear:
            outputs = self._outputs(point, inputs)
            free = outputs.detach().requires_grad_()
            slope = _pull(self._loss_fn(free, targets), free, again=True)
            # J'u is linear in u, so pulling v back through it gives Jv.
            u = torch.zeros_like(outputs, requires_grad=True)
            pulled = _pull(outputs, point, u, again=True)
            return lambda v: _pull(outputs, point, _pull(slope, free, _pull(pulled, u, v)))

        return _Matrix(self, x, linearise)

    def _to_torch(self, x: Data) -> Tensor:
        if np.shape(x) != (sum(self._sizes),):
            raise ValueError(f"expected {sum(self._sizes)} numbers, but found shape {np.shape(x)}")
        return torch.tensor(np.asarray(x), dtype=self._dtype, device=self._device)

    def _named(self, flat: Tensor) -> dict[str, Tensor]:
        parts = zip(self._weights.items(), torch.split(flat, self._sizes), strict=True)
        return {name: part.view(weight.shape) for (name, weight), part in parts}

    def _outputs(self, point: Tensor, inputs: Any) -> Any:
        buffers = {name: buffer.clone() for name, buffer in self._module.named_buffers()}
        return torch.func.functional_call(self._module, self._named(point) | buffers, (inputs,))

    @contextmanager
    def _frozen(self, batch: int) -> Iterator[None]:
        """Fix a batch's noise, and avoid the fused attention that has no second derivative."""
        gpus = range(torch.cuda.device_count() if self._device.type == "cuda" else 0)
        with torch.random.fork_rng(gpus), torch.enable_grad(), sdpa_kernel(SDPBackend.MATH):
            torch.default_generator.manual_seed(batch)
            if gpus:
                torch.cuda.manual_seed_all(batch)
            yield


class _Matrix:
    """The mean of one matrix for each batch."""

    def __init__(
        self, objective: Objective, x: Floats, linearise: Callable[[Tensor, Any, Tensor], Linear]
    ) -> None:
        self._objective, self._linearise = objective, linearise
        self._point = objective._to_torch(x).requires_grad_()
        rows = np.cumsum([len(targets) for _, targets in objective._batches])
        kept = objective._batches[: max(1, int(np.count_nonzero(rows <= _KEPT_ROWS)))]
        self._kept = [self._of(number, batch) for number, batch in enumerate(kept)]

    def __call__(self, v: Floats) -> Floats:
        direction = self._objective._to_torch(v)
        total = torch.zeros_like(direction)
        for number, batch in enumerate(self._objective._batches):
            times = self._kept[number] if number < len(self._kept) else self._of(number, batch)
            total.add_(times(direction), alpha=len(batch[1]) / self._objective._rows)
        return _to_numpy(total)

    def terms(self, v: Floats) -> list[tuple[int, float]]:
        """The rows of each of several groups, and the curvature along `v` on them."""
        direction, groups = self._objective._to_torch(v), list[Batch]()
        for inputs, targets in self._objective._batches:
            parts = min(_GROUPS // len(self._objective._batches), len(targets) // _GROUP_ROWS)
            if parts > 1 and isinstance(inputs, Tensor) and len(inputs) == len(targets):
                groups += zip(inputs.tensor_split(parts), targets.tensor_split(parts), strict=True)
            else:
                groups.append((inputs, targets))
        along = (
            self._of(number, group)(direction) @ direction for number, group in enumerate(groups)
        )
        return [(len(y), each.item()) for (_, y), each in zip(groups, along, strict=True)]

    def _of(self, number: int, batch: Batch) -> Linear:
        with self._objective._frozen(number):
            return self._linearise(self._point, *batch)


def _pull(y: Tensor, x: Tensor, u: Tensor | None = None, again: bool = False) -> Tensor:
    """u'J, with J the Jacobian of y by x. It can be differentiated `again` only on request."""
    if not y.requires_grad:
        return torch.zeros_like(x)
    keep = {"retain_graph": True, "create_graph": again, "materialize_grads": True}
    return torch.autograd.grad(y, x, u, **keep)[0]


def _to_numpy(tensor: Tensor) -> Floats:
    return np.array(tensor.numpy(force=True), dtype=np.float64)
