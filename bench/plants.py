"""The data sets and the planted faults of `faults.py`.

The two halves share no data set and no seed. Each plant is a sound run and the flags that spoil it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

ROWS = 1200
# For each half: classes, classes and numbers; each a file, its target and the columns to leave out.
PUBLIC = {
    "calibrate": [
        ("letter/train.csv.gz", "lettr", []),
        ("phoneme/phoneme.csv", 5, []),
        ("concrete/concrete.csv", "strength", []),
    ],
    "report": [
        ("covertype-15k/train.csv.gz", "Cover_Type", ["Id"]),
        ("breast-cancer/wisc_bc_data.csv", "diagnosis", ["id"]),
        ("california-housing/housing.csv.gz", "median_house_value", ["ocean_proximity"]),
    ],
}


class Plant(NamedTuple):
    cause: str
    data: str
    sound: str
    fault: str


def write_data(half: str, shared: Path, folder: Path) -> None:
    """Write NAME.csv and NAME.test.csv, or the same with .ts, for each data set of a half."""
    rng = np.random.default_rng(list(PUBLIC).index(half))

    def write(name: str, frame: pd.DataFrame, rows: int = ROWS) -> None:
        rows = min(rows, 2 * len(frame) // 3)
        frame[:rows].to_csv(folder / f"{name}.csv", index=False)
        frame[rows : rows + 2000].to_csv(folder / f"{name}.test.csv", index=False)

    def table(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).add_prefix("x").assign(y=y)

    frames = {}
    for name, (file, target, drop) in zip(["many", "two", "amount"], PUBLIC[half], strict=True):
        frame = pd.read_csv(shared / file, header=None if isinstance(target, int) else 0)
        frame = frame.drop(columns=drop).rename(columns={target: "y"}).dropna()
        frame = frame.rename(columns=lambda name: name if name == "y" else f"x{name}")
        frames[name] = frame.sample(frac=1, random_state=rng)
        write(name, frames[name])

    x = rng.normal(size=(3200, 6))
    wave = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * rng.normal(size=len(x))
    ring = (np.hypot(x[:, 0], x[:, 1]) > 1.18).astype(int)
    line = x @ rng.normal(size=6) + 0.1 * rng.normal(size=len(x))
    write("wave", table(x, wave))
    write("ring", table(x[:, :4], ring))
    write("xor", table(x[:, :2], (x[:, 0] * x[:, 1] > 0).astype(int)), 300)
    write("bumps", table(x[:, :1], np.abs(np.abs(x[:, 0]) - 1)), 300)
    write("noisy", table(x, np.where(rng.random(len(x)) < 0.2, 1 - ring, ring)), 400)
    write("rough", table(x, wave + rng.normal(size=len(x))), 400)
    for name, y in {"wave": wave, "ring": ring, "line": line}.items():
        write(f"uneven-{name}", table(x * 10.0 ** np.array([-1, 0, -0.5, 1, 2.5, 2]), y))
    for name, y in {"wave": wave, "line": line}.items():
        wild = x.copy()
        wild[rng.choice(ROWS, 3, replace=False), 3:] *= 60
        write(f"wild-{name}", table(wild, y))
        spoilt = y.copy()
        spoilt[rng.choice(ROWS, 3, replace=False)] += 400
        write(f"spoilt-{name}", table(x, spoilt))
    common = x[:, :1] + 0.03 * x[:, 1:]
    write("twins", table(common, (x[:, 1] - x[:, 2]) + 0.1 * x[:, 0]))
    for name, frame in {**frames, "wave": table(x, wave), "ring": table(x, ring)}.items():
        leak = frame.y.astype("category").cat.codes if name != "amount" else 2 * frame.y + 1
        leak = 3 * frame.y if name == "wave" else leak
        # The column is not known yet when the model is used.
        known = np.arange(len(frame)) < min(ROWS, 2 * len(frame) // 3)
        write(f"leaky-{name}", frame.assign(later=np.where(known, leak, rng.permutation(leak))))

    for ending, rows in {"": 300, ".test": 500}.items():
        labels = rng.integers(2, size=rows)
        series = 0.5 * rng.normal(size=(rows, 40))
        series[:, :2] = 2 * labels[:, None] - 1
        lines = [
            ",".join(f"{v:.3f}" for v in s) + f":{y}" for s, y in zip(series, labels, strict=True)
        ]
        header = "@problemName recall\n@univariate true\n@classLabel true 0 1\n@data\n"
        (folder / f"recall{ending}.ts").write_text(header + "\n".join(lines) + "\n")


def net(activation: str, depth: int = 2, width: int = 32) -> str:
    return f"--model '{' '.join([f'dense({width}) {activation}'] * depth)}'"


RELU, TANH, GELU = net("relu"), net("tanh"), net("gelu")
ADAM, SGD = "--optimizer adam --lr 0.01", "--optimizer sgd --lr 0.1"
HEAVY, RMS = "--optimizer momentum --lr 0.03", "--optimizer rmsprop --lr 0.005"
NESTEROV, ADAGRAD = "--optimizer nesterov --lr 0.03", "--optimizer adagrad --lr 0.1"
LAST = "--patience none"
STEADY = "--schedule constant --patience none"


def plants() -> Iterator[Plant]:
    def each(cause: str, *ways: tuple[str, str, str]) -> Iterator[Plant]:
        for data, sound, fault in ways:
            is_svm = "svm" in sound
            yield Plant(cause, data, sound if is_svm else f"--epochs 20 {sound}", fault)

    yield from each(
        "diverged",
        ("amount", f"{RELU} {SGD}", "--lr 30"),
        ("wave", f"{GELU} {HEAVY}", "--lr 3"),
        ("amount", f"--model linear {SGD}", "--lr 5"),
        ("wave", f"{TANH} {NESTEROV}", "--lr 10"),
        ("many", f"{net('relu', 4)} {HEAVY}", "--lr 100"),
        ("amount", f"{RELU} {SGD}", "--scale none"),
    )
    yield from each(
        "rate-too-high",
        ("many", f"{RELU} {ADAM}", "--lr 1"),
        ("wave", f"{TANH} {ADAM}", "--lr 1"),
        ("amount", f"{GELU} {RMS}", "--lr 0.5"),
        ("ring", f"{TANH} {HEAVY}", "--lr 10"),
        ("many", f"{TANH} {SGD}", "--lr 30"),
        ("ring", f"{net('relu', 3)} --optimizer nadam --lr 0.01", "--lr 2"),
    )
    yield from each(
        "rate-too-low",
        ("many", f"{RELU} {ADAM}", "--lr 1e-4"),
        ("wave", f"{TANH} {ADAM}", "--lr 3e-4"),
        ("amount", f"{GELU} {SGD}", "--lr 1e-4"),
        ("ring", f"{RELU} {HEAVY}", "--lr 1e-4"),
        ("two", f"{RELU} {RMS}", "--lr 1e-6"),
        ("many", f"--model linear {ADAGRAD} --lr 0.5", "--lr 0.005"),
    )
    yield from each(
        "clip-too-tight",
        ("many", f"{RELU} {SGD}", "--clip 0.001"),
        ("wave", f"{TANH} {HEAVY}", "--clip 0.01"),
        ("amount", f"{GELU} {NESTEROV}", "--clip 'value(1e-5)'"),
        ("ring", f"{RELU} {SGD}", "--clip 0.02"),
        ("two", f"{RELU} {ADAM}", "--clip 1e-11"),
    )
    yield from each(
        "decay-too-strong",
        ("many", f"{RELU} {ADAM}", "--weight-decay 0.1"),
        ("wave", f"{TANH} {HEAVY}", "--weight-decay 0.3"),
        ("amount", f"{GELU} --optimizer adamw --lr 0.01", "--weight-decay 30"),
        ("ring", f"{RELU} {SGD}", "--weight-decay 0.05"),
        ("two", f"{TANH} --optimizer lbfgs", "--weight-decay 1"),
    )
    yield from each(
        "ill-conditioned",
        ("uneven-line", f"--model linear {SGD}", "--scale none --lr 3e-6"),
        ("uneven-wave", f"{RELU} {HEAVY}", "--scale none --lr 1e-7"),
        ("uneven-ring", f"{RELU} {ADAM}", "--scale none --lr 0.001"),
        ("uneven-ring", f"{GELU} {SGD}", "--scale none --lr 1e-5"),
        ("uneven-wave", f"{RELU} {RMS}", "--scale none --lr 0.001"),
        ("twins", "--model linear --optimizer lbfgs", f"{SGD} --batch-size full --epochs 100"),
    )
    yield from each(
        "saddle",
        ("amount", f"{net('tanh', 1)} {ADAM}", "--init zeros"),
        ("many", f"{net('tanh', 1)} {SGD}", "--init zeros"),
        ("two", f"{net('gelu', 1)} {HEAVY}", "--init zeros"),
        ("amount", f"{net('silu', 1)} {RMS}", "--init zeros"),
        ("many", f"{net('tanh', 1)} {SGD} --lr 0.05 --epochs 10", "--init 'normal(1e-8)'"),
        ("two", f"{net('tanh', 1)} {SGD} --batch-size full", "--init 'normal(1e-6)'"),
    )
    yield from each(
        "plateau",
        ("amount", f"{TANH} {ADAM}", "--init zeros"),
        ("many", f"{net('tanh', 3)} {SGD}", "--init zeros"),
        ("two", f"{GELU} {HEAVY}", "--init zeros"),
        ("wave", f"{GELU} {SGD}", "--init 'normal(1e-4)'"),
        ("ring", f"{TANH} {NESTEROV}", "--init 'normal(1e-3)'"),
        ("many", f"{RELU} {SGD}", "--init 'normal(1e-4)'"),
    )
    full = f"--batch-size full --epochs 300 {LAST}"
    yield from each(
        "poor-minimum",
        ("xor", f"{net('tanh', 1, 4)} {ADAM} --lr 0.1 {full}", "SEED"),
        ("xor", f"{net('relu', 1, 4)} {ADAM} --lr 0.05 {full}", "SEED"),
        ("bumps", f"{net('relu', 1, 4)} {HEAVY} --lr 0.1 {full}", "SEED"),
        ("bumps", f"{net('tanh', 1, 3)} --optimizer lbfgs --epochs 100 {LAST}", "SEED"),
        ("ring", f"{net('relu', 1, 3)} {ADAM} --lr 0.03", "SEED"),
        ("xor", f"{net('relu', 2, 3)} {ADAM} --lr 0.03 --epochs 60", "SEED"),
    )
    raw = f"--scale none {LAST} --batch-size 16 --epochs 10"
    yield from each(
        "cliff",
        ("wild-line", f"--model linear {SGD} --lr 0.03 {raw} --clip 1", "--clip none"),
        ("wild-line", f"{RELU} {SGD} --lr 0.03 {raw} --clip 1", "--clip none"),
        ("wild-wave", f"{GELU} {HEAVY} --lr 0.01 {raw} --clip 1", "--clip none"),
        ("spoilt-wave", f"{RELU} {HEAVY} --lr 0.01 {raw} --clip 1", "--clip none"),
        ("spoilt-line", f"{TANH} {SGD} --lr 0.05 {raw} --clip 1", "--clip none"),
        ("spoilt-wave", f"{GELU} {NESTEROV} --lr 0.01 {raw} --clip 1", "--clip none"),
    )
    yield from each(
        "vanishing-gradient",
        ("many", f"{net('relu', 8, 16)} {SGD} --lr 0.05", net("sigmoid", 8, 16)),
        ("wave", f"{net('relu', 6, 16)} {HEAVY} --lr 0.01", net("sigmoid", 6, 16)),
        ("amount", f"{net('tanh', 6, 16)} {SGD}", "--init 'normal(0.02)'"),
        ("ring", f"{net('relu', 8, 16)} {NESTEROV} --lr 0.01", "--init 'normal(0.05)'"),
        ("two", f"{net('gelu', 5, 16)} {SGD}", "--init 'normal(0.01)'"),
        ("recall", f"--model 'gru(8)' {ADAM}", "--model 'rnn(8)' --init 'normal(0.05)'"),
    )
    yield from each(
        "exploding-gradient",
        ("many", f"{net('relu', 8, 16)} {ADAM} --lr 0.003", "--init 'normal(1)'"),
        ("wave", f"{net('relu', 6, 16)} {HEAVY} --lr 0.01", "--init 'normal(1)'"),
        ("amount", f"{net('gelu', 5, 16)} {RMS}", "--init 'normal(2)'"),
        ("ring", f"{net('tanh', 10, 16)} {SGD}", "--init 'normal(2)'"),
        ("two", f"{net('selu', 6, 16)} {SGD} --lr 0.03", "--init 'normal(1.5)'"),
        ("recall", f"--model 'rnn(16)' {ADAM}", "--init 'normal(1)'"),
    )
    yield from each(
        "dead-units",
        ("many", f"{TANH} {ADAM}", "--init 'normal(10)'"),
        ("wave", f"{net('sigmoid', 1)} {ADAM} --lr 0.05", "--init 'normal(30)'"),
        ("amount", f"{net('tanh', 1)} {SGD}", "--init 'normal(20)'"),
        ("uneven-ring", f"{TANH} {ADAM}", "--scale none"),
        ("uneven-wave", f"{net('tanh', 1)} {HEAVY}", "--scale none --lr 0.003"),
        ("ring", f"{RELU} {RMS}", "--init zeros"),
    )
    yield from each(
        "noise-floor",
        ("many", f"{TANH} {ADAM} --lr 0.02 --batch-size 8 {LAST}", STEADY),
        ("wave", f"{TANH} {ADAM} --lr 0.02 --batch-size 4 {LAST}", STEADY),
        ("amount", f"--model linear {SGD} --lr 0.03 --batch-size 1 {LAST}", STEADY),
        ("wave", f"{TANH} {RMS} --lr 0.02 --batch-size 8 {LAST}", STEADY),
        ("amount", f"{TANH} {HEAVY} --lr 0.01 --batch-size 4 {LAST}", STEADY),
        ("many", f"{net('tanh', 1)} {SGD} --lr 0.2 --batch-size 2 {LAST}", STEADY),
    )
    long = "--epochs 150 --valid 0.3"
    yield from each(
        "overfitting",
        ("noisy", f"{RELU} {ADAM} {long} --metric loss", LAST),
        ("noisy", f"{GELU} {HEAVY} {long} --metric loss", LAST),
        ("rough", f"{net('relu', 2, 64)} {ADAM} {long}", LAST),
        ("many", f"{RELU} {ADAM} {long} --epochs 80 --metric loss", LAST),
        ("rough", f"{TANH} --optimizer lbfgs {long}", LAST),
        ("noisy", f"{TANH} {RMS} --lr 0.01 {long} --metric loss", LAST),
    )
    sound = [f"{RELU} {ADAM}", f"{TANH} {SGD}", f"{GELU} {RMS}", f"{RELU} {HEAVY}", "--model svm"]
    names = ["many", "two", "amount", "wave", "ring"]
    ways = [(f"leaky-{n}", f"{s} --drop later", "LEAK") for n, s in zip(names, sound, strict=True)]
    yield from each("target-leak", *ways)
    yield from each(
        "badly-scaled",
        ("uneven-ring", "--model 'svm(c=10, gamma=scale)'", "--scale none"),
        ("uneven-wave", "--model 'svm(c=10, gamma=scale)'", "--scale none"),
        ("uneven-ring", "--model 'svm(c=1, gamma=0.2)'", "--scale none"),
        ("uneven-line", "--model 'svm(c=10, gamma=0.05)'", "--scale none"),
        ("amount", "--model 'svm(c=3, gamma=0.1)'", "--scale none"),
    )
    yield from each(
        "c-too-low",
        ("two", "--model 'svm(c=1, gamma=scale)'", "--model 'svm(c=1e-5, gamma=scale)'"),
        ("ring", "--model 'svm(c=1, gamma=scale)'", "--model 'svm(c=1e-3)'"),
        ("wave", "--model 'svm(c=10, gamma=scale)'", "--model 'svm(c=0.005, gamma=0.2)'"),
        ("many", "--model 'svm(linear, c=1)'", "--model 'svm(linear, c=1e-4)'"),
        ("amount", "--model 'linear-svm(c=1)'", "--model 'linear-svm(c=1e-5)'"),
    )
    machines = [
        ("many", "c=10"),
        ("two", "c=1"),
        ("amount", "c=3"),
        ("wave", "c=10"),
        ("ring", "c=1"),
    ]
    for cause, gammas in {"gamma-too-high": [30, 300], "gamma-too-low": [1e-6, 1e-4]}.items():
        for at, (data, c) in enumerate(machines):
            svm = f"--model 'svm({c}, gamma={{}})'".format
            yield from each(cause, (data, svm("scale"), svm(gammas[at % 2])))


def healthy() -> Iterator[tuple[str, str]]:
    """Data sets and flags. The last are at the edge of stability: full batches at a steady rate."""
    named = [f"{RELU} {ADAM}", f"{TANH} {HEAVY}", f"{GELU} {RMS}", f"{RELU} {SGD} --lr 0.2"]
    for data in ["many", "two", "amount", "wave", "ring", "noisy"]:
        yield from ((data, f"{flags} --epochs 40") for flags in named)
        yield from [(data, ""), (data, "--model linear"), (data, "--model svm")]
    yield from [("recall", f"--model 'gru(8)' {ADAM} --epochs 20"), ("rough", "")]
    yield from [(data, f"{TANH} --optimizer lbfgs --epochs 100") for data in ["amount", "wave"]]
    edge = "--batch-size full --schedule constant --epochs 600"
    for data in ["two", "ring"]:
        yield data, f"{net('tanh', 1, 16)} --optimizer sgd --lr 2 {edge}"
        yield data, f"{net('tanh', 2, 16)} --optimizer adam --lr 0.02 {edge}"
    yield "amount", f"{net('tanh', 1, 16)} --optimizer momentum --lr 0.2 {edge}"
