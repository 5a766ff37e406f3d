import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial import legendre
from numpy.testing import assert_allclose, assert_array_equal

import ravine


def ragged(rng, rows=60):
    X = [rng.normal(size=(rng.integers(3, 12), 2)) for _ in range(rows)]
    return X, np.array(["up" if row[-1, 0] > 0 else "down" for row in X])


def test_legs_is_the_legendre_projection():
    x = np.linspace(-1, 1, 20_001)
    series = np.array([0.3, -1.0, 0.5, 0.0, 0.2])
    memory = ravine.Hippo("legs", 8).update(legendre.legval(x, series))
    assert_allclose(memory.coefficients[:5] * np.sqrt(2 * np.arange(5) + 1), series, atol=1e-3)
    assert_allclose(memory.reconstruct(5), legendre.legval(x[::5000], series), atol=5e-3)
    assert memory.span == (0, 20_000)


@pytest.mark.parametrize("measure", ["legs", "legt", "lagt"])
def test_a_memory_is_the_same_in_any_chunks(measure, rng):
    samples, times = rng.normal(size=(50, 3)), rng.uniform(0.5, 2, 50).cumsum()
    whole, parts = ravine.Hippo(measure, 6).update(samples, times), ravine.Hippo(measure, 6)
    for step in range(50):
        parts.update(samples[step : step + 1], times[step])
    assert_array_equal(parts.coefficients, whole.coefficients)
    assert whole.coefficients.shape == (3, 6)
    assert_allclose(whole.reconstruct(4)[-1], whole.reconstruct_at(times[-1]))


@pytest.mark.parametrize("measure", ["legt", "lagt"])
def test_a_memory_is_the_same_in_any_unit_of_time(measure, rng):
    samples, ticks = rng.normal(size=500), np.arange(500)
    plain = ravine.Hippo(measure, 16, window=1000).update(samples)
    for times in (ticks / 1000, ticks.astype("timedelta64[ms]"), ticks.astype("datetime64[ms]")):
        memory = ravine.Hippo(measure, 16, window=1).update(samples, times)
        assert_allclose(memory.coefficients, plain.coefficients, atol=1e-10)


