"""The SVM classes, against scikit-learn's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

import ravine.sklearn

RANDOM = np.random.default_rng(0)
X, LATER = RANDOM.normal(size=(2, 120, 5)) * (RANDOM.random((2, 120, 5)) < 0.8)
NOISY = X + 0.5 * RANDOM.normal(size=X.shape)
WEIGHTS = RANDOM.random(120) + 0.5
BINARY = np.where(NOISY[:, 0] > 0.3, "a", "b")
CLASSES = 9 - 2 * NOISY[:, :4].argmax(axis=1)
NUMBERS = NOISY[:, 0] + X[:, 1] ** 2
KERNEL_CASES = [
    *[(name, y) for name in ("SVC", "NuSVC") for y in (BINARY, CLASSES)],
    *[(name, NUMBERS) for name in ("SVR", "NuSVR", "OneClassSVM")],
]


def pair(name, **options):
    return [getattr(module, name)(**{"tol": 1e-7} | options) for module in (ravine.sklearn, svm)]


def assert_close(ours, theirs, atol=2e-3):
    assert type(ours) is type(theirs)
    if sparse.issparse(ours):
        ours, theirs = ours.toarray(), theirs.toarray()
    assert_allclose(ours, theirs, atol=atol, strict=True)


def assert_same(ours, theirs, later=LATER):
    fitted = {name for name in vars(theirs) if name.endswith("_") and name[0] != "_"}
    assert fitted <= vars(ours).keys()
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    for name in ("intercept_", "coef_", "offset_", "class_weight_"):
        if hasattr(theirs, name):
            assert_close(getattr(ours, name), getattr(theirs, name))
    if hasattr(theirs, "decision_function"):
        assert_close(ours.decision_function(later), theirs.decision_function(later))
        assert_array_equal(ours.predict(later), theirs.predict(later), strict=True)
    else:
        assert_close(ours.predict(later), theirs.predict(later))


@pytest.mark.parametrize(("name", "y"), KERNEL_CASES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_each_formulation_has_the_same_attributes(name, y, form):
    ours, theirs = (model.fit(form(X), y, WEIGHTS) for model in pair(name))
    ours = pickle.loads(pickle.dumps(ours))
    assert_same(ours, theirs, form(LATER))
    assert_array_equal(ours.support_, theirs.support_, strict=True)
    assert_array_equal(ours.n_support_, theirs.n_support_, strict=True)
    assert_close(ours.dual_coef_, theirs.dual_coef_, atol=1e-2)
    assert_close(ours.support_vectors_, theirs.support_vectors_, atol=0)
    assert (ours.shape_fit_, ours.fit_status_) == (theirs.shape_fit_, 0)
    assert abs(ours.certificate_.gap) < 1e-3 * abs(ours.certificate_.primal)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.02},
        {"kernel": rbf_kernel},
        {"C": np.inf, "gamma": 2},
        {"class_weight": "balanced", "shrinking": False, "cache_size": 0.001},
        {"decision_function_shape": "ovo"},
        {"break_ties": True},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("y", [BINARY, CLASSES])
def test_options(options, y):
    assert_same(*(model.fit(X, y) for model in pair("SVC", **options)))


def test_class_weights_leave_a_nu_svc_as_it_is():
    assert_same(*(model.fit(X, BINARY) for model in pair("NuSVC", class_weight={"a": 2})))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_predicting_in_blocks_changes_nothing(form):
    # Each of 600 rows of noise is a support vector, so 8,000 rows take more than one block.
    rows = np.random.default_rng(0).normal(size=(600, 2))
    model = ravine.sklearn.SVC().fit(form(rows), np.arange(600) % 20)
    many = model.decision_function(form(np.tile(rows[:100], (80, 1))))
    assert_allclose(many, np.tile(model.decision_function(form(rows[:100])), (80, 1)), atol=1e-9)


def test_a_precomputed_kernel():
    models = (model.fit(rbf_kernel(X), CLASSES) for model in pair("SVC", kernel="precomputed"))
    assert_same(*models, rbf_kernel(LATER[:7], X))


def test_single_precision_is_borrowed_but_reported_as_double():
    x = X.astype(np.float32)
    assert_same(*(model.fit(x, CLASSES) for model in pair("SVC", tol=1e-4)), x)


def test_probabilities_follow_the_sorted_classes():
    assert not hasattr(ravine.sklearn.SVC(), "predict_proba")
    with pytest.warns(FutureWarning, match="deprecated"):
        ours, theirs = [m.fit(X, CLASSES) for m in pair("SVC", probability=True, random_state=0)]
    # The folds differ, so agreement is statistical.
    assert abs(ours.predict_proba(LATER) - theirs.predict_proba(LATER)).mean() < 0.03
    assert_allclose(np.exp(ours.predict_log_proba(LATER)).sum(axis=1), 1)


def test_support_indexes_the_rows_that_were_passed():
    model = ravine.sklearn.SVC().fit(X, BINARY, np.arange(len(X)) >= 10)
    assert model.support_.min() >= 10
    assert_array_equal(X[model.support_], model.support_vectors_)


@pytest.mark.parametrize("name", ["SVC", "LinearSVC"])
def test_wide_indices_out_of_order_and_repeated(name):
    parts = np.hstack([X, X])[:, ::-1] / 2
    columns = np.tile(np.arange(10)[::-1] % 5, len(X))
    messy = sparse.csr_array((parts.ravel(), columns, np.arange(0, parts.size + 1, 10)))
    messy.indices, messy.indptr = messy.indices.astype(np.int64), messy.indptr.astype(np.int64)
    ours, theirs = pair(name)
    assert_same(ours.fit(messy, BINARY), theirs.fit(X, BINARY))
    assert_array_equal(messy.indices, columns)


def test_no_support_vectors():
    assert_same(*(model.fit(X, NUMBERS) for model in pair("SVR", epsilon=100)))


@pytest.mark.parametrize("name", ["SVC", "LinearSVC"])
def test_running_out_of_iterations_warns(name):
    with pytest.warns(ConvergenceWarning):
        model = pair(name, max_iter=1)[0].fit(X, BINARY)
    assert model.certificate_.stop == "iteration-limit"
    assert set(model.predict(X)) <= {"a", "b"}


def test_rows_that_cannot_be_separated_say_so():
    with pytest.raises(ValueError, match="cannot be separated"):
        ravine.sklearn.SVC(kernel="linear", C=np.inf).fit(X, BINARY)


@pytest.mark.parametrize(
    ("name", "y", "options"),
    [
        ("LinearSVC", BINARY, {"class_weight": {"a": 3}}),
        ("LinearSVC", CLASSES, {"class_weight": "balanced", "intercept_scaling": 5}),
        ("LinearSVC", CLASSES, {"loss": "hinge", "fit_intercept": False}),
        ("LinearSVC", BINARY, {"penalty": "l1", "C": 0.05}),
        ("LinearSVR", NUMBERS, {"epsilon": 0.2}),
        ("LinearSVR", NUMBERS, {"loss": "squared_epsilon_insensitive"}),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_linear_objectives(name, y, options, form):
    models = pair(name, max_iter=10**6, random_state=0, **options)
    assert_same(*(model.fit(form(X), y, WEIGHTS) for model in models), form(LATER))


@pytest.mark.parametrize("y", [BINARY, CLASSES])
def test_crammer_singer(y):
    models = pair("LinearSVC", multi_class="crammer_singer", max_iter=10**6, random_state=0)
    assert_same(*(model.fit(X, y) for model in models))


@pytest.mark.parametrize("options", [{"loss": "hinge"}, {"dual": True}])
def test_liblinears_refusals_are_kept(options):
    messages = []
    for model in pair("LinearSVC", penalty="l1", **options):
        with pytest.raises(ValueError, match="Unsupported") as caught:
            model.fit(X, BINARY)
        messages.append(str(caught.value).split("Parameters")[0])
    assert messages[0] == messages[1]
