"""Time one training step (forward, backward, Adam) of recurrent networks in Ravine and its peers.

    python bench/sequences.py                       the four cells and three awkward cases
    python bench/sequences.py lstm:32:200:1:128     CELL:BATCH:STEPS:CHANNELS:UNITS

A network is one recurrent layer, and a dense layer of 10 on its last state. `minimal` is a cell
that no library has: each runs it from a user's code. Each peer has a process of its own, and its
fast settings: fused Adam and flushed subnormals in PyTorch, and donated buffers in JAX, whose
input products are tried both inside the loop and before it.
"""

import argparse
import subprocess

import numpy as np
from harness import apart, built
from nets import seconds

CASES = [f"{cell}:32:200:1:128" for cell in ("rnn", "lstm", "gru", "minimal")]
CASES += ["lstm:50:77:43:101", "gru:128:60:3:48", "rnn:7:500:9:211"]
GATES = {"rnn": 1, "minimal": 2, "gru": 3, "lstm": 4}


def batch_of(case: str) -> tuple[str, int, np.ndarray, np.ndarray]:
    cell, *sizes = case.split(":")
    *shape, units = map(int, sizes)
    random = np.random.default_rng(0)
    return cell, units, random.standard_normal(shape, np.float32), random.integers(0, 10, shape[0])


def ravine_step(case: str) -> float:
    return float(subprocess.check_output([built("sequences"), "step", case]))


def torch_step(case: str) -> float:
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    cell, units, x, y = batch_of(case)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    if cell == "minimal":
        layer = nn.ModuleList(nn.Linear(n, units) for n in (units, units))
        layer.append(nn.Linear(x.shape[2], 2 * units))
    else:
        layer = getattr(nn, cell.upper())(x.shape[2], units, batch_first=True)
    output = nn.Linear(units, 10)
    adam = torch.optim.Adam([*layer.parameters(), *output.parameters()], 1e-4, fused=True)

    def last_state():
        if cell != "minimal":
            return layer(x)[0][:, -1]
        h = torch.zeros(len(x), units)
        for inputs in layer[2](x).unbind(1):
            for_gate, for_new = inputs.chunk(2, 1)
            gate = torch.sigmoid(for_gate + layer[0](h))
            h = h.lerp(torch.tanh(for_new + layer[1](gate * h)), gate)
        return h

    def step() -> None:
        adam.zero_grad()
        nn.functional.cross_entropy(output(last_state()), y).backward()
        adam.step()

    return seconds(step)


def jax_step(case: str) -> float:
    import jax
    import jax.numpy as jnp
    import optax
    from jax.nn import sigmoid

    cell, units, x, y = batch_of(case)
    x, y, gates = jnp.asarray(x), jnp.asarray(y), GATES[cell]
    random = np.random.default_rng(1)

    def matrix(rows: int, columns: int):
        return jnp.asarray(random.standard_normal((rows, columns)) / np.sqrt(rows), jnp.float32)

    def advance(w, state, u):
        h = state[0]
        if cell == "rnn":
            return (jnp.tanh(u + h @ w[0]),)
        if cell == "lstm":
            i, f, g, o = jnp.split(u + h @ w[0], 4, 1)
            c = sigmoid(f) * state[1] + sigmoid(i) * jnp.tanh(g)
            return sigmoid(o) * jnp.tanh(c), c
        u = jnp.split(u, gates, 1)
        if cell == "gru":
            r, z, n = jnp.split(h @ w[0], 3, 1)
            new = jnp.tanh(u[2] + sigmoid(u[0] + r) * n)
            return (new + sigmoid(u[1] + z) * (h - new),)
        gate = sigmoid(u[0] + h @ w[0])
        return (h + gate * (jnp.tanh(u[1] + (gate * h) @ w[1]) - h),)

    def timed(hoisted: bool) -> float:
        widths = [units, units] if cell == "minimal" else [gates * units]
        weights = {
            "input": matrix(x.shape[2], gates * units),
            "bias": jnp.zeros(gates * units),
            "recurrent": [matrix(units, width) for width in widths],
            "output": matrix(units, 10),
        }
        adam = optax.adam(1e-4)
        state = weights, adam.init(weights)

        def loss(w, x, y):
            def project(x):
                return (x * w["input"] if x.shape[-1] == 1 else x @ w["input"]) + w["bias"]

            def body(state, item):
                return advance(w["recurrent"], state, item if hoisted else project(item)), None

            start = (jnp.zeros((len(x), units)),) * (2 if cell == "lstm" else 1)
            items = x.transpose(1, 0, 2)
            last = jax.lax.scan(body, start, project(items) if hoisted else items)[0][0]
            return optax.softmax_cross_entropy_with_integer_labels(last @ w["output"], y).mean()

        def update(state, x, y):
            updates, moments = adam.update(jax.grad(loss)(state[0], x, y), state[1])
            return optax.apply_updates(state[0], updates), moments

        compiled = jax.jit(update, donate_argnums=0)

        def step() -> None:
            nonlocal state
            state = jax.block_until_ready(compiled(state, x, y))

        return seconds(step)

    return min(timed(hoisted=False), timed(hoisted=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=CASES)
    cases = parser.parse_args().cases
    columns = [
        [apart(peer, case) for case in cases] for peer in (ravine_step, jax_step, torch_step)
    ]
    print("| Milliseconds a step | Ravine | JAX | PyTorch | Ratio |\n|---|--:|--:|--:|--:|")
    for case, own, *others in zip(cases, *columns, strict=True):
        times = " | ".join(f"{step * 1e3:.1f}" for step in (own, *others))
        print(f"| {case} | {times} | {min(others) / own:.2f}x |")


if __name__ == "__main__":
    main()
