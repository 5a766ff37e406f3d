"""Plants each fault in several ways, and counts how often the diagnosis names and cures it.

    python bench/faults.py report DATA_FOLDER     # the half that thresholds were not chosen on
    python bench/faults.py calibrate DATA_FOLDER  # the other half; -v prints every run
    python bench/faults.py cost DATA_FOLDER       # what diagnosis adds to healthy runs

Build first, with `cargo build --release -p ravine-cli`. Every run is scored on test rows that the
diagnosis never sees. A plant counts only if it took: if its sound twin is clearly better.
"""

import argparse
import json
import math
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from plants import PUBLIC, Plant, healthy, plants, write_data

RAVINE = os.environ.get("RAVINE", Path(__file__).resolve().parents[1] / "target/release/ravine")
# One loss is clearly below another if it is at most this share of it.
CLEARLY = 0.9
SEEDS = 8


def train(folder: Path, data: str, flags: str) -> dict:
    ending = "ts" if (folder / f"{data}.ts").exists() else "csv"
    target = "--target y" if ending == "csv" else ""
    files = f"{data}.{ending} --test {data}.test.{ending} {target} --out model.ravine"
    command = [RAVINE, "train", *shlex.split(f"{files} --threads 1 --json {flags}")]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.stdout, f"{data} {flags}: {done.stderr}"
    (folder / "model.html").unlink(missing_ok=True)
    return json.loads(done.stdout)


def test_loss(run: dict) -> float:
    """The log loss, the squared error, or for an SVM's classes the share that is wrong."""
    test = run.get("metrics", {}).get("test")
    if test is None:
        return math.inf
    if "rmse" in test:
        return test["rmse"] ** 2
    return test.get("log_loss", 1 - test["accuracy"])


def spoilt(folder: Path, plant: Plant, seed: int) -> str | None:
    """The flags of the spoilt run, if the fault takes with one of a few seeds."""
    seeds = range(seed, seed + SEEDS)

    def loss(flags: str) -> float:
        return test_loss(train(folder, plant.data, f"{flags} --diagnose none"))

    if plant.fault == "SEED":
        runs = {flags: loss(flags) for flags in (f"{plant.sound} --seed {s}" for s in seeds)}
        worst = max(runs, key=runs.__getitem__)
        return worst if min(runs.values()) < 0.5 * runs[worst] else None
    for sound in (f"{plant.sound} --seed {seed}" for seed in seeds[:3]):
        flags = f"{sound} {plant.fault}"
        if plant.fault == "LEAK":
            flags = sound.replace("--drop later", "")
        bad = loss(flags)
        # A run that fails has `diverged` among its findings, and only two causes come before that.
        may_fail = plant.cause in ("diverged", "cliff", "exploding-gradient")
        fits = may_fail if math.isinf(bad) else plant.cause != "diverged"
        if fits and loss(sound) < CLEARLY * bad:
            return flags
    return None


def flags_of(fix: dict) -> str:
    pairs = [(name, v) for name, to in fix.items() for v in (to if isinstance(to, list) else [to])]
    return " ".join(f"--{name.replace('_', '-')} {shlex.quote(str(v))}" for name, v in pairs)


def suite(half: str, shared: Path, folder: Path, only: list[str], verbose: bool) -> None:
    write_data(half, shared, folder)
    seed = 100 * list(PUBLIC).index(half)
    named: dict[str, Counter[str]] = {}
    cured, idle = Counter[str](), 0

    def show(verdict: str, data: str, flags: str, run: dict, more: str = "") -> None:
        if verbose:
            found = [(finding["id"], finding["fix"]) for finding in run["findings"]]
            print(f"{verdict:6} {data} {flags}\n       {found} {more}", flush=True)

    for plant in (plant for plant in plants() if not only or plant.cause in only):
        if (flags := spoilt(folder, plant, seed)) is None:
            idle += 1
            show(
                "idle", plant.data, f"{plant.cause}: {plant.sound} {plant.fault}", {"findings": []}
            )
            continue
        run = train(folder, plant.data, flags)
        first = run["findings"][0] if run["findings"] else {"id": "none", "fix": {}}
        fixed = train(folder, plant.data, f"{flags} {flags_of(first['fix'])} --diagnose none")
        is_cured = test_loss(fixed) < CLEARLY * test_loss(run)
        named.setdefault(plant.cause, Counter())[first["id"]] += 1
        cured[plant.cause] += is_cured
        verdict = "ok" if is_cured and first["id"] == plant.cause else "MISS"
        losses = f"{plant.cause}: {test_loss(run):.3g} -> {test_loss(fixed):.3g}"
        show(verdict, plant.data, flags, run, losses)

    for name, depth in {"healthy": "auto", "healthy, every probe": "full"}.items():
        for data, flags in healthy() if not only or name in only else []:
            run = train(folder, data, f"{flags} --seed {seed} --diagnose {depth}")
            first = run["findings"][0]["id"] if run["findings"] else "none"
            named.setdefault(name, Counter())[first] += 1
            show("ok" if first == "none" else "ALARM", data, flags, run, str(run["alarms"]))

    print("| Planted | Runs | Named first | Something else first | Cured |\n|---|--:|--:|---|--:|")
    for cause, firsts in named.items():
        right = cause if cause in cured else "none"
        others = ", ".join(f"{name} {n}" for name, n in firsts.items() if name != right)
        print(
            f"| {cause} | {firsts.total()} | {firsts[right]} | {others} | {cured.get(cause, '')} |"
        )
    runs = sum(named[cause].total() for cause in cured)
    right = sum(named[cause][cause] for cause in cured)
    print(f"\nOf {runs} faults, {right} were named and {cured.total()} cured; {idle} did not take.")


def cost(shared: Path, folder: Path) -> None:
    def seconds(*arguments: str | Path) -> float:
        start = time.perf_counter()
        subprocess.run([RAVINE, *arguments], cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - start

    mlp = ["--model", "dense(256) relu dense(128) relu"]
    runs = {
        "phoneme": [shared / "phoneme/phoneme.csv"],
        "mnist": [shared / "mnist", *mlp, "--epochs", "8"],
        "mild-alarm": [shared / "mnist", *mlp, "--epochs", "4", "--lr", "1e-4"],
    }
    for name, flags in runs.items():
        command = ["train", *flags, "--out", f"{name}.ravine", "--diagnose"]
        pairs = [[seconds(*command, depth) for depth in ("none", "auto")] for _ in range(3)]
        off, on = map(min, zip(*pairs, strict=True))
        print(f"{name}: {off:.3f} s without, {on:.3f} s with: {100 * (on / off - 1):+.1f}%")
    print(f"ravine diagnose, mnist: {seconds('diagnose', 'mnist.ravine', shared / 'mnist'):.2f} s")
    print(f"ravine example: {statistics.median(seconds('example') for _ in range(5)):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*PUBLIC, "cost"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", default=[], metavar="CAUSE")
    parser.add_argument("-v", "--verbose", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.part == "cost":
            cost(given.data.resolve(), Path(folder))
        else:
            suite(given.part, given.data, Path(folder), given.only, given.verbose)


if __name__ == "__main__":
    main()
