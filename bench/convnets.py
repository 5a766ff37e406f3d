"""The convolutional cases of nets.py, and their models in PyTorch and JAX."""

import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

CLASSES = 10
Layer = dict[str, Any]
RELU: Layer = {"relu": None}
NORM: Layer = {"batchnorm": None}
POOL: Layer = {"maxpool": 2}


def conv(channels: int, size: int, stride: int = 1, pad: int = 0) -> Layer:
    return {"conv": [channels, size, stride, pad]}


def stage(channels: int, stride: int) -> list[Layer]:
    same = conv(channels, 3, pad=1)
    block = {"residual": [same, NORM, RELU, same, NORM]}
    return [conv(channels, 3, stride, 1), NORM, RELU, block, RELU]


# The shape of a batch, and the layers before the output layer.
NAMED: dict[str, tuple[tuple[int, ...], list[Layer]]] = {
    "cnn": ((64, 28, 28, 1), [conv(32, 3), RELU, POOL, conv(64, 3), RELU, POOL]),
    "cnn-colour": (
        (64, 32, 32, 3),
        [layer for channels in (32, 64, 64) for layer in (conv(channels, 3, pad=1), RELU, POOL)],
    ),
    "cnn-5x5": ((128, 32, 32, 3), [conv(20, 5), RELU, POOL, conv(50, 5), RELU, POOL]),
    "cnn-strided": (
        (32, 64, 64, 3),
        [conv(24, 5, 2, 2), RELU, conv(48, 3, 2, 1), RELU, conv(96, 3, 2, 1), RELU],
    ),
    "cnn-residual": (
        (64, 32, 32, 3),
        [*stage(16, 1), *stage(32, 2), *stage(64, 2), {"avgpool": 8}],
    ),
}


class ConvCase:
    """A network, and random batches for it with their channels last."""

    dtype = "float32"

    def __init__(self, name: str, batches: int) -> None:
        shape, hidden = NAMED[name]
        self.layers = [*hidden, {"dense": CLASSES}]
        self.spelling = json.dumps({"batch": shape[0], "input": shape[1:], "layers": self.layers})
        random = np.random.default_rng(0)
        self.x = random.standard_normal((batches, *shape), dtype=np.float32)
        self.y = random.integers(0, CLASSES, self.x.shape[:2])
        self.products: list[int] = []
        self.sized, _ = self.with_inputs(self.layers, shape[1:])
        self.flops = shape[0] * (6 * sum(self.products) - 2 * self.products[0])

    def with_inputs(self, layers: list[Layer], shape: tuple[int, ...]) -> tuple[list[Any], Any]:
        """Each layer's kind, argument and input shape, and the shape that follows them."""
        sized = []
        for kind, argument in (item for layer in layers for item in layer.items()):
            given = shape
            if kind == "residual":
                argument, _ = self.with_inputs(argument, shape)
            elif kind == "conv":
                channels, size, stride, pad = argument
                shape = (*((side + 2 * pad - size) // stride + 1 for side in shape[:2]), channels)
                self.products.append(math.prod(shape) * size * size * given[2])
            elif kind == "dense":
                self.products.append(math.prod(shape) * argument)
            elif kind.endswith("pool"):
                shape = (shape[0] // argument, shape[1] // argument, shape[2])
            sized.append((kind, argument, given))
        return sized, shape

    def torch_model(self) -> Any:
        import torch
        from torch import nn

        class Residual(nn.Sequential):
            def forward(self, x: torch.Tensor) -> torch.Tensor:
                return x + super().forward(x)

        class Network(nn.Sequential):
            def forward(self, x: torch.Tensor) -> torch.Tensor:
                return super().forward(x.permute(0, 3, 1, 2))

        def modules(sized: list[Any]) -> list[nn.Module]:
            return [makers[kind](argument, shape) for kind, argument, shape in sized]

        makers: dict[str, Callable[[Any, Any], nn.Module]] = {
            "conv": lambda numbers, shape: nn.Conv2d(shape[2], *numbers),
            "dense": lambda n, shape: nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), n)),
            "relu": lambda *_: nn.ReLU(inplace=True),
            "maxpool": lambda size, _: nn.MaxPool2d(size),
            "avgpool": lambda size, _: nn.AvgPool2d(size),
            "batchnorm": lambda _, shape: nn.BatchNorm2d(shape[2]),
            "residual": lambda branch, _: Residual(*modules(branch)),
        }
        return Network(*modules(self.sized)).to(memory_format=torch.channels_last)

    def jax_model(self) -> tuple[Callable[..., Any], Any]:
        """Its batch norm keeps no running statistics, which spares JAX a little work."""
        import jax.numpy as jnp
        from jax import lax, nn

        random = np.random.default_rng(1)

        def affine(*shape: int) -> Any:
            weights = random.standard_normal(shape) / math.prod(shape[:-1]) ** 0.5
            return jnp.asarray(weights, jnp.float32), jnp.zeros(shape[-1])

        def arrays(kind: str, argument: Any, shape: Any) -> Any:
            match kind:
                case "conv":
                    return affine(argument[1], argument[1], shape[2], argument[0])
                case "dense":
                    return affine(math.prod(shape), argument)
                case "batchnorm":
                    return jnp.ones(shape[2]), jnp.zeros(shape[2])
                case "residual":
                    return [arrays(*layer) for layer in argument]
            return ()

        def forward(parameters: Any, x: Any, sized: Any = self.sized) -> Any:
            for (kind, argument, _), own in zip(sized, parameters, strict=True):
                window = (1, argument, argument, 1)
                match kind:
                    case "conv":
                        strides, pads = [argument[2]] * 2, [(argument[3],) * 2] * 2
                        order = ("NHWC", "HWIO", "NHWC")
                        x = lax.conv_general_dilated(x, own[0], strides, pads, None, None, order)
                        x += own[1]
                    case "dense":
                        x = x.reshape(len(x), -1) @ own[0] + own[1]
                    case "relu":
                        x = nn.relu(x)
                    case "maxpool":
                        x = lax.reduce_window(x, -jnp.inf, lax.max, window, window, "VALID")
                    case "avgpool":
                        x = (
                            lax.reduce_window(x, 0.0, lax.add, window, window, "VALID")
                            / argument**2
                        )
                    case "batchnorm":
                        x = nn.standardize(x, (0, 1, 2)) * own[0] + own[1]
                    case "residual":
                        x += forward(own, x, argument)
            return x

        return forward, [arrays(*layer) for layer in self.sized]
