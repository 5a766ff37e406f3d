"""`Classifier`, `Regressor` and their files."""

import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ravine


def command(*arguments):
    line = [sys.executable, "-m", "ravine", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_a_frame_with_text_and_gaps_is_learnt(penguins):
    X, y = penguins
    model = ravine.Classifier(random_state=0).fit(X, y)
    assert model.score(X, y) > 0.97
    assert model.evaluate(X, y)["accuracy"] == pytest.approx(model.score(X, y))
    assert list(model.classes_) == sorted(set(y))
    assert {"loss", "valid_loss", "lr"} <= model.history_.keys()
    assert model.history_["loss"][-1] < model.history_["loss"][0]
    assert_array_equal(model.predict(X[X.columns[::-1]]), model.predict(X))


def test_every_kind_of_frame_gives_the_same_model(penguins, penguins_file):
    X, y = penguins
    expected = ravine.Classifier(epochs=3).fit(X, y).predict_proba(X)
    polars = pl.read_csv(penguins_file, null_values="NA")
    for frame in [
        polars.drop("species"),
        polars.drop("species").cast({"island": pl.Categorical}),
        X.convert_dtypes(),
        X.astype({"island": "category", "sex": object}),
        X.to_numpy(),
    ]:
        model = ravine.Classifier(epochs=3).fit(frame, polars["species"])
        assert_array_equal(model.predict_proba(frame), expected)


def test_files_are_those_of_the_command(penguins, penguins_file, tmp_path):
    X, y = penguins
    command("train", penguins_file, "--target=species", "--epochs=3", "-o", tmp_path / "a.ravine")
    ours = ravine.Classifier(epochs=3).fit(X, y)
    assert_array_equal(ravine.load(tmp_path / "a.ravine").predict_proba(X), ours.predict_proba(X))

    ours.save(tmp_path / "b.ravine")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "b.ravine", penguins_file)))
    assert_array_equal(printed["species"], ours.predict(X))
    scores = json.loads(command("evaluate", tmp_path / "b.ravine", penguins_file, "--json"))
    keys = ["loss", "accuracy", "log_loss"]
    assert ours.evaluate(X, y) == pytest.approx({key: scores[key] for key in keys})


def test_a_loaded_model_can_be_fitted_again(penguins, tmp_path):
    X, y = penguins
    first = ravine.Classifier(epochs=2, dtype=np.float64).fit(X, y)
    first.save(tmp_path / "a.ravine")
    again = ravine.load(tmp_path / "a.ravine").fit(X, y.to_numpy())
    assert again.settings_["dtype"] == "f64"
    assert_array_equal(again.predict_proba(X), first.predict_proba(X))


def test_a_damaged_or_absent_file_is_named(penguins, tmp_path):
    path = tmp_path / "cut.ravine"
    with pytest.raises(FileNotFoundError):
        ravine.load(path)
    ravine.Classifier(epochs=1).fit(*penguins).save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"cut\.ravine: .* cut short"):
        ravine.load(path)


@pytest.mark.parametrize(
    "labels",
    [[10, 9, -1], [True, False], [2.0, 1.0], ["b", "C", "a"], ["NA", "EU"], ["Yes", "yes", ""]],
)
def test_classes_keep_their_type_and_order(labels, rng):
    group = np.arange(90) % len(labels)
    X, y = np.eye(3)[group] + 0.01 * rng.normal(size=(90, 3)), np.array(labels)[group]
    model = pickle.loads(pickle.dumps(ravine.Classifier(epochs=30).fit(X, y)))
    assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert_array_equal(model.predict(X), y, strict=True)
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


def test_several_targets(rng):
    X = rng.normal(size=(300, 4))
    Y = 1e4 * X[:, :2] + 5
    assert ravine.Regressor(model="linear").fit(X, Y).score(X, Y) > 0.999
    assert ravine.Classifier(model="linear").fit(X, Y > 0).score(X, Y > 0) > 0.9


