"""Trains on, and predicts, files of four times the memory that the command may allocate.

python bench/large.py target/release/ravine [CAP_MB]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS = 32
TRAIN = ["--model", "dense(64) relu", "--batch-size", "256", "--epochs", "2", "--json"]


def write(folder, size):
    """Writes each kind of file, sorted by class, which is the hardest order to shuffle."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    x = rng.standard_normal((size // (4 * COLUMNS), COLUMNS), np.float32)
    y = np.digitize(x[:, 0] * x[:, 1] + x[:, 2], [-0.5, 0.5]).astype(np.uint8)

    def head(rows):
        order = np.argsort(y[:rows], kind="stable")
        return x[order], y[order]

    def frame(rows):
        inputs, labels = head(rows)
        return pl.DataFrame(inputs).with_columns(y=labels)

    for name, array in zip("xy", head(len(x)), strict=True):
        np.save(folder / name, array)
    line = len(frame(10_000).write_csv()) / 10_000
    fewer = frame(int(1.01 * size / line))
    fewer.write_csv(folder / "x.csv")
    # One row group is the hardest to read in little memory.
    for name, rows in [("same", fewer), ("x", frame(len(x)))]:
        rows.write_parquet(folder / f"{name}.parquet", compression="snappy", row_group_size=len(x))


def run(words, folder, cap):
    """The output, the seconds and the peak resident megabytes of a command."""

    def limit():
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, preexec_fn=limit) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{words} failed")
    return output, f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main(command, cap_mb="128"):
    command, cap = Path(command).resolve(), int(cap_mb) * 10**6
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child's peak starts from its parent's, so this process must stay small.
        subprocess.run([sys.executable, __file__, "write", name, str(4 * cap)], check=True)
        print("File | In blocks | Whole | Predicting | Rows")
        for file in ["x.npy", "x.parquet", "x.csv", "same.parquet"]:
            labels = ["--labels", "y.npy"] if file == "x.npy" else ["--target", "y"]
            train = [command, "train", file, *labels, *TRAIN, "--out", "model"]
            cells = [f"{file}, {(folder / file).stat().st_size / 1e6:.0f} MB"]
            for flags, limit in [(["--memory", f"{cap_mb}MB"], cap), ([], None)]:
                output, cost = run([*train, *flags], folder, limit)
                cells.append(f"{cost}, {json.loads(output)['metrics']['valid']['accuracy']:.1%}")
            _, cost = run([command, "predict", "model", file, "--out", "out.csv"], folder, cap)
            print(*cells, cost, f"{json.loads(output)['rows']:,}", sep=" | ", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(*sys.argv[1:])
