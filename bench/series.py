"""Fit five UCR/UEA sets with `ravine train --model hippo`, and score them beside MiniRocket.

    python bench/series.py FOLDER                  the test files, as a table
    python bench/series.py FOLDER --validate 3     three random thirds of each training file

FOLDER holds NAME/NAME_TRAIN.ts and NAME/NAME_TEST.ts, perhaps gzipped. Other options go to
`ravine train`. Choose settings with --validate, which never opens a test file.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

# MiniRocket's test accuracy, with aeon's defaults.
MINIROCKET = {
    "GunPoint": 0.993,
    "BasicMotions": 1.0,
    "JapaneseVowels": 0.989,
    "CharacterTrajectories": 0.990,
    "ACSF1": 0.910,
}


def fit(data: Path, scored: str, options: list[str]) -> tuple[float, float, float]:
    """The accuracy on the `scored` rows, the seconds of training, and the process's CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "ravine", "train", str(data), "--json", *options]
        command += [] if "--model" in options else ["--model", "hippo"]
        run = json.loads(subprocess.check_output(command, cwd=scratch, stderr=subprocess.DEVNULL))
    used = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return run["metrics"][scored]["accuracy"], run["train_seconds"], used


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(MINIROCKET), choices=MINIROCKET)
    parser.add_argument("--validate", type=int, default=0, metavar="TIMES")
    args, options = parser.parse_known_args()

    print("| Set | Accuracy | MiniRocket on test | Seconds | CPU seconds |\n|---|--:|--:|--:|--:|")
    scores = []
    for name in args.sets:
        folder = args.folder.resolve() / name
        train, test = (next(folder.glob(f"{name}_{part}.ts*")) for part in ("TRAIN", "TEST"))
        held = ["--valid", "0.33", "--patience", "none", *options, "--seed"]
        runs = [fit(train, "valid", [*held, str(seed)]) for seed in range(args.validate)]
        runs = runs or [fit(train, "test", ["--test", str(test), *options])]
        accuracy, seconds, used = map(mean, zip(*runs, strict=True))
        scores.append(accuracy)
        print(f"| {name} | {accuracy:.3f} | {MINIROCKET[name]:.3f} | {seconds:.1f} | {used:.1f} |")
    print(f"| Mean | {mean(scores):.3f} | {mean(MINIROCKET[name] for name in args.sets):.3f} | | |")


if __name__ == "__main__":
    main()
