"""`Classifier` and `Regressor` read arrays where they lie, and make only the encoded copy."""

import ctypes
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import ravine

SMALL = {"model": "linear", "epochs": 1, "diagnose": "none"}


def peak_growth(work):
    """By how many bytes the resident memory rose at its highest."""

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    # Freed memory that is still resident would hide a copy.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    work()
    return peak() - before


def sparse_rows(x):
    return sparse.csr_array(x.astype(np.float32))


# Each form of the same values, and the bytes that one value takes once it is encoded.
FORMS = {
    "float32": (lambda x: x.astype(np.float32), 4),
    "float64 by columns": (lambda x: np.asfortranarray(x, np.float64), 4),
    "int64, sliced": (lambda x: x.astype(np.int64)[:, 1:], 4),
    "frame": (lambda x: pd.DataFrame(x.astype(np.float32)).add_prefix("x"), 4),
    "sparse": (sparse_rows, 0),
    "images of bytes": (lambda x: np.tile(x, 4).reshape(-1, 32, 64), 0),
    "images of floats": (lambda x: x.astype(np.float32).reshape(-1, 8, 16, 4), 4),
}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("form", FORMS)
def test_a_fit_makes_at_most_the_encoded_copy(form, rng):
    # Enough rows to dwarf each thread's few megabytes of buffers.
    values, y = rng.integers(1, 256, (24_000, 512), np.uint8), rng.normal(size=24_000)
    make, encoded = FORMS[form]
    x = make(values)
    ravine.Regressor(**SMALL).fit(x[:300], y[:300])
    growth = peak_growth(lambda: ravine.Regressor(**SMALL).fit(x, y))
    # Any other copy would take four bytes a value, or more.
    assert growth < (encoded + 2.5) * values.size


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda x, kind=kind: x.astype(kind)
            for kind in ("?", "i1", "u2", "i4", "u8", "f2", "f4")
        ),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(np.longdouble),
        np.asfortranarray,
        lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, 1::3],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(b"0" + x.tobytes(), offset=1).reshape(x.shape),
        lambda x: np.rec.fromarrays([x.astype("u1"), x]).f1,
        lambda x: pd.DataFrame(x, copy=False),
    ],
)
def test_every_type_and_layout_gives_the_same_model(make, rng):
    x, y = rng.integers(2, size=(50, 3)).astype(float), rng.normal(size=50)
    expected = ravine.Regressor(**SMALL).fit(x, y).predict(x)
    assert_array_equal(ravine.Regressor(**SMALL).fit(make(x), y).predict(make(x)), expected)


def test_sparse_rows_of_any_type_or_with_no_entries(rng):
    x, y = sparse.csr_array(rng.integers(2, size=(50, 3))), rng.normal(size=50)
    model = ravine.Regressor(**SMALL).fit(x, y)
    for kind in (bool, np.float32, np.float64):
        assert_array_equal(model.predict(x.astype(kind)), model.predict(x))
    assert_array_equal(model.predict(sparse.csr_array((2, 3))), model.predict(np.zeros((2, 3))))
