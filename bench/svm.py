"""Times SVMs on real data, and recomputes each fit's objective in float64.

Usage: svm.py PEER[,PEER ...] [CASE ...]      PEER is ravine, intelex or sklearn.

It prints one JSON line for each case and peer. `large` (the default), `small` and `linear`
stand for groups of them.

Every peer gets the input form that suits it best (dense float32 unless the data is text), a 2 GB
kernel cache and its default tolerance. Ravine runs in `bench/svm`;
`svm.py save CASE ...` keeps that program's input in target/svm-cases.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from itertools import combinations, product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from harness import ROOT, built
from scipy.sparse import csr_matrix, issparse
from sklearn.datasets import load_svmlight_files
from sklearn.metrics import accuracy_score, r2_score
from sklearn.metrics.pairwise import rbf_kernel

DATA = ROOT.parent / "shared" / "data"
PEERS = {"sklearn": "sklearn.svm", "intelex": "sklearnex.svm"}


@cache
def libsvm_pair(folder: str, train: str, test: str, dense: bool = True) -> tuple:
    paths = [str(DATA / folder / name) for name in (train, test)]
    x, y, x_test, y_test = load_svmlight_files(paths, dtype=np.float32)
    if dense:
        return x.toarray(), y, x_test.toarray(), y_test
    for matrix in (x, x_test):
        matrix.indices = matrix.indices.astype(np.int32)
        matrix.indptr = matrix.indptr.astype(np.int32)
    return x, y, x_test, y_test


@cache
def housing() -> tuple:
    """Standardised numbers and one-hot categories; a seeded fifth of the rows is the test set."""
    table = pd.read_csv(DATA / "california-housing" / "housing.csv.gz")
    y = table.pop("median_house_value").to_numpy() / 1e5
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])
    categories = pd.get_dummies(table.pop("ocean_proximity"))
    table = table.fillna(table.iloc[train].median())
    table = (table - table.iloc[train].mean()) / table.iloc[train].std(ddof=0)
    x = np.hstack([table, categories]).astype(np.float32)
    return x[train], y[train], x[test], y[test]


@cache
def mnist(rows: int) -> tuple:
    def read(name: str, header: int) -> np.ndarray:
        unpacked = gzip.decompress((DATA / "mnist" / name).read_bytes())
        return np.frombuffer(unpacked, np.uint8, offset=header)

    def part(prefix: str) -> tuple[np.ndarray, np.ndarray]:
        images = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
        return images.astype(np.float32) / 255, read(f"{prefix}-labels-idx1-ubyte.gz", 8)

    x, y = part("train")
    return x[:rows], y[:rows], *part("t10k")


def sample(load: Callable[[], tuple], rows: int) -> tuple:
    x, y, x_test, y_test = load()
    kept = np.random.default_rng(0).permutation(len(y))[:rows]
    return x[kept], y[kept], x_test[:rows], y_test[:rows]


a9a = partial(libsvm_pair, "a9a", "a9a.gz", "a9a.t.gz")
ijcnn1 = partial(libsvm_pair, "ijcnn1", "ijcnn1.trn.gz", "ijcnn1.tst.gz")
letter = partial(libsvm_pair, "letter", "letter.scale.gz", "letter.scale.t.gz")
reuters = partial(libsvm_pair, "reuters-money-fx", "reuters.trn.gz", "reuters.tst.gz", False)
sector = partial(libsvm_pair, "sector", "sector.scale.gz", "sector.t.scale.gz", False)
svmguide1 = partial(libsvm_pair, "svmguide1", "svmguide1", "svmguide1.t.gz")

LARGE = {
    "a9a": (a9a, "SVC", {"C": 1, "gamma": 0.05}),
    "a9a-c100": (a9a, "SVC", {"C": 100, "gamma": 0.08}),
    "ijcnn1": (ijcnn1, "SVC", {"C": 32, "gamma": 2}),
    "letter": (letter, "SVC", {"C": 16, "gamma": 4}),
    "mnist-20k": (partial(mnist, 20_000), "SVC", {"C": 10, "gamma": 0.02}),
    "reuters": (reuters, "SVC", {"C": 10, "gamma": 1}),
    "housing": (housing, "SVR", {"C": 10, "gamma": 0.2, "epsilon": 0.1}),
}
SMALL = {
    f"{name}@{rows}": (partial(sample, load, rows), kind, settings)
    for name, (load, kind, settings) in LARGE.items()
    for rows in (100, 500, 2000)
}
CASES = (LARGE | SMALL) | {
    "svmguide1": (svmguide1, "SVC", {"C": 1, "gamma": 0.25}),
    "svmguide1-wide": (svmguide1, "SVC", {"C": 100, "gamma": 0.001}),
    "mnist-60k": (partial(mnist, 60_000), "SVC", {"C": 10, "gamma": 0.02, "cache_size": 200}),
    "linear-a9a": (partial(a9a, False), "LinearSVC", {"C": 1}),
    "linear-reuters": (reuters, "LinearSVC", {"C": 1}),
    "linear-sector": (sector, "LinearSVC", {"C": 1}),
    "linear-mnist-20k": (partial(mnist, 20_000), "LinearSVC", {"C": 1}),
}
GROUPS = {"large": LARGE, "small": SMALL, "linear": [c for c in CASES if c.startswith("linear")]}


def dense64(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix, np.float64)


def quadratic(vectors: Any, a: np.ndarray, gamma: float) -> float:
    vectors = vectors.astype(np.float64)
    blocks = (slice(i, i + 1000) for i in range(0, len(a), 1000))
    return sum(a[i] @ rbf_kernel(vectors[i], vectors, gamma=gamma) @ a for i in blocks)


def dual_objective(model: Any, x: Any, y: np.ndarray, settings: dict) -> float:
    """The minimised dual, summed over pairs of classes."""
    table, support, gamma = dense64(model.dual_coef_), model.support_, settings["gamma"]
    if "epsilon" in settings:
        a = table[0]
        linear = settings["epsilon"] * abs(a).sum() - y[support] @ a
        return float(quadratic(x[support], a, gamma) / 2 + linear)
    classes, total = np.unique(y, return_inverse=True)[1][support], 0.0
    for i, j in combinations(range(len(table) + 1), 2):
        a = np.where(classes == i, table[j - 1], 0) + np.where(classes == j, table[i], 0)
        total += quadratic(x[support[a != 0]], a[a != 0], gamma) / 2 - abs(a).sum()
    return float(total)


def primal_objective(model: Any, x: Any, y: np.ndarray, settings: dict) -> float:
    """liblinear's squared hinge with a penalised intercept, summed over the classes."""
    w, b = dense64(model.coef_), dense64(model.intercept_)
    signs = np.where(y[:, None] == np.unique(y)[-len(w) :], 1, -1)
    slack = np.maximum(0, 1 - signs * (x.astype(np.float64) @ w.T + b))
    return float(((w**2).sum() + b @ b) / 2 + settings["C"] * (slack**2).sum())


