"""Tiny stand-ins for the files and variables that the manual's examples take for granted."""

import gzip
import shutil
import struct
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[2]
PENGUINS = "crates/ravine-cli/data/penguins.csv"

_EVERYWHERE = """
import numpy as np, pandas as pd, ravine
frame = X = pd.read_csv("penguins.csv")
y = frame.pop("species")
f, x, x0 = (lambda x: np.sum(x**4 + x**2)), [1.0, 2.0], [1.0, 2.0]
"""
_FITTED = """
model = ravine.Classifier(model="dense(4) tanh", epochs=2).fit(X, y)
model.save("penguins.ravine")
"""
_TORCH = """
import torch
module, loss_fn = torch.nn.Linear(2, 1), torch.nn.MSELoss()
batches = held_out = [(torch.eye(2), torch.tensor([[5.0], [-5.0]]))]
optimizer = torch.optim.SGD(module.parameters(), 1e-5)
"""
_BY_PAGE = {
    "curvature.md": _FITTED + _TORCH + "matvec, n = (lambda v: v * np.arange(1, 4)), 3",
    "diagnosis.md": _TORCH,
    "model-file.md": _FITTED,
    "scaling.md": "X, y = X[::10], y[::10]",
    "sequences.md": """
X, y = np.sin(np.arange(8 * 12 * 2)).reshape(8, 12, 2), np.arange(8) % 2
samples = np.sin(np.arange(2000) / 100)
""",
    "solvers.md": "t = np.arange(5.0); y = 2 * np.exp(-t / 2)",
}


def preamble(page):
    """Python that defines a page's variables."""
    return _EVERYWHERE + _BY_PAGE.get(page, "")


def write_files(folder):
    rng = np.random.default_rng(0)
    (folder / PENGUINS).parent.mkdir(parents=True)
    for name in (PENGUINS, "penguins.csv", "test.csv"):
        shutil.copy(ROOT / PENGUINS, folder / name)
    table = pd.read_csv(ROOT / PENGUINS).dropna()[::8]
    table = table.assign(**{name: rng.normal(size=len(table)) for name in ("y", "price")})
    table.to_csv(folder / "data.csv", index=False)
    table.assign(id=range(len(table))).to_csv(folder / "new.csv", index=False)
    table.rename(columns={"y": "strength"}).to_csv(folder / "concrete.csv", index=False)

    labels = np.arange(24) % 2
    rows = rng.normal(size=(24, 8)) + labels[:, None]
    np.save(folder / "x.npy", rows)
    np.save(folder / "y.npy", labels)
    pairs = (" ".join(f"{at}:{x:.2f}" for at, x in enumerate(row, 1)) for row in rows)
    sparse = "".join(f"{label} {row}\n" for label, row in zip(labels, pairs, strict=True))
    for name in ("a9a.gz", "a9a.t.gz", "news.gz"):
        (folder / name).write_bytes(gzip.compress(sparse.encode()))
    lines = (",".join(map(str, row)) + f":{y}\n" for row, y in zip(rows, labels, strict=True))
    series = "@classLabel true 0 1\n@data\n" + "".join(lines)
    for name in ("ACSF1_TRAIN.ts", "ACSF1_TEST.ts"):
        (folder / name).write_text(series)

    (folder / "mnist").mkdir()
    images = rng.integers(256, size=(4, 10, 10))
    for part in ("train", "t10k"):
        for name, array in {"images-idx3": images, "labels-idx1": labels[:4]}.items():
            header = struct.pack(f">2xBB{array.ndim}I", 8, array.ndim, *array.shape)
            (folder / f"mnist/{part}-{name}-ubyte").write_bytes(
                header + array.astype("u1").tobytes()
            )
    pictures = ROOT / "crates/ravine-data/tests/pictures"
    for name in ("photos/cat", "photos/dog", "new"):
        shutil.copytree(pictures / ("grey" if "cat" in name else "colour/turned"), folder / name)
