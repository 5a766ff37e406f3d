"""Fit NIST's 27 nonlinear regressions from both starts, with Ravine and with SciPy.

    python bench/nist.py FOLDER        the folder holds NIST's files, such as Misra1a.dat

A fit counts if every parameter has six correct digits. Ravine runs with its defaults, and its time
includes tracing, compiling and the standard errors. The last row gives SciPy whichever of its
settings solves each problem soonest, and nothing for a problem that none solves.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import scipy.optimize
from numpy import arctan, cos, exp, pi, sin

import ravine


def polynomial(b, x):
    return b[0] + x * polynomial(b[1:], x) if len(b) > 1 else b[0]


def rational(b, x):
    return polynomial(b[: (len(b) + 1) // 2], x) / (1 + x * polynomial(b[(len(b) + 1) // 2 :], x))


def peak(b, x):
    return b[0] * exp(-((x - b[1]) ** 2) / b[2] ** 2)


def wave(period, b, x):
    return b[0] * cos(2 * pi * x / period) + b[1] * sin(2 * pi * x / period)


MODELS = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut1 Chwirut2": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": lambda b, x: b[0] + wave(12, b[1:], x) + wave(b[3], b[4:], x) + wave(b[6], b[7:], x),
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1 Gauss2 Gauss3": lambda b, x: b[0] * exp(-b[1] * x) + peak(b[2:], x) + peak(b[5:], x),
    "Hahn1 Kirby2 Thurber": rational,
    "Lanczos1 Lanczos2 Lanczos3": lambda b, x: sum(b[i] * exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x, z: b[0] - b[1] * x * exp(-b[2] * z),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
}

TIGHT = {"jac": "cs", "ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 100_000}
FITTERS = {
    "Ravine": (ravine.least_squares, {}),
    "SciPy, defaults": (scipy.optimize.least_squares, {}),
    "SciPy trf, complex step, 1e-15": (scipy.optimize.least_squares, TIGHT),
    "SciPy lm, complex step, 1e-15": (scipy.optimize.least_squares, TIGHT | {"method": "lm"}),
}


def problems(folder):
    """The residuals, a start and the certified values of each fit."""
    for names, model in MODELS.items():
        for name in names.split():
            lines = (folder / f"{name}.dat").read_text().splitlines()
            table = np.loadtxt([line.split("=")[1] for line in lines[40:50] if "=" in line]).T
            y, *x = np.loadtxt(lines[60:]).T.copy()
            y = np.log(y) if name == "Nelson" else y
            for start in table[:2]:
                yield (lambda b, model=model, x=x, y=y: model(b, *x) - y), start, table[2]


def fit(fitter, options, residuals, start, certified):
    """The median time of five fits, and whether they are right."""
    times = []
    for _ in range(5):
        begun = time.perf_counter()
        x = fitter(residuals, start, **options).x
        times.append(time.perf_counter() - begun)
    return np.median(times), np.abs(x / certified - 1).max() < 1e-6


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    cases = list(problems(parser.parse_args().folder))
    warnings.filterwarnings("ignore")
    results = np.array([[fit(*fitter, *case) for case in cases] for fitter in FITTERS.values()])
    times, solved = results[..., 0], results[..., 1] == 1
    best = np.where(solved, times, np.inf)[1:].min(axis=0)
    rows = [*zip(FITTERS, solved.sum(axis=1), times.sum(axis=1), strict=True)]
    rows.append(("SciPy, the best for each", np.isfinite(best).sum(), best[best < np.inf].sum()))

    print(f"| | Solved of {len(cases)} | Total, ms | Ratio |\n|---|--:|--:|--:|")
    for name, count, total in rows:
        print(f"| {name} | {count} | {total * 1e3:.0f} | {total / times[0].sum():.1f}x |")


if __name__ == "__main__":
    main()
