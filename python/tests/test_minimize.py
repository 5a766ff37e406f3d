"""`minimize` and `gradient_flow`, against recurrences and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ravine

CURVATURES = np.array([1.0, 10.0])


def bowl(x):
    return np.sum(CURVATURES * x**2) / 2


def test_a_plain_rule_takes_exactly_its_steps():
    r = ravine.minimize(bowl, [1, 1], optimizer="sgd", lr=0.05, steps=20)
    assert_allclose(r.path, (1 - 0.05 * CURVATURES) ** np.arange(21)[:, None], rtol=1e-12)
    assert_allclose(r.values, [bowl(x) for x in r.path], rtol=1e-12)
    assert (r.fun, r.stop, r.kind) == (r.values[-1], "steps", "not-critical")


def test_clipping_and_schedules_apply_when_asked():
    options = {"clip": "norm(1)", "schedule": "step(0.5, steps=1)"}
    r = ravine.minimize(bowl, [30, 40], optimizer="sgd", lr=1, steps=3, **options)
    assert_allclose(np.linalg.norm(np.diff(r.path, axis=0), axis=1), [1, 0.5, 0.25])


@pytest.mark.parametrize(
    ("f", "kind"),
    [
        (bowl, "minimum"),
        (lambda x: -bowl(x), "maximum"),
        (lambda x: x[0] * x[1], "saddle"),
        (lambda x: np.sum(x**3), "inconclusive"),
    ],
)
def test_the_end_is_classified(f, kind):
    assert ravine.minimize(f, [0, 0], steps=5).kind == kind


def test_divergence_ends_at_the_last_finite_point():
    with pytest.warns(RuntimeWarning, match="diverged"):
        r = ravine.minimize(bowl, [1, 1], optimizer="sgd", lr=10, steps=1000)
    assert r.stop == "diverged"
    assert np.isfinite(r.path).all()


def test_the_flow_of_a_bowl_is_exponential():
    r = ravine.gradient_flow(bowl, [[1.0, 2.0]], time=2)
    assert (r.stop, r.times[-1], r.x.shape) == ("time", 2, (1, 2))
    assert_allclose(r.path[:, 0], [1, 2] * np.exp(-CURVATURES * r.times[:, None]), atol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x0": [np.nan, 0]}, "not finite at the starting point"),
        ({"x0": []}, "empty"),
        ({"steps": -1}, "steps: "),
        ({"lr": -1}, "lr: "),
        ({"schedule": "plateau"}, "schedule: "),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ravine.minimize(bowl, **{"x0": [1, 1]} | options)


def test_a_result_that_is_no_solution_warns():
    t = np.arange(5.0)
    with pytest.warns(RuntimeWarning, match="Jacobian is zero"):
        ravine.least_squares(lambda b: b[0] * np.sin(b[1] * t) - np.sin(t), [0, 0])
    with pytest.warns(RuntimeWarning, match="converged at no critical point"):
        ravine.minimize(lambda x: 1e-12 * np.sum((x - 1) ** 2), [-1.0], optimizer="newton")


def test_an_objective_is_sent_to_its_own_method():
    class Bowl(ravine.Objective):
        def evaluate(self, x):
            return x @ x, 2 * x

    with pytest.raises(TypeError, match="its own `minimize"):
        ravine.minimize(Bowl(), [1.0])
