"""Living in a Python process: threads, fork, signals and memory."""

import os
import signal
import sys
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import ravine
from ravine import _core
from ravine.sklearn import SVC, LinearSVC, MLPClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses fork, signals or /proc")

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(3000, 40)), RANDOM.integers(0, 2, 3000)
# Each is large enough to use several threads.
BRIEF = [
    ravine.Classifier(model="dense(256) relu", epochs=1, random_state=0),
    MLPClassifier(256, max_iter=1, random_state=0),
    SVC(),
    LinearSVC(random_state=0),
]
ENDLESS = {
    "Classifier": lambda: ravine.Classifier(epochs=10**9, patience="none").fit(X, Y),
    "lbfgs": lambda: MLPClassifier(2000, solver="lbfgs", tol=0, max_iter=10**9).fit(X, Y),
    "SVC": lambda: SVC(kernel="linear", C=1e9, max_iter=10**15).fit(X, Y),
    "jacobian": lambda: ravine.jacobian(lambda x: x + np.sum(np.sin(np.outer(x, x)), 1))(
        np.ones(3000)
    ),
    "least_squares": lambda: ravine.least_squares(
        lambda x: x + np.sum(np.sin(np.outer(x, x)), 1), np.ones(3000)
    ),
    "predict, Classifier": lambda: (
        ravine.Classifier(model="svm(c=1, gamma=1)").fit(X[:, :1], Y).predict(np.zeros((10**7, 1)))
    ),
    "predict, SVC": lambda: SVC().fit(X[:, :1], Y).predict(np.zeros((10**7, 1))),
    "gradient_flow": lambda: ravine.gradient_flow(
        lambda x: 1e9 * x[0] ** 2 + np.sum(np.sin(x[1] * X)), [1, 1], time=1
    ),
}


def answers(model):
    model = clone(model).fit(X[:600], Y[:600])
    return model.predict_proba(X)[:, 0] if hasattr(model, "predict_proba") else model.predict(X)


def name_of(model):
    return type(model).__name__


@pytest.mark.parametrize("model", BRIEF, ids=name_of)
def test_eight_fits_in_threads_equal_the_serial_one(model):
    expected = answers(model)
    with ThreadPoolExecutor(8) as threads:
        for result in threads.map(answers, [model] * 8):
            assert_array_equal(result, expected)


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_work_after_fork():
    expected = [answers(model) for model in BRIEF]
    with get_context("fork").Pool(1) as child:
        assert_array_equal(np.hstack(child.map_async(answers, BRIEF).get(120)), np.hstack(expected))


@pytest.fixture
def ctrl_c():
    """Comes from another Python thread, which can run only while the GIL is released."""

    def press():
        main = threading.main_thread().ident
        # It waits until the main thread has stayed in one call for a while.
        seen = None
        while seen != (now := sys._current_frames()[main].f_lasti):
            seen = now
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=press)
    yield thread.start
    thread.join()
    signal.signal(signal.SIGINT, handler)


@on_linux
@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_ends_a_run(name, ctrl_c):
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[name]()


@on_linux
def test_ctrl_c_leaves_a_model_that_resumes(ctrl_c):
    model = ravine.Classifier(epochs=10**9, patience="none")
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert model.stop_ == "interrupted"
    assert model.set_params(max_time=0.01).fit(X, Y, resume=True).stop_ == "max-time"


@on_linux
def test_ctrl_c_keeps_an_mlp_with_a_warning(ctrl_c):
    model = MLPClassifier(max_iter=10**9, n_iter_no_change=np.inf)
    ctrl_c()
    with pytest.warns(UserWarning, match="interrupted by user"):
        model.fit(X, Y)
    assert model.predict(X).shape == Y.shape


@on_linux
def test_memory_is_flat_over_2000_fits():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def fit(rounds):
        for _ in range(rounds):
            for model in models:
                model.fit(X[:20, :3], Y[:20]).predict(X[:2, :3])

    models = [
        ravine.Classifier(model="dense(8)", epochs=1),
        MLPClassifier(8, max_iter=1),
        SVC(),
        LinearSVC(),
    ]
    with warnings.catch_warnings(action="ignore"):
        fit(50)
        before = resident()
        fit(500)
    assert resident() - before < 2**21


@pytest.mark.parametrize("model", [MLPClassifier(2, max_iter=1), LinearSVC()], ids=name_of)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inputs_are_borrowed(model, dtype):
    x = np.tile(X, 10).astype(dtype)
    x.flags.writeable = False
    tracemalloc.start()
    model.fit(x, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_progress_is_shown_when_asked(capsys):
    ravine.Classifier(epochs=1).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    ravine.Classifier(epochs=10**9, patience="none", max_time=1.5, verbose=True).fit(X, Y)
    settings, progress, *_ = capsys.readouterr().err.splitlines()
    assert "optimizer=" in settings
    assert progress.startswith("training 0%")


def test_a_panic_is_an_ordinary_exception():
    # No public call is known to panic, so this step reads a value that does not exist.
    with pytest.raises(RuntimeError, match="bug in Ravine"):
        _core.Derivative(_core.Program(1, [("exp", [5], [1], None)]), "grad")
