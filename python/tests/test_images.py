"""Arrays of images, in the layouts that NumPy's and PyTorch's users have."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ravine

LAYOUTS = {
    "grey": lambda grey: grey,
    "one channel": lambda grey: grey[..., None],
    "one channel first": lambda grey: grey[:, None],
    "colour": lambda grey: np.stack([grey, grey[:, ::-1], grey], -1),
    "colour first": lambda grey: np.stack([grey, grey[:, ::-1], grey], 1),
}


def bars(seed, rows=128):
    """Noise, with one bright row or column."""
    rng = np.random.default_rng(seed)
    images, is_upright = rng.integers(100, size=(rows, 8, 8)), rng.random(rows) < 0.5
    images[np.arange(rows), rng.integers(8, size=rows)] = 255
    images[is_upright] = images[is_upright].mT
    return images.astype(np.uint8), np.where(is_upright, "upright", "flat")


@pytest.mark.parametrize("as_floats", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_cnn_slides_over_both_axes(layout, as_floats, tmp_path):
    def laid_out(images):
        return LAYOUTS[layout](images / 255 if as_floats else images)

    (x, y), (fresh, truth) = bars(0), bars(1)
    model = ravine.Classifier(model="cnn", epochs=12, valid=0).fit(laid_out(x), y)
    assert model.settings_["model"].startswith("conv(32, 3" if "colour" in layout else "conv(16, 3")
    assert model.score(laid_out(fresh), truth) > 0.95
    model.save(tmp_path / "bars.ravine")
    loaded = ravine.load(tmp_path / "bars.ravine")
    assert_array_equal(loaded.predict_proba(laid_out(fresh)), model.predict_proba(laid_out(fresh)))


def test_a_model_reads_any_layout_of_its_images():
    x, y = bars(0)
    model = ravine.Classifier(model="cnn", epochs=1).fit(x, y)
    for layout in ("one channel", "one channel first"):
        assert_array_equal(model.predict_proba(LAYOUTS[layout](x)), model.predict_proba(x))
    with pytest.raises(ValueError, match=r"shape \[8, 8, 3\], but the model was trained on"):
        model.predict(LAYOUTS["colour"](x))
    with pytest.raises(ValueError, match="X has no rows"):
        model.predict(x[:0])


@pytest.mark.parametrize("layers", ["conv(4, 3, pad=causal) relu", "conv(4, 3) gru(4)"])
def test_square_rows_stay_sequences_for_a_model_of_sequences(layers):
    x, y = bars(0)
    model = ravine.Classifier(model=layers, epochs=1, diagnose="none").fit(x / 255, y)
    assert_array_equal(model.predict_proba(list(x / 255)), model.predict_proba(x / 255))


def test_a_path_is_read_as_the_command_reads_it(penguins, penguins_file):
    X, y = penguins
    settings = {"model": "linear", "epochs": 2}
    from_file = ravine.Classifier(**settings, target="species").fit(penguins_file)
    from_frame = ravine.Classifier(**settings).fit(X, y)
    assert_array_equal(from_file.predict_proba(X), from_frame.predict_proba(str(penguins_file)))
    assert from_file.evaluate(penguins_file) == from_frame.evaluate(X, y)
    with pytest.raises(ValueError, match=r"absent\.csv"):
        from_file.predict("absent.csv")


def test_a_folder_of_mixed_sizes_is_resized(tmp_path):
    pictures = Path(__file__).parents[2] / "crates/ravine-data/tests/pictures"
    for name in ("grey/deep.png", "grey/plain.jpeg", "colour/large.png", "colour/plain.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(pictures / name, tmp_path / name)
    model = ravine.Classifier(model="linear").fit(tmp_path)
    assert model.predict(tmp_path).tolist() == ["colour", "colour", "grey", "grey"]
    assert model.evaluate(tmp_path)["accuracy"] == 1
