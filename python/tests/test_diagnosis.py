import pickle

import numpy as np
import pytest

import ravine

rng = np.random.default_rng(0)
X = rng.normal(size=(500, 3))
y = np.sin(X[:, 0]) + X[:, 1]
SMALL = {"model": "dense(16) tanh", "epochs": 15}


def test_a_fix_goes_into_set_params():
    model = ravine.Regressor(**SMALL, lr=1e-5).fit(X, y)
    first, before = model.findings_[0], model.score(X, y)
    assert first.id == "rate-too-low"
    assert model.set_params(**first.fix).fit(X, y).score(X, y) > 0.9 > before
    assert model.findings_ == []


def test_a_diverged_run_raises_its_findings():
    model = ravine.Regressor(model="linear", optimizer="sgd", lr=50)
    with pytest.raises(ravine.DivergedError) as caught:
        model.fit(X, y)
    findings = pickle.loads(pickle.dumps(caught.value)).findings
    assert findings[0].id == "diverged"
    assert model.set_params(**findings[0].fix).fit(X, y).score(X, y) > 0.8


def test_the_report_is_written_shown_and_deepened_by_data(tmp_path):
    model = ravine.Classifier(**SMALL, lr=0.03).fit(X, np.where(y > 0, '"<up>"', "down"))
    report = pickle.loads(pickle.dumps(model)).report(tmp_path / "run.html")
    assert (tmp_path / "run.html").read_text(encoding="utf-8") == report.html
    assert "&lt;up&gt;" in report.html
    assert report._repr_html_().count('"') == 4
    assert "Hessian" not in report.html
    with pytest.warns(UserWarning, match="X is not what the model was trained on"):
        assert "Hessian" in model.report(X=X, y=model.predict(X)).html


@pytest.mark.filterwarnings("error")
def test_a_loaded_model_has_its_findings_and_curves(tmp_path):
    model = ravine.Regressor(**SMALL, lr=1e-5).fit(X, y)
    model.save(tmp_path / "model.ravine")
    loaded = ravine.load(tmp_path / "model.ravine")
    assert loaded.findings_ == model.findings_ != []
    assert "Learning rate" in loaded.report().html
    assert f"{model.metrics_['valid']['rmse']:.4g}" in loaded.report(X=X, y=y).html
