"""The MLP classes, against scikit-learn's with the same seed."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning

import ravine.sklearn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(230, 7)) * (RANDOM.random((230, 7)) < 0.7)
WEIGHTS = RANDOM.random(230) + 0.1
TARGETS = {
    "binary": np.where(X[:, 0] + X[:, 1] > 0, "yes", "no"),
    "classes": 3 * X[:, :4].argmax(axis=1) - 2,
    "labels": (X[:, :3] > 0).astype(int),
    "number": X[:, 0] * X[:, 1] + X[:, 2],
    "numbers": np.sin(X[:, :2]),
    "counts": RANDOM.poisson(np.exp(X[:, 0] / 2)),
}


def pair(target, **options):
    name = "MLPClassifier" if target in ("binary", "classes", "labels") else "MLPRegressor"
    defaults = {"hidden_layer_sizes": (9, 5), "max_iter": 12, "random_state": 1, "alpha": 0.1}
    options = defaults | options
    if target == "counts":
        options["loss"] = "poisson"
    return [getattr(module, name)(**options) for module in (ravine.sklearn, neural_network)]


def assert_same(ours, theirs, x=X, rtol=1e-8):
    fitted = {name for name in vars(theirs) if name.endswith("_") and name[0] != "_"}
    assert {name for name in vars(ours) if name.endswith("_") and name[0] != "_"} == fitted
    for name in fitted:
        own, expected = getattr(ours, name), getattr(theirs, name)
        if name in ("coefs_", "intercepts_"):
            for a, b in zip(own, expected, strict=True):
                assert_allclose(a, b, rtol=rtol, atol=rtol, strict=True)
        elif expected is None or name in ("classes_", "out_activation_"):
            assert_array_equal(own, expected, strict=True)
        else:
            assert_allclose(own, expected, rtol=rtol, err_msg=name)
    if hasattr(theirs, "classes_"):
        assert_array_equal(ours.predict(x), theirs.predict(x), strict=True)
        assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=rtol, strict=True)
    else:
        assert_allclose(ours.predict(x), theirs.predict(x), rtol=rtol, atol=rtol, strict=True)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_every_loss_and_solver(target, solver, weights):
    models = pair(target, solver=solver, activation="tanh" if solver == "lbfgs" else "relu")
    assert_same(*(model.fit(X, TARGETS[target], weights) for model in models), rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "logistic", "hidden_layer_sizes": 4, "batch_size": 16, "shuffle": False},
        {"activation": "identity", "hidden_layer_sizes": (), "alpha": 0},
        {"beta_1": 0.5, "beta_2": 0.9, "epsilon": 1e-3, "batch_size": 1, "max_iter": 2},
        {"solver": "sgd", "learning_rate": "invscaling", "learning_rate_init": 0.1},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.1, "n_iter_no_change": 1},
        {"solver": "sgd", "nesterovs_momentum": False, "momentum": 0.5},
        {"early_stopping": True, "max_iter": 30, "learning_rate_init": 0.05},
        {"tol": 0.01, "n_iter_no_change": 2, "max_iter": 50},
    ],
    ids=str,
)
@pytest.mark.parametrize("target", ["binary", "classes", "numbers"])
def test_options_and_printed_progress(options, target, capsys):
    ours, theirs = pair(target, verbose=True, **options)
    ours.fit(X, TARGETS[target])
    printed = capsys.readouterr().out
    assert_same(ours, theirs.fit(X, TARGETS[target]))
    assert printed == capsys.readouterr().out


def test_a_whole_default_run_has_the_same_curve():
    ours, theirs = pair("classes", hidden_layer_sizes=100, max_iter=200, alpha=1e-4)
    assert_same(ours.fit(X, TARGETS["classes"]), theirs.fit(X, TARGETS["classes"]), rtol=1e-6)


def test_probabilities_are_clipped_only_in_the_reported_loss():
    models = pair("classes", max_iter=3)
    assert_same(*(model.fit(1e3 * X, TARGETS["classes"]) for model in models))


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray])
@pytest.mark.parametrize("options", [{}, {"early_stopping": True}, {"solver": "lbfgs"}], ids=str)
def test_other_forms_of_input(form, options):
    models = pair("labels", **options)
    assert_same(*(model.fit(form(X), TARGETS["labels"]) for model in models), form(X), 1e-6)


def test_wide_sparse_input_is_not_made_dense():
    rows = np.arange(20_000)
    wide = sparse.csr_array((np.ones(20_000), (rows, rows % 2 * 999_999)), (20_000, 1_000_000))
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    options = {"batch_size": 10_000, "learning_rate_init": 0.5, "activation": "identity"}
    model = pair("binary", hidden_layer_sizes=1, max_iter=4, **options)[0]
    assert model.fit(wide, rows % 2).score(wide, rows % 2) == 1


def test_single_precision_stays_single():
    x = X.astype(np.float32)
    ours, theirs = (model.fit(x, TARGETS["number"]) for model in pair("number"))
    for later in (x, X, x.astype(int)):
        assert_same(ours, theirs, later, rtol=1e-4)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_partial_fit_keeps_its_state_through_pickle(solver):
    ours, theirs = pair("classes", solver=solver, learning_rate="invscaling")
    y = TARGETS["classes"]
    for rows in (slice(0, 3), slice(3, 100), slice(100, None)):
        ours = pickle.loads(pickle.dumps(ours.partial_fit(X[rows], y[rows], classes=np.unique(y))))
        theirs.partial_fit(X[rows], y[rows], classes=np.unique(y))
    assert_same(ours, theirs)
    with pytest.raises(ValueError, match="classes not in"):
        ours.partial_fit(X[:1], [99])


def test_warm_starts_share_a_random_state():
    models = pair("binary", warm_start=True)
    for model in models:
        model.set_params(random_state=np.random.RandomState(3))
        model.fit(X, TARGETS["binary"]).fit(X, TARGETS["binary"])
    assert_same(*models)
    with pytest.raises(ValueError, match="same classes"):
        models[0].fit(X, TARGETS["classes"])


@pytest.mark.parametrize("target", TARGETS)
def test_a_few_rows_are_predicted_alike(target):
    models = [model.fit(X, TARGETS[target]) for model in pair(target, max_iter=1)]
    for rows in (1, 3, 8, 9):
        assert_same(*models, X[:rows])
    with pytest.raises(ValueError, match="contains NaN"):
        models[0].predict(np.nan * X[:1])


def test_edited_weights_take_effect():
    models = [model.fit(X, TARGETS["number"]) for model in pair("number")]
    for model in models:
        model.predict(X)
        model.coefs_[0][2] = 0
        model.intercepts_[1] = np.ones(5)
    assert_same(*models)
    models[0].coefs_[1] = np.ones((3, 5))
    with pytest.raises(ValueError, match="do not make a network"):
        models[0].predict(X)


@pytest.mark.parametrize("options", [{}, {"solver": "lbfgs"}, {"batch_size": 999}], ids=str)
def test_warnings_are_the_same(options):
    caught = []
    for model in pair("number", **options):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            model.fit(X, TARGETS["number"][:, None])
        caught.append([(warning.category, str(warning.message)[:38]) for warning in seen])
    assert caught[0] == caught[1]
    assert caught[0][-1][0] is ConvergenceWarning


def test_divergence_is_not_blamed_on_the_input():
    model = pair("number", solver="sgd", learning_rate_init=10, batch_size=10)[0]
    with pytest.raises(
        ravine.DivergedError, match=r"diverged at step \d+. Lower learning_rate_init"
    ):
        model.fit(X, 1e6 + TARGETS["number"])


def test_a_batch_of_no_weight_is_harmless():
    weights = np.arange(len(X)) >= 200
    model = pair("number", shuffle=False, batch_size=10)[0].fit(X, TARGETS["number"], weights)
    assert 0 < model.loss_curve_[-1] < model.loss_curve_[0]
