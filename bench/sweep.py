"""Time a model's whole life through Rust, Python and the command, beside a peer.

    python bench/sweep.py                        every kind of model, at three sizes
    python bench/sweep.py dense --rows 5000000   one kind, at your own sizes

Both sides train the same model for one epoch, or an SVM to the same tolerance, on random rows that
a rule labels. Ravine's training also fits the scaling and scores the model. Its diagnosis is off,
as one epoch can look stuck and set off replays. The command's times are those of whole processes.
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from curvature import apart

JOBS = ["read", "train", "predict", "one row", "save", "load", "report"]
BATCH = 128
NETWORK = {"optimizer": "adam", "batch_size": BATCH, "epochs": 1}
CONVOLUTIONS = "conv(16, 3) relu maxpool(2) conv(32, 3) relu maxpool(2)"
# The shape of a row, the counts of rows, and Ravine's settings.
KINDS = {
    "dense": ((20,), [100, 10_000, 1_000_000], {"model": "dense(128) relu dense(128) relu"}),
    "svm": ((20,), [100, 3_000, 30_000], {"model": "svm(c=1, gamma=0.05)"}),
    "cnn": ((28, 28), [100, 3_000, 30_000], {"model": CONVOLUTIONS}),
    "gru": ((50, 4), [100, 3_000, 30_000], {"model": "gru(64)"}),
}


class Case:
    def __init__(self, kind, rows, dtype, folder):
        self.kind, self.rows, self.dtype, self.saved = kind, rows, dtype, folder / "model.ravine"
        self.shape, _, model = KINDS[kind]
        self.settings = (
            model
            | {"valid": 0, "diagnose": "none"}
            | ({} if kind == "svm" else NETWORK | {"dtype": dtype})
        )
        self.is_table = len(self.shape) == 1
        suffix = ".csv" if self.is_table else ".npz"
        self.path, self.one_row = (folder / (name + suffix) for name in ("data", "row"))
        self.from_file = self.settings | ({"target": "y"} if self.is_table else {})

    def arrays(self):
        random = np.random.default_rng(0)
        x = random.standard_normal((self.rows, *self.shape), dtype=f"float{self.dtype[1:]}")
        flat = x.reshape(self.rows, -1)
        y = (flat[:, -1] + flat[:, -2] * flat[:, -3] > 0).astype(int)
        return (x * 40 + 128).clip(0, 255).astype(np.uint8) if self.kind == "cnn" else x, y

    def write(self):
        x, y = self.arrays()
        for path, rows in ((self.path, slice(None)), (self.one_row, slice(1))):
            if self.is_table:
                names = ",".join([*(f"x{column}" for column in range(x.shape[1])), "y"])
                np.savetxt(path, np.c_[x, y][rows], "%.5g", ",", header=names, comments="")
            else:
                np.savez(path, x=x[rows], y=y[rows])


def least(work):
    """The least time of as many calls as fit in a tenth of a second."""
    start, times = time.perf_counter(), []
    while not times or time.perf_counter() - start < 0.1:
        call = time.perf_counter()
        work()
        times.append(time.perf_counter() - call)
    return min(times)


def estimator_times(case, model):
    warnings.filterwarnings("ignore")
    x, y = case.arrays()
    # Libraries load much of their code on the first call.
    model.fit(x[:50], y[:50])
    return {
        "train": least(lambda: model.fit(x, y)),
        "predict": least(lambda: model.predict(x)),
        "one row": least(lambda: model.predict(x[:1])),
    }


def rust_times(case):
    arguments = [case.path, case.one_row, case.saved, json.dumps(case.from_file)]
    command = ["cargo", "bench", "--quiet", "--", *arguments]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).with_suffix("")))


def python_times(case):
    import ravine

    model = ravine.Classifier(**case.settings)
    return estimator_times(case, model) | {
        "save": least(lambda: model.save(case.saved)),
        "load": least(lambda: ravine.load(case.saved)),
        "report": least(model.report),
    }


def command_times(case, binary):
    def timed(*arguments):
        return least(partial(subprocess.run, [binary, *arguments], check=True, capture_output=True))

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in case.from_file.items()]
    return {
        "train": timed("train", case.path, "--out", case.saved, *flags),
        "predict": timed("predict", case.saved, case.path),
        "one row": timed("predict", case.saved, case.one_row),
    }


class Torch:
    """The usual PyTorch loop, as an estimator."""

    def __init__(self, case):
        self.kind, self.dtype = case.kind, f"float{case.dtype[1:]}"

    def forward(self, x):
        import torch

        x = torch.from_numpy(x.astype(self.dtype))
        if self.kind == "gru":
            return self.layers[1](self.layers[0](x)[1][0])
        return self.layers(x[..., None].permute(0, 3, 1, 2) / 255)

    def fit(self, x, y):
        import torch
        from torch import nn

        torch.set_flush_denormal(True)
        torch.set_default_dtype(getattr(torch, self.dtype))
        if self.kind == "gru":
            self.layers = nn.Sequential(nn.GRU(4, 64, batch_first=True), nn.Linear(64, 2))
        else:
            stages = [
                (nn.Conv2d(a, b, 3), nn.ReLU(), nn.MaxPool2d(2)) for a, b in ((1, 16), (16, 32))
            ]
            layers = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Linear(800, 2))
            self.layers = layers.to(memory_format=torch.channels_last)
        adam = torch.optim.Adam(self.layers.parameters(), fused=True)
        for rows in np.split(torch.randperm(len(x)).numpy(), range(BATCH, len(x), BATCH)):
            adam.zero_grad()
            nn.functional.cross_entropy(self.forward(x[rows]), torch.from_numpy(y[rows])).backward()
            adam.step()

    def predict(self, x):
        import torch

        with torch.inference_mode():
            parts = np.split(x, range(BATCH, len(x), BATCH))
            return torch.cat([self.forward(part).argmax(1) for part in parts])


def peer_times(case):
    if case.kind == "dense":
        from sklearn.neural_network import MLPClassifier

        model = MLPClassifier((128, 128), batch_size=BATCH, max_iter=1)
    elif case.kind == "svm":
        from sklearnex.svm import SVC

        model = SVC(C=1, gamma=0.05)
    else:
        model = Torch(case)
    read = pd.read_csv if case.is_table else lambda path: dict(np.load(path))
    return estimator_times(case, model) | {
        "read": least(lambda: read(case.path)),
        "save": least(lambda: case.saved.write_bytes(pickle.dumps(model))),
        "load": least(lambda: pickle.loads(case.saved.read_bytes())),
    }


def milliseconds(seconds):
    return "" if seconds is None else f"{float(f'{seconds * 1e3:.2g}'):,g}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--dtypes", nargs="+", default=["f32", "f64"])
    parser.add_argument("--command", default="target/release/ravine", help="the binary")
    args = parser.parse_args()
    ways = {
        "Rust": rust_times,
        "Python": partial(apart, python_times),
        "Command": partial(command_times, binary=args.command),
        "Peer": partial(apart, peer_times),
    }

    print("| Case | Through |", " | ".join(job.capitalize() for job in JOBS), "|")
    print("|---|---|" + "--:|" * len(JOBS))
    for kind in args.kinds or KINDS:
        for rows in args.rows or KINDS[kind][1]:
            for dtype in args.dtypes:
                with tempfile.TemporaryDirectory() as folder:
                    case = Case(kind, rows, dtype, Path(folder))
                    case.write()
                    for number, (way, measure) in enumerate(ways.items()):
                        times, name = measure(case), "" if number else f"{kind}, {rows:,}, {dtype}"
                        cells = [name, way, *(milliseconds(times.get(job)) for job in JOBS)]
                        print("|", " | ".join(cells), "|")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