def test_memories_and_streams_are_saved_and_forked(rng):
    X, y = ragged(rng, 8)
    stream = ravine.Classifier(model="gru(3)", epochs=1).fit(X, y).stream()
    memory = ravine.Hippo("legt", 5).update(X[0][:1], [0.5])
    stream.predict(X[0])
    forks = [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
    *others, own = [fork(memory) for fork in forks] + [memory]
    for other in others:
        assert_array_equal(
            other.update(X[1]).coefficients, copy.copy(own).update(X[1]).coefficients
        )
    *answers, expected = [it.predict_proba(X[1]) for it in [f(stream) for f in forks] + [stream]]
    assert_array_equal(answers, [expected] * 3)


def test_a_memory_refuses_bad_input():
    memory = ravine.Hippo("legs", 4).update(1.0)
    for call, cause in [
        (lambda: memory.update([np.nan]), "NaN"),
        (lambda: memory.update(np.zeros((2, 2))), "as before"),
        (lambda: memory.update([1, 2], [5, 4]), "rise"),
        (lambda: memory.reconstruct(-1), "cannot be -1"),
        (lambda: ravine.Hippo("legt", 32, step="forward").update(np.ones(200)), "unstable"),
        (lambda: ravine.Hippo("fourier"), "legs, legt, lagt"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_ragged_rows_learn_and_stream(rng):
    X, y = ragged(rng, 200)
    model = ravine.Classifier(model="gru(8)", lr=0.03, epochs=20, dtype="f64").fit(X, y)
    X, y = ragged(rng)
    assert model.score(X, y) > 0.85
    stream = pickle.loads(pickle.dumps(model)).stream()
    by_step = [stream.predict_proba(step)[0] for step in X[0]]
    assert_allclose(by_step[-1], model.predict_proba(X)[0], atol=1e-10)
    stream.reset()
    assert stream.predict(X[1])[-1] == model.predict(X)[1]
    with pytest.raises(ValueError, match="row 2"):
        model.predict([np.zeros((3, 2)), np.zeros((3, 1))])


def test_a_matrix_is_sequences_of_one_channel(rng, tmp_path):
    X, y = rng.normal(size=(20, 7)), rng.normal(size=20)
    flat, deep = (ravine.Regressor(model="lstm(3)", epochs=2).fit(x, y) for x in (X, X[..., None]))
    flat.save(tmp_path / "model")
    assert_array_equal(ravine.load(tmp_path / "model").predict(X), deep.predict(X[..., None]))
    assert flat.predict(X[:, :4]).shape == (20,)


def test_each_step_has_a_target(rng):
    X, _ = ragged(rng)
    y = [row[:, 0] > 0 for row in X]
    model = ravine.Classifier(model="rnn(4)", lr=0.05, epochs=40).fit(X, y)
    assert [row.shape for row in model.predict_proba(X)] == [(len(row), 2) for row in X]
    right = np.concatenate(model.predict(X)) == np.concatenate(y)
    assert model.score(X, y) == pytest.approx(right.mean()) == model.evaluate(X, y)["accuracy"]
    assert right.mean() > 0.9

    X = rng.normal(size=(8, 5, 2))
    several = ravine.Regressor(model="gru(3)", epochs=1).fit(X, X)
    one = ravine.Regressor(model="gru(3)", epochs=1, outputs="every").fit(X, X[..., 0])
    ahead = ravine.Regressor(model="gru(3)", epochs=1).fit(X, X[..., 0])
    assert several.predict(X).shape == X.shape
    assert one.predict(X).shape == ahead.predict(X).shape == (8, 5)
    assert (one.settings_["outputs"], ahead.settings_["outputs"]) == ("every", "last")


def test_a_list_of_arrays_has_a_target_for_each_step_even_if_they_are_equally_long(rng):
    X, Y = rng.normal(size=(8, 5, 2)), rng.normal(size=(8, 5))
    model = ravine.Regressor(model="gru(3)", epochs=1).fit(list(X), list(Y))
    assert model.predict(X[:, :3]).shape == (8, 3)


def test_a_step_without_a_target_does_not_count(rng):
    X = rng.normal(size=(8, 5, 2))
    numbers = np.concatenate([np.sign(X[:, :4, :1]), np.full((8, 1, 1), np.nan)], axis=1)
    words = np.where(np.isnan(numbers), None, np.where(numbers > 0, "up", "down"))
    for kind, y in [
        (ravine.Regressor, numbers),
        (ravine.Classifier, numbers),
        (ravine.Classifier, words),
    ]:
        model = kind(model="gru(3)", epochs=2).fit(X, y)
        assert model.evaluate(X, y) == pytest.approx(model.evaluate(X[:, :4], y[:, :4]), abs=1e-6)


def test_rows_may_be_padded_with_nan_or_be_data_frames(rng):
    X, y = ragged(rng, 12)
    frames = [pd.DataFrame(row, columns=["a", "b"]) for row in X]
    model = ravine.Classifier(model="gru(3)", epochs=1).fit(frames, y)
    padded = [np.pad(row, [(0, 12 - len(row)), (0, 0)], constant_values=np.nan) for row in X]
    for same in ([frame[["b", "a"]] for frame in frames], np.array(padded)):
        assert_allclose(model.predict_proba(same), model.predict_proba(X), atol=1e-6)
    with pytest.raises(ValueError, match="row 2: it has no column 'b'"):
        model.predict([frames[0], frames[1][["a"]]])
    with pytest.raises(ValueError, match=r"one sequence is X\[None\]"):
        model.predict(X[0][:, :1])
    with pytest.raises(ValueError, match="rows, steps and channels"):
        model.predict(X[0])


def test_images_of_bytes_and_of_numbers_agree(rng):
    X, y = rng.integers(0, 256, (12, 4, 3, 2), np.uint8), np.arange(12) % 2
    model = ravine.Classifier(model="pixels rnn(3)", epochs=1).fit(X, y)
    assert_allclose(model.predict_proba(X), model.predict_proba(X.astype(float)), atol=1e-6)
    assert ravine.Classifier(epochs=1).fit(X / 255, y).predict(X / 255).shape == (12,)


def test_gradient_norms_go_by_layer_and_step(rng):
    X, y = rng.normal(size=(6, 30, 2)), np.arange(6) % 2
    model = ravine.Classifier(model="orthogonal(4) dense(3)", epochs=0).fit(X, y)
    norms = model.gradient_norms(X, y)
    assert {name: len(steps) for name, steps in norms.items()} == {
        "1 orthogonal(4)": 30,
        "2 dense(3)": 1,
        "3 output": 1,
    }
    assert_allclose(norms["1 orthogonal(4)"], norms["1 orthogonal(4)"][-1], rtol=1e-4)
