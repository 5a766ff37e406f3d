"""Find what grows faster than its job: run each command on an input, and on one ten times as large.

    python bench/growth.py                 every case
    python bench/growth.py rows classes    those whose names have one of these words

Times are the processor's, on one thread, and memory is the process's peak. It needs GNU `time`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

RANDOM = np.random.default_rng(0)
EPOCH = "--epochs 1 --diagnose none"


def numbers(rows, columns=10, classes=2):
    x = RANDOM.standard_normal((rows, columns), dtype=np.float32).round(3)
    rank = (x[:, 0] + x[:, 1] * x[:, 2]).argsort().argsort()
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(y=np.char.add("c", (rank * classes // rows).astype(str)))


def mixed(rows, levels=20):
    def words(count):
        return np.char.add("w", RANDOM.integers(count, size=rows).astype(str))

    days = pd.to_timedelta(RANDOM.integers(10_000, size=rows), "D")
    table = numbers(rows, 4)
    return table.assign(
        x3=table.x3.mask(table.x3 > 1),
        kind=words(levels),
        day=pd.Timestamp("2000") + days,
        note=pd.Series(words(levels)) + " " + words(500) + " and " + words(5_000) + " again",
        person=RANDOM.integers(rows // 4, size=rows),
    )


def csv(table):
    table.to_csv("data.csv", index=False)
    return "data.csv --target y"


def parquet(table):
    table.to_parquet("data.parquet")
    return "data.parquet --target y"


def workbook(table):
    table.to_excel("data.xlsx", index=False)
    return "data.xlsx --target y"


def sparse(rows, features=10_000):
    indices = np.sort(RANDOM.integers(features // 20, size=(rows, 20)) * 20 + range(1, 21))
    lines = (f"{row[0] % 2} " + " ".join(f"{index}:1" for index in row) for row in indices)
    Path("data.libsvm").write_text("\n".join(lines))
    return "data.libsvm"


def array(*shape):
    x = RANDOM.standard_normal(shape, dtype=np.float32)
    np.savez("data.npz", x=x, y=(x.reshape(len(x), -1)[:, -1] > 0).astype(int))
    return "data.npz"


def series(rows, steps):
    lengths = RANDOM.integers(steps // 2, steps, rows)
    values = (RANDOM.standard_normal(length).round(3) for length in lengths)
    lines = (",".join(map(str, row)) + f":{int(row[-1] > 0)}" for row in values)
    Path("data.ts").write_text("@classLabel true 0 1\n@data\n" + "\n".join(lines))
    return "data.ts"


def pictures(count):
    for number in range(count):
        path = Path("data", f"c{number % 2}", f"{number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(RANDOM.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(path)
    return "data"


SMALL = f"--model dense(32) {EPOCH}"
# What grows, its smaller size, the data of a size, and the flags of `train`.
CASES = {
    "rows of numbers": (30_000, lambda n: csv(numbers(n)), EPOCH),
    "rows of all kinds": (10_000, lambda n: csv(mixed(n)), EPOCH),
    "rows in groups": (10_000, lambda n: csv(mixed(n)), f"{SMALL} --split group(person)"),
    "rows in folds": (10_000, lambda n: csv(numbers(n)), f"{SMALL} --folds 5"),
    "rows in blocks": (50_000, lambda n: csv(numbers(n)), f"{SMALL} --memory 16MB"),
    "rows, diagnosed": (
        10_000,
        lambda n: csv(numbers(n)),
        "--model dense(32) --lr 1e-7 --epochs 5",
    ),
    "rows for L-BFGS": (30_000, lambda n: csv(numbers(n)), f"{SMALL} --optimizer lbfgs"),
    "rows of Parquet": (30_000, lambda n: parquet(mixed(n)), SMALL),
    "rows of a workbook": (2_000, lambda n: workbook(mixed(n)), SMALL),
    "sparse rows": (10_000, sparse, EPOCH),
    "sparse rows, linear SVM": (10_000, sparse, "--model linear-svm(c=1)"),
    "sparse features": (100_000, lambda n: sparse(2_000, n), EPOCH),
    "sparse features, SVM": (100_000, lambda n: sparse(2_000, n), "--model svm(c=1,gamma=0.1)"),
    "columns": (500, lambda n: csv(numbers(500, n)), EPOCH),
    "categories": (2_000, lambda n: csv(mixed(50_000, n)), SMALL),
    "classes": (200, lambda n: csv(numbers(20_000, classes=n)), SMALL),
    "classes, linear SVM": (
        10,
        lambda n: csv(numbers(10_000, classes=n)),
        "--model linear-svm(c=1)",
    ),
    "steps, GRU": (300, lambda n: array(128, n, 2), f"--model gru(32) {EPOCH}"),
    "steps, HiPPO": (1_000, lambda n: array(128, n, 2), f"--model hippo {EPOCH}"),
    "steps, SSM": (300, lambda n: array(128, n, 2), f"--model ssm {EPOCH}"),
    "steps of unequal rows": (300, lambda n: series(200, n), f"--model lstm(32) {EPOCH}"),
    "rows of series": (1_000, lambda n: series(n, 60), f"--model hippo {EPOCH}"),
    "pixels": (30, lambda n: array(128, 32, n, 3), f"--model cnn {EPOCH}"),
    "pictures": (500, pictures, f"--model conv(8,3) {EPOCH}"),
}


def cost(*command):
    """A process's seconds of processor time, and its peak megabytes."""
    # A child's peak starts from its parent's, so the small GNU `time` is the parent.
    run = subprocess.run(["time", "-f", "%U %S %M", *command], capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    return max(user + system, 0.01), kilobytes / 1000


def costs(binary, write, size, flags):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        data = write(size).split()
        train = cost(binary, "train", *data, *flags.split(), "--out", "m", "--threads", "1")
        return *train, *cost(binary, "predict", "m", data[0], "--threads", "1")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--command", type=Path, default="target/release/ravine", help="the binary")
    args = parser.parse_args()
    binary = args.command.resolve()

    print("| What grows | To | Train, s | MB | Predict, s | MB |\n|---|--:|--:|--:|--:|--:|")
    for name, (size, write, flags) in CASES.items():
        if any(word in name for word in args.words):
            small, large = (costs(binary, write, rows, flags) for rows in (size, 10 * size))
            pairs = zip(small, large, strict=True)
            cells = (f"{late:.3g} ({late / early:.1f}x)" for early, late in pairs)
            print("|", name, f"| {10 * size:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