def timed(work: Callable[[], Any]) -> tuple:
    """The best time of up to 20 runs that start within 1 second, and the result."""
    times: list[float] = []
    while len(times) < 20 and sum(times) < 1:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def run_peer(peer: str, data: tuple, kind: str, settings: dict) -> tuple[dict, Any]:
    x, y, x_test, y_test = data
    estimator = getattr(import_module(PEERS[peer]), kind)
    fit_s, model = timed(lambda: estimator(**settings).fit(x, y))
    predict_s, predictions = timed(lambda: model.predict(x_test))
    score = (r2_score if kind == "SVR" else accuracy_score)(y_test, predictions)
    return {"fit_s": fit_s, "predict_s": predict_s, "score": score}, model


def save(folder: Path, data: tuple, kind: str, settings: dict) -> None:
    x, y, x_test, y_test = data
    folder.mkdir(parents=True, exist_ok=True)
    if kind != "SVR":
        y, y_test = (np.searchsorted(np.unique(y), labels) for labels in (y, y_test))
    for name, matrix, targets in (("train", x, y), ("test", x_test, y_test)):
        targets.astype("<f8").tofile(folder / f"{name}.targets")
        if issparse(matrix):
            matrix = csr_matrix(matrix).sorted_indices()
            matrix.indptr.astype("<u8").tofile(folder / f"{name}.starts")
            matrix.indices.astype("<u4").tofile(folder / f"{name}.indices")
        (matrix.data if issparse(matrix) else matrix).astype("<f4").tofile(
            folder / f"{name}.values"
        )
    case = settings | {"kind": kind, "columns": x.shape[1]}
    (folder / "case.json").write_text(json.dumps(case))


def run_ravine(data: tuple, kind: str, settings: dict) -> tuple[dict, Any]:
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder), data, kind, settings)
        figures = json.loads(subprocess.check_output([built("svm"), folder]))
        fitted = json.loads((Path(folder) / "model.json").read_text())
    return figures, SimpleNamespace(**{name: np.array(value) for name, value in fitted.items()})


def main(peers: str, *names: str) -> None:
    cases = [case for name in names or ["large"] for case in GROUPS.get(name, [name])]
    for case, peer in product(cases, peers.split(",")):
        load, kind, settings = CASES[case]
        data, linear = load(), kind == "LinearSVC"
        settings = settings if linear else {"cache_size": 2000} | settings
        if peer == "save":
            save(ROOT / "target" / "svm-cases" / case, data, kind, settings)
            continue
        run = run_ravine if peer == "ravine" else partial(run_peer, peer)
        figures, model = run(data, kind, settings)
        objective = (primal_objective if linear else dual_objective)(model, *data[:2], settings)
        row = {"peer": peer, "case": case, **figures, "objective": objective}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
