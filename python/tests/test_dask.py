"""Searches and cross-validation on a Dask cluster, whose workers are other processes."""

import os

import joblib
import pytest
from distributed import Client
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate

import ravine
from ravine.sklearn import SVC, MLPClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        yield client


def test_a_search_finds_what_it_finds_in_one_process(client, penguins):
    grid = {"model": ["linear", "dense(8) relu dropout(0.1)"], "lr": [0.001, 0.03]}
    search = GridSearchCV(ravine.Classifier(epochs=5, random_state=0), grid, cv=3)
    alone = clone(search).fit(*penguins)
    with joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=-1).fit(*penguins)
    assert_array_equal(search.cv_results_["mean_test_score"], alone.cv_results_["mean_test_score"])
    assert search.best_params_ == alone.best_params_


@pytest.mark.parametrize(
    "estimator",
    [
        ravine.Classifier(epochs=5, random_state=0),
        ravine.Classifier(model="svm(c=1, gamma=1)"),
        MLPClassifier(max_iter=5, random_state=0),
        SVC(),
    ],
)
def test_folds_are_fitted_on_the_workers_and_come_back(client, estimator, rng):
    X = rng.normal(size=(300, 4))
    y = X[:, 0] * X[:, 1] > 0
    with joblib.parallel_config(backend="dask"):
        folds = cross_validate(
            estimator,
            X,
            y,
            cv=3,
            scoring=lambda *_: os.getpid(),
            n_jobs=-1,
            return_estimator=True,
            return_indices=True,
        )
    assert set(folds["test_score"]) <= set(client.run(os.getpid).values())
    for fitted, rows in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        assert_array_equal(fitted.predict(X), clone(estimator).fit(X[rows], y[rows]).predict(X))


def test_a_worker_takes_only_its_own_share_of_the_cores(client):
    assert client.submit(lambda: ravine._core.default_threads()).result() == 1


def test_a_run_that_diverges_on_a_worker_brings_its_findings(client, rng):
    X = rng.normal(size=(200, 3))
    model = ravine.Regressor(model="dense(8) relu", optimizer="sgd", lr=1e3)
    with joblib.parallel_config(backend="dask"), pytest.raises(ravine.DivergedError) as caught:
        cross_validate(model, X, X[:, 0], cv=2, n_jobs=-1, error_score="raise")
    assert caught.value.findings
