"""Time and peak memory to read and encode a large CSV file, beside `pandas.read_csv` alone.

    python bench/read.py FOLDER [KIND ...]

It writes the files into FOLDER unless they are there. Each program times itself, from opening the
file to holding the result. They take turns, and the best of the rounds is printed.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import built

BLOCK = 20_000
PANDAS = (
    "import sys, time, pandas; start = time.perf_counter(); "
    "frame = pandas.read_csv(sys.argv[1]); print(time.perf_counter() - start)"
)


def floats(random: np.random.Generator) -> pd.DataFrame:
    """Numbers with all 17 digits."""
    return pd.DataFrame(random.normal(size=(BLOCK, 20))).add_prefix("x")


def mixed(random: np.random.Generator) -> pd.DataFrame:
    """Rounded numbers, some missing, with counts, categories and dates."""
    frame = (100 * floats(random).iloc[:, :12]).round(3)
    frame["x0"] = frame["x0"].mask(random.random(BLOCK) < 0.05)
    for column in range(4):
        frame[f"count{column}"] = random.poisson(10.0**column, BLOCK)
    for column in range(3):
        frame[f"region{column}"] = random.choice(["north", "south", "east", "west"], BLOCK)
    return frame.assign(day=np.datetime64("2020-01-01") + random.integers(0, 1000, BLOCK))


KINDS = {"floats": floats, "mixed": mixed}


def write(path: Path, block: pd.DataFrame, megabytes: int) -> None:
    header, rows = block.to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.write(header + "\n")
        file.writelines([rows] * round(megabytes * 1e6 / len(rows)))


def measure(command: list) -> tuple[float, float]:
    """The seconds that a command prints, and its peak megabytes."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return float(output), usage.ru_maxrss / 1000


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    commands = {"ravine": [built("read")], "pandas": [sys.executable, "-c", PANDAS]}
    for kind in arguments.kinds:
        path = arguments.folder / f"{kind}-{arguments.megabytes}.csv"
        if not path.exists():
            write(path, KINDS[kind](np.random.default_rng(0)), arguments.megabytes)
        rounds = [
            [measure([*it, path]) for it in commands.values()] for _ in range(arguments.rounds)
        ]
        for name, (seconds, peak) in zip(commands, np.min(rounds, axis=0), strict=True):
            print(f"{kind:8} {name} {seconds:5.2f} s {peak:5.0f} MB", flush=True)
