"""Time Hessian products and the top eigenvalue of dense networks, in Ravine and its peers.

    python bench/curvature.py                          the named cases and two awkward ones
    python bench/curvature.py mlp:32:16,64,3 --train 0     one case, at its first weights

Every library gets the same weights and rows, in a process of its own, and reuses its forward pass.
JAX's time is the best of three ways to write the product. Power iteration is told the true
eigenvalue and stops as soon as it is within 1e-3; Ravine must find out by itself.
"""

import argparse
import json
import subprocess
import time
from functools import partial
from itertools import pairwise

import numpy as np
from harness import apart, built
from nets import NAMED, Case, seconds

CASES = ["mlp:512:784,256,128,10", "mlp-tiny", "mlp:200:37,301,97,5", "mlp:1500:54,129,65,7"]


def torch_loss(layers, x, y):
    import torch

    for w, b in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        x = torch.addmm(b, x, w).relu()
    return torch.nn.functional.cross_entropy(torch.addmm(layers[-1], x, layers[-2]), y)


def network(name, steps):
    """Weights after some Adam steps on rows that a linear rule labels, and a batch of such rows."""
    import torch

    case, random = Case(name), np.random.default_rng(1)
    labels = (case.x @ random.standard_normal((case.widths[0], case.widths[-1]))).argmax(-1)
    shapes = [shape for a, b in pairwise(case.widths) for shape in ((a, b), (b,))]
    layers = [random.standard_normal(s) * (len(s) - 1) / s[0] ** 0.5 for s in shapes]
    layers = [torch.tensor(layer, dtype=torch.float32, requires_grad=True) for layer in layers]
    adam = torch.optim.Adam(layers)
    for step in range(steps):
        adam.zero_grad()
        batch = (torch.from_numpy(part[step % len(part)]) for part in (case.x, labels))
        torch_loss(layers, *batch).backward()
        adam.step()
    return case.widths, [layer.detach().numpy() for layer in layers], case.x[0], labels[0]


def ravine_times(widths, layers, x, y):
    weights = np.concatenate([layer.ravel() for layer in layers]).tolist()
    case = {"widths": widths, "weights": weights, "x": x.ravel().tolist(), "labels": y.tolist()}
    return json.loads(subprocess.check_output(built("curvature"), input=json.dumps(case).encode()))


def jax_product(_, layers, x, y):
    import jax
    import optax

    def loss(layers, x, y):
        for w, b in zip(layers[:-2:2], layers[1:-2:2], strict=True):
            x = jax.nn.relu(x @ w + b)
        logits = x @ layers[-2] + layers[-1]
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()

    def afresh(layers, x, y, v):
        return jax.jvp(lambda layers: jax.grad(loss)(layers, x, y), [layers], [v])[1]

    layers, x, y = jax.device_put((layers, x, y))
    linear = jax.linearize(lambda layers: jax.grad(loss)(layers, x, y), layers)[1]
    ways = [
        jax.jit(linear),
        partial(jax.jit(lambda f, v: f(v)), linear),
        partial(jax.jit(afresh), layers, x, y),
    ]
    return min(seconds(lambda way=way: jax.block_until_ready(way(layers))) for way in ways)


def torch_times(_, layers, x, y):
    """The time of a product, the top eigenvalue, and power iteration's time and products."""
    import torch
    from scipy.sparse.linalg import LinearOperator, eigsh

    torch.set_flush_denormal(True)
    layers = [torch.tensor(layer, requires_grad=True) for layer in layers]
    sizes = [layer.numel() for layer in layers]

    def linearise():
        loss = torch_loss(layers, torch.from_numpy(x), torch.from_numpy(y))
        gradient = torch.autograd.grad(loss, layers, create_graph=True)
        return lambda v: torch.autograd.grad(gradient, layers, v, retain_graph=True)

    def flat(product, v):
        parts = [part.view_as(layer) for part, layer in zip(v.split(sizes), layers, strict=True)]
        return torch.cat([part.ravel() for part in product(parts)])

    product, size = linearise(), sum(sizes)
    matvec = lambda v: flat(product, torch.tensor(v, dtype=torch.float32)).numpy()  # noqa: E731
    top = eigsh(LinearOperator((size, size), matvec, dtype=float), 1, which="LA", tol=1e-5)[0][0]

    def power_iteration(seed):
        start, product = time.perf_counter(), linearise()
        v = torch.randn(size, generator=torch.Generator().manual_seed(seed))
        for count in range(1, 2001):
            v /= v.norm()
            v, last = flat(product, v), v
            if abs(v @ last / top - 1) < 1e-3:
                return time.perf_counter() - start, count
        return np.nan, np.nan

    power = np.median([power_iteration(seed) for seed in range(5)], axis=0)
    return seconds(lambda: product(layers)), top, *power


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", help=f"{', '.join(NAMED)} or mlp:ROWS:WIDTH,WIDTH,...")
    parser.add_argument("--train", type=int, default=50, help="Adam steps before measuring")
    args = parser.parse_args()

    product, top = "Product, us | JAX | PyTorch | Ratio", "Top eigenvalue, ms | PyTorch | Ratio"
    print(f"| Case | {product} | {top} | With its vector |\n|---|" + "--:|" * 8)
    for name in args.cases or CASES:
        case = apart(network, name, args.train)
        own, jax = ravine_times(*case), apart(jax_product, *case)
        torch, top, power, iterations = apart(torch_times, *case)
        np.testing.assert_allclose(own["values"], top, rtol=1e-3)
        cells = [f"{product * 1e6:,.1f}" for product in (own["product"], jax, torch)]
        cells += [f"{min(jax, torch) / own['product']:.2f}x"]
        cells += [f"{own['top'] * 1e3:.1f} ({np.median(own['products']):.0f} products)"]
        cells += [f"{power * 1e3:.1f} ({iterations:.0f})", f"{power / own['top']:.1f}x"]
        cells += [f"{own['pair'] * 1e3:.1f}"]
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
