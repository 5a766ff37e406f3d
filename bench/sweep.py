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
from harness import apart, built
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

JOBS = ["read", "train", "predict", "one row", "save", "load", "report"]
BATCH = 128
NETWORK = {"optimizer": "adam", "batch_size": BATCH, "epochs": 1}
CONVOLUTIONS = "conv(8, 3) relu maxpool(2) conv(16, 3) relu maxpool(2)"
MILLION = 1_000_000
SIZES = [(100, 100), (30_000, 30_000), (MILLION, MILLION)]
# The shape of a row, its file, Ravine's model, and the counts of rows to train on and to predict.
KINDS = {
    "dense": ((20,), ".csv", "dense(128) relu dense(128) relu", SIZES),
    "cnn": ((28, 28), ".npz", CONVOLUTIONS, SIZES),
    "gru": ((20, 4), ".npz", "gru(32)", SIZES),
    "linear-svm": ((10_000,), ".libsvm", "linear-svm(c=1)", SIZES),
    "svm": (
        (20,),
        ".csv",
        "svm(c=1, gamma=0.05)",
        [SIZES[0], (30_000, MILLION), (300_000, 30_000)],
    ),
}
CELLS_IN_SPARSE_ROW = 20


class Case:
    def __init__(self, kind, sizes, dtype, folder):
        self.kind, self.dtype, self.saved = kind, f"float{dtype[1:]}", folder / "model.ravine"
        self.shape, self.suffix, model, _ = KINDS[kind]
        self.rows, self.predicted = sizes
        self.settings = {"model": model, "dtype": dtype, "valid": 0, "diagnose": "none"}
        self.settings |= {} if "svm" in kind else NETWORK
        self.files = {rows: folder / f"{rows}{self.suffix}" for rows in (1, *sizes)}
        self.from_file = self.settings | ({"target": "y"} if self.suffix == ".csv" else {})

    def arrays(self, rows):
        random = np.random.default_rng(0)
        if self.suffix == ".libsvm":
            width, cells = self.shape[0], (rows, CELLS_IN_SPARSE_ROW)
            gap = width // CELLS_IN_SPARSE_ROW
            indices = random.integers(gap, size=cells) + np.arange(0, width, gap)
            values = random.random(cells).round(3).astype(self.dtype)
            starts = np.arange(0, values.size + 1, CELLS_IN_SPARSE_ROW)
            x = csr_matrix((values.ravel(), indices.ravel(), starts), (rows, width))
            return x, (x @ np.cos(np.arange(width)) + random.normal(0, 0.5, rows) > 0).astype(int)
        if self.kind == "cnn":
            x = random.integers(256, size=(rows, *self.shape), dtype=np.uint8)
            return x, (x[:, 14, 14] > 127).astype(int)
        x = random.standard_normal((rows, *self.shape), dtype=self.dtype)
        flat = x.reshape(rows, -1)
        return x, (flat[:, -1] + flat[:, -2] * flat[:, -3] > 0).astype(int)

    def write(self):
        for rows, path in self.files.items():
            x, y = self.arrays(rows)
            if self.suffix == ".npz":
                np.savez(path, x=x, y=y)
            elif self.suffix == ".csv":
                names = ",".join([*(f"x{column}" for column in range(x.shape[1])), "y"])
                np.savetxt(path, np.c_[x, y], "%.5g", ",", header=names, comments="")
            else:
                cells = np.stack([x.indices, x.data], 1).reshape(rows, -1)
                np.savetxt(path, np.c_[y, cells], "%d" + " %d:%.3f" * CELLS_IN_SPARSE_ROW)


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
    (x, y), (queries, _) = case.arrays(case.rows), case.arrays(case.predicted)
    row = x[:1]
    # Libraries load much of their code on the first call.
    model.fit(x[:50], y[:50])
    return {
        "train": least(lambda: model.fit(x, y)),
        "predict": least(lambda: model.predict(queries)),
        "one row": least(lambda: model.predict(row)),
    }


def rust_times(case):
    files = [case.files[rows] for rows in (case.rows, case.predicted, 1)]
    arguments = [*files, case.saved, json.dumps(case.from_file)]
    return json.loads(subprocess.check_output([built("sweep"), *arguments]))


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
        "train": timed("train", case.files[case.rows], "--out", case.saved, *flags),
        "predict": timed("predict", case.saved, case.files[case.predicted]),
        "one row": timed("predict", case.saved, case.files[1]),
    }


class Torch:
    """The usual PyTorch loop, as an estimator."""

    def __init__(self, case):
        self.kind, self.dtype = case.kind, case.dtype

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
            self.layers = nn.Sequential(nn.GRU(4, 32, batch_first=True), nn.Linear(32, 2))
        else:
            stages = [
                (nn.Conv2d(a, b, 3), nn.ReLU(), nn.MaxPool2d(2)) for a, b in ((1, 8), (8, 16))
            ]
            layers = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Linear(400, 2))
            self.layers = layers.to(memory_format=torch.channels_last)
        adam = torch.optim.Adam(self.layers.parameters(), fused=True)
        for rows in np.split(torch.randperm(len(x)).numpy(), range(BATCH, len(x), BATCH)):
            adam.zero_grad()
            nn.functional.cross_entropy(self.forward(x[rows]), torch.from_numpy(y[rows])).backward()
            adam.step()

    def predict(self, x):
        import torch

        # Small results that were kept apart would break up the heap, and take all of the memory.
        classes = torch.empty(len(x), dtype=torch.long)
        with torch.inference_mode():
            for first in range(0, len(x), BATCH):
                classes[first : first + BATCH] = self.forward(x[first : first + BATCH]).argmax(1)
        return classes


def peer_times(case):
    if case.kind == "dense":
        from sklearn.neural_network import MLPClassifier

        model = MLPClassifier((128, 128), batch_size=BATCH, max_iter=1)
    elif case.kind == "svm":
        from sklearnex.svm import SVC

        model = SVC(C=1, gamma=0.05)
    elif case.kind == "linear-svm":
        from sklearn.svm import LinearSVC

        model = LinearSVC(C=1)
    else:
        model = Torch(case)
    readers = {".csv": pd.read_csv, ".libsvm": load_svmlight_file, ".npz": lambda f: {**np.load(f)}}
    return estimator_times(case, model) | {
        "read": least(lambda: readers[case.suffix](case.files[case.rows])),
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
    parser.add_argument("--rows", type=int, nargs="+", default=[])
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
        for sizes in [(rows, rows) for rows in args.rows] or KINDS[kind][3]:
            counts = " and ".join(f"{rows:,}" for rows in dict.fromkeys(sizes))
            for dtype in args.dtypes:
                with tempfile.TemporaryDirectory() as folder:
                    case = Case(kind, sizes, dtype, Path(folder))
                    case.write()
                    for number, (way, measure) in enumerate(ways.items()):
                        times, name = measure(case), "" if number else f"{kind}, {counts}, {dtype}"
                        cells = [name, way, *(milliseconds(times.get(job)) for job in JOBS)]
                        print("|", " | ".join(cells), "|")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
