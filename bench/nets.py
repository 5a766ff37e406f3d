"""Time one training step (forward, backward, Adam) of networks in Ravine and its peers.

    python bench/nets.py                      the named dense cases and eight awkward ones
    python bench/nets.py cnn cnn-residual     some of the cases in convnets.py
    python bench/nets.py mlp:32:16,64,3       one case; mlp64:... is in double precision

Each peer runs in a process of its own, with its fast settings: fused Adam and flushed subnormals
in PyTorch, donated buffers in JAX. `jax-scan` takes 16 steps in one compiled call. `sklearn` and
`ravine` go through `MLPClassifier.fit`. Only `ravine-rust` and those two gather their batches.
"""

import argparse
import json
import subprocess
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from typing import Any

import convnets
import numpy as np
from harness import apart, built

NAMED = {
    "mlp-tiny": "mlp:32:16,64,64,3",
    "mlp-table": "mlp:256:54,256,256,7",
    "mlp-image": "mlp:64:784,256,128,10",
    "mlp-wide": "mlp:512:1024,1024,1024,10",
    "mlp-double": "mlp64:200:64,100,10",
}
BATCHES = 16


class Case:
    """A network, and random batches for it."""

    def __init__(self, name: str) -> None:
        kind, batch, widths = NAMED.get(name, name).split(":")
        self.dtype = {"mlp": "float32", "mlp64": "float64"}[kind]
        self.widths = [int(width) for width in widths.split(",")]
        products = [a * b for a, b in pairwise(self.widths)]
        self.flops = int(batch) * (6 * sum(products) - 2 * products[0])
        random = np.random.default_rng(0)
        self.x = random.standard_normal((BATCHES, int(batch), self.widths[0])).astype(self.dtype)
        self.y = random.integers(0, self.widths[-1], self.x.shape[:2])
        layers = [layer for width in self.widths[1:] for layer in ({"dense": width}, "relu")]
        sizes = {"batch": int(batch), "input": self.widths[:1], "layers": layers[:-1]}
        self.spelling = json.dumps({**sizes, "double": kind == "mlp64"})

    def torch_model(self) -> Any:
        import torch
        from torch import nn

        layers = [m for a, b in pairwise(self.widths) for m in (nn.Linear(a, b), nn.ReLU())]
        return nn.Sequential(*layers[:-1]).to(getattr(torch, self.dtype))

    def jax_model(self) -> tuple[Callable[..., Any], Any]:
        import jax
        import jax.numpy as jnp

        def forward(layers: Any, x: jax.Array) -> Any:
            for w, b in layers[:-1]:
                x = jax.nn.relu(x @ w + b)
            return x @ layers[-1][0] + layers[-1][1]

        draw, dtype = np.random.default_rng(1).standard_normal, self.dtype
        pairs = pairwise(self.widths)
        return forward, [
            (jnp.asarray(draw((a, b)) / a**0.5, dtype), jnp.zeros(b, dtype)) for a, b in pairs
        ]


AnyCase = Case | convnets.ConvCase


def case_of(name: str) -> AnyCase:
    return convnets.ConvCase(name, BATCHES) if name in convnets.NAMED else Case(name)


def awkward_cases(count: int, seed: int) -> list[str]:
    """Networks of odd widths, with batches spread from 1 to 500 on a logarithmic scale."""
    random = np.random.default_rng(seed)

    def odd(low: int, high: int) -> str:
        return str(int(np.exp(random.uniform(np.log(low), np.log(high)))) | 1)

    def widths() -> str:
        hidden = [odd(20, 600) for _ in range(random.integers(1, 4))]
        return ",".join([odd(5, 800), *hidden, odd(2, 30)])

    return [f"mlp:{round(batch)}:{widths()}" for batch in np.geomspace(1, 500, count)]


def seconds(work: Callable[[], object]) -> float:
    """The median of five timings, after a warm-up."""
    work()
    start = time.perf_counter()
    work()
    repeats = max(1, int(0.25 / (time.perf_counter() - start)))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        times.append((time.perf_counter() - start) / repeats)
    return float(np.median(times))