@pytest.mark.parametrize("model", ["dense(8) relu", "svm(c=1, gamma=0.1)", "linear-svm(c=1)"])
def test_sparse_rows_give_the_model_of_unscaled_dense_ones(model, rng):
    X = sparse.random_array((120, 9), density=0.4, rng=rng)
    y, settings = X.sum(axis=1), {"model": model, "scale": "none", "dtype": "f64"}
    ours, dense = (ravine.Regressor(**settings).fit(x, y) for x in (X, X.toarray()))
    for x in (X, X.toarray()):
        assert_allclose(ours.predict(x), dense.predict(x), atol=5e-3)


def test_an_svm_has_a_certificate_that_its_file_keeps(penguins, tmp_path):
    X, y = penguins
    assert not hasattr(ravine.Classifier(model="svm"), "predict_proba")
    assert hasattr(ravine.Classifier(model="svm(probability=true)"), "predict_proba")
    model = ravine.Classifier(model="svm(c=1, gamma=0.1)").fit(X, y)
    assert model.score(X, y) > 0.97
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], model.predict(X))
    assert 0 <= model.certificate_.gap < 1e-2 * model.certificate_.primal
    model.save(tmp_path / "svm.ravine")
    assert ravine.load(tmp_path / "svm.ravine").certificate_ == model.certificate_
    assert not hasattr(model.set_params(model="linear").fit(X, y), "certificate_")


def test_the_target_may_be_a_column(penguins_file):
    frame = pd.read_csv(penguins_file)
    model = ravine.Classifier(target="species", epochs=20).fit(frame)
    assert model.score(frame.drop(columns="species"), frame["species"]) > 0.9


def test_own_validation_rows_steer_but_do_not_train(rng):
    X = rng.normal(size=(200, 3))
    settings = {"epochs": 3, "patience": "none", "valid": 0}
    alone = ravine.Regressor(**settings).fit(X, X[:, 0])
    watched = ravine.Regressor(**settings).fit(X, X[:, 0], X_val=9 * X, y_val=X[:, 1])
    assert_array_equal(watched.predict(X), alone.predict(X))
    assert min(watched.history_["valid_loss"]) > 1


def test_a_resumed_run_equals_an_unbroken_one(penguins):
    settings = {"schedule": "constant", "patience": "none"}
    whole = ravine.Classifier(epochs=4, **settings).fit(*penguins)
    halves = ravine.Classifier(epochs=2, **settings).fit(*penguins)
    halves.set_params(epochs=4).fit(*penguins, resume=True)
    assert_allclose(halves.history_["loss"], whole.history_["loss"], rtol=0)


def test_divergence_advises_keywords(rng):
    X = rng.normal(size=(200, 3))
    with pytest.raises(
        ravine.DivergedError, match=r"step \d+.*; try scale='robust', lr=0"
    ) as caught:
        ravine.Regressor(optimizer="sgd", lr=10, scale="none").fit(X, 1e6 + X[:, 0])
    assert pickle.loads(pickle.dumps(caught.value)).step == caught.value.step > 0


def test_every_setting_is_a_documented_keyword():
    flags = {
        word[2:].replace("-", "_") for word in command("train", "-h").split() if word[:2] == "--"
    }
    keywords = ravine.Classifier().get_params().keys()
    assert keywords - flags == {"random_state", "n_jobs", "verbose"}
    assert all(f"\n{keyword} : " in ravine.Regressor.__doc__ for keyword in keywords)
    with pytest.raises(TypeError, match="did you mean 'random_state'"):
        ravine.Classifier(seed=1)
    with pytest.raises(TypeError, match="did you mean 'epochs'"):
        ravine.Classifier(max_iter=1)
    with pytest.raises(ValueError, match=r"model: expected text such as 'dense.*a list"):
        ravine.Classifier(model=[64, 64]).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "adamm"}, "optimizer: .*adam"),
        ({"lr": float("nan")}, "lr: expected a number above 0"),
        ({"n_jobs": 0}, "n_jobs: expected a whole number"),
        ({"task": "regress"}, "can only classify"),
    ],
)
def test_a_bad_setting_is_named(settings, message, penguins):
    with pytest.raises(ValueError, match=message):
        ravine.Classifier(**settings).fit(*penguins)


def test_the_command_does_not_import_numpy():
    check = "import sys, ravine.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
