"""Time `ravine.sklearn` beside scikit-learn, with the same parameters and seed.

    python bench/python.py rows                   predicting one row
    python bench/python.py tiny                   fitting the small network of bench/nets.py
    python bench/python.py tables [TABLE ...]     default MLP fits in float64, from ../shared

`bench/nets.py --peers ravine ravine-rust` compares a step through Python with one in Rust.
"""

import argparse
import sys
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import neural_network, svm

import ravine.sklearn


def both(name, **options):
    """Our estimator, and then scikit-learn's."""
    theirs = neural_network if name.startswith("MLP") else svm
    return [getattr(module, name)(**options) for module in (ravine.sklearn, theirs)]


def best(work, repeats=5, number=1):
    # Either library's idle threads spin for a moment after its last call.
    time.sleep(0.2)
    return min(timeit.repeat(work, repeat=repeats, number=number)) / number


def rows(_):
    random = np.random.default_rng(0)
    network = {"max_iter": 2, "random_state": 0}
    for name, columns, options in [
        ("MLPClassifier", 54, network),
        ("MLPRegressor", 8, network),
        ("MLPClassifier", 16, network | {"hidden_layer_sizes": (64, 64)}),
        ("MLPClassifier", 784, network | {"hidden_layer_sizes": (256, 128)}),
        ("SVC", 20, {}),
        ("LinearSVC", 20, {}),
    ]:
        x, y = random.normal(size=(1000, columns)), random.integers(0, 3, 1000)
        models = [model.fit(x, y) for model in both(name, **options)]
        times = [best(partial(model.predict, x[:1]), number=300) for model in models]
        yield f"{name} {columns} {options.get('hidden_layer_sizes', '')}", times, ""


def tiny(_):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(16 * 32, 16)), random.integers(0, 3, 16 * 32)
    options = {"hidden_layer_sizes": (64, 64), "batch_size": 32, "n_iter_no_change": np.inf}
    for dtype in ("float32", "float64"):
        models = both("MLPClassifier", max_iter=100, random_state=0, **options)
        times = [best(partial(model.fit, x.astype(dtype), y), repeats=3) for model in models]
        yield f"mlp-tiny {dtype}", times, agreement(*models)


def tables(names):
    sys.path.append(str(Path(__file__).resolve().parents[2] / "shared" / "peers"))
    import sets

    for name in names or sets.TABLES:
        table, y, test, _ = sets.split(*sets.table(name))
        x, y = sets.encode(table, test)[0].astype(np.float64), y.to_numpy()
        if name in sets.REGRESSION:
            y = (y - y.mean()) / y.std()
        models = both("MLPRegressor" if name in sets.REGRESSION else "MLPClassifier")
        fits = [partial(model.set_params(random_state=0).fit, x, y) for model in models]
        yield name, [best(fit, repeats=1) for fit in fits], agreement(*models)


def agreement(ours, theirs):
    pairs = zip(ours.loss_curve_, theirs.loss_curve_, strict=False)
    gap = max(abs(own - expected) for own, expected in pairs)
    return f"{ours.n_iter_} and {theirs.n_iter_} epochs, losses within {gap:.0e}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases = {case.__name__: case for case in (rows, tiny, tables)}
    parser.add_argument("what", choices=cases)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    print("| Milliseconds | Ravine | scikit-learn | Ratio | |\n|---|--:|--:|--:|---|")
    ratios = []
    for name, (ours, theirs), note in cases[arguments.what](arguments.names):
        ratios.append(theirs / ours)
        figures = f"{1e3 * ours:.4g} | {1e3 * theirs:.5g} | {ratios[-1]:.1f}x"
        print(f"| {name} | {figures} | {note} |", flush=True)
    print(f"| Geometric mean | | | {np.exp(np.mean(np.log(ratios))):.1f}x | |")


if __name__ == "__main__":
    main()
