"""Whole-process time to 98% test accuracy on MNIST.

    python bench/mnist.py peer MNIST_FOLDER        # Ravine's defaults beside a PyTorch script
    python bench/mnist.py optimisers MNIST_FOLDER  # the table of docs/optimisers.md

Build first, with `cargo build --release -p ravine-cli`.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RAVINE = Path(__file__).resolve().parents[1] / "target/release/ravine"
MODEL = "dense(256) relu dense(128) relu"
GOAL = 0.98
MOST_EPOCHS = 12
# For each rule, a rate of the usual size for this network.
RATES = {
    "sgd": 0.5,
    "momentum": 0.1,
    "nesterov": 0.1,
    "adagrad": 0.05,
    "adadelta": 2.0,
    "rmsprop": 0.002,
    "adam": 0.003,
    "adamw": 0.003,
    "adamax": 0.01,
    "nadam": 0.003,
    "schedule-free": 0.005,
}


def timed(command: list[str]) -> tuple[str, float, float]:
    """A command's output, seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"{command} failed"
    return output, time.perf_counter() - start, usage.ru_maxrss / 1024


def ravine(folder: str, *flags: str) -> tuple[float, float, float]:
    """Test accuracy, seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(RAVINE), "train", folder, "--model", MODEL, "--json", *flags]
        output, seconds, peak = timed([*command, "--out", f"{scratch}/model.ravine"])
    return json.loads(output)["metrics"]["test"]["accuracy"], seconds, peak


def pytorch(folder: str, epochs: int) -> None:
    """The peer: tensors in memory, no DataLoader, fused AdamW, and Ravine's rate and schedule."""
    import torch
    from torch import nn

    def load(name: str, header: int) -> torch.Tensor:
        content = gzip.decompress(Path(folder, f"{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(content), dtype=torch.uint8, offset=header)

    x, test_x = (load(f"{s}-images-idx3", 16).view(-1, 784) / 255 for s in ("train", "t10k"))
    y, test_y = (load(f"{s}-labels-idx1", 8).long() for s in ("train", "t10k"))
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    layers = [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)]
    net = nn.Sequential(*layers)
    optimiser = torch.optim.AdamW(net.parameters(), lr=3e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, epochs * 469)
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(128):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        print((net(test_x).argmax(1) == test_y).float().mean().item())


def peer(folder: str) -> None:
    for name, flags in [("defaults", []), ("--epochs 10", ["--epochs", "10"])]:
        accuracy, seconds, peak = min(
            (ravine(folder, *flags) for _ in range(2)), key=lambda r: r[1]
        )
        print(f"ravine, {name}: {accuracy:.2%} in {seconds:.2f} s, {peak:.0f} MB")
    # The peer gets the fewest epochs that suffice, which its user could not know beforehand.
    for epochs in range(3, MOST_EPOCHS + 1):
        command = [sys.executable, __file__, "pytorch", folder, "--epochs", str(epochs)]
        output, seconds, peak = timed(command)
        print(f"pytorch, {epochs} epochs: {float(output):.2%} in {seconds:.2f} s, {peak:.0f} MB")
        if float(output) >= GOAL:
            break


def optimisers(folder: str) -> None:
    print("| `optimizer` | `lr` | Epochs | Seconds | Test accuracy |\n|---|---|---|---|---|")
    for name, rate in RATES.items():
        for epochs in range(2, MOST_EPOCHS + 1):
            flags = ["--optimizer", name, "--lr", str(rate), "--epochs", str(epochs)]
            accuracy, seconds, _ = ravine(folder, *flags, "--valid", "0")
            if accuracy >= GOAL:
                break
        print(f"| `{name}` | {rate} | {epochs} | {seconds:.1f} | {accuracy:.2%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["peer", "optimisers", "pytorch"])
    parser.add_argument("folder")
    parser.add_argument("--epochs", type=int, default=3, help="for the pytorch job")
    arguments = parser.parse_args()
    if arguments.job == "pytorch":
        pytorch(arguments.folder, arguments.epochs)
    else:
        {"peer": peer, "optimisers": optimisers}[arguments.job](arguments.folder)