def torch_step(case: AnyCase, compiled: bool) -> float:
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    model = case.torch_model()
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    batches = list(zip(torch.from_numpy(case.x), torch.from_numpy(case.y), strict=True))

    def eager(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(model(x), y)

    loss = torch.compile(eager) if compiled else eager

    def steps() -> None:
        for batch in batches:
            optimiser.zero_grad()
            loss(*batch).backward()
            optimiser.step()

    return seconds(steps) / BATCHES


def jax_step(case: AnyCase, scanned: bool) -> float:
    import jax
    import optax

    jax.config.update("jax_enable_x64", case.dtype == "float64")
    forward, parameters = case.jax_model()
    adam = optax.adam(1e-4)
    state = parameters, adam.init(parameters)

    def loss(layers: Any, x: jax.Array, y: jax.Array) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(forward(layers, x), y).mean()

    def step(state: Any, batch: Any) -> Any:
        updates, moments = adam.update(jax.grad(loss)(state[0], *batch), state[1])
        return optax.apply_updates(state[0], updates), moments

    def scan(state: Any, batches: Any) -> Any:
        return jax.lax.scan(lambda *a: (step(*a), None), state, batches)[0]

    run = jax.jit(scan if scanned else step, donate_argnums=0)
    batches = [(case.x, case.y)] if scanned else list(zip(case.x, case.y, strict=True))
    inputs = jax.device_put(batches)

    def steps() -> None:
        nonlocal state
        for batch in inputs:
            state = run(state, batch)
        jax.block_until_ready(state)

    return seconds(steps) / BATCHES


def estimator_step(case: AnyCase, module: str) -> float:
    if not isinstance(case, Case):
        raise ValueError("an MLPClassifier has only dense layers")
    epochs = int(np.clip(4e9 / (case.flops * BATCHES), 1, 100))
    x, y = case.x.reshape(-1, case.widths[0]), case.y.ravel()
    # Like the other peers' steps: at their rate, with no penalty, and not counting the setting up.
    same = {"alpha": 0, "learning_rate_init": 1e-4, "batch_size": case.x.shape[1]}
    model = import_module(module).MLPClassifier(case.widths[1:-1], n_iter_no_change=np.inf, **same)

    def fit(epochs: int) -> float:
        return seconds(lambda: model.set_params(max_iter=epochs).fit(x, y))

    return (fit(1 + epochs) - fit(1)) / (BATCHES * epochs)


def rust_step(case: AnyCase) -> float:
    line = subprocess.check_output([built("nets"), "steps", case.spelling])
    return float(json.loads(line)["step_us"]) / 1e6


PEERS: dict[str, Callable[[AnyCase], float]] = {
    "ravine-rust": rust_step,
    "torch": lambda case: torch_step(case, compiled=False),
    "torch-compile": lambda case: torch_step(case, compiled=True),
    "jax": lambda case: jax_step(case, scanned=False),
    "jax-scan": lambda case: jax_step(case, scanned=True),
    "sklearn": lambda case: estimator_step(case, "sklearn.neural_network"),
    "ravine": lambda case: estimator_step(case, "ravine.sklearn"),
}


def measure(peer: str, name: str) -> float:
    warnings.filterwarnings("ignore")
    return PEERS[peer](case_of(name))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", help="names, or mlp:BATCH:WIDTH,WIDTH,...")
    parser.add_argument("--seed", type=int, default=0, help="draws the awkward cases")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=PEERS,
        default=list(PEERS)[:5],
        help="the first is compared with the fastest of the rest",
    )
    args = parser.parse_args()
    if len(args.peers) < 2:
        parser.error("--peers needs at least two")

    print("| Microseconds a step |", " | ".join(args.peers), "| Ratio | GFLOP/s |")
    print("|---|" + "--:|" * (len(args.peers) + 2))
    for name in args.cases or [*NAMED, *awkward_cases(8, args.seed)]:
        own, *others = (apart(measure, peer, name) for peer in args.peers)
        times = " | ".join(f"{step * 1e6:,.1f}" for step in (own, *others))
        rate = case_of(name).flops / own / 1e9
        print(f"| {name} | {times} | {min(others) / own:.2f}x | {rate:.0f} |", flush=True)


if __name__ == "__main__":
    main()
