import numpy as np
import pytest
import scipy.optimize
import scipy.sparse

import ravine

SOLVERS = ["lbfgs", "newton", "saddle-free", "hessian-free"]


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def wells(p):
    return p[0] ** 2 / 2 - p[1] ** 2 / 2 + p[1] ** 4 / 4


class Rosenbrock(ravine.Objective):
    def evaluate(self, x):
        return scipy.optimize.rosen(x), scipy.optimize.rosen_der(x)

    def hessian(self, x):
        return lambda v: scipy.optimize.rosen_hess_prod(x, v)


@pytest.mark.parametrize("n", [40, 700])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_spectrum_agrees_with_numpy(rng, n, dtype):
    matrix = scipy.sparse.random_array((n, n), density=8 / n, rng=rng)
    matrix = (matrix + matrix.T).astype(dtype)
    exact = np.linalg.eigvalsh(matrix.toarray().astype(float))
    s = ravine.spectrum(lambda v: matrix @ v.astype(dtype), n, k=3)
    assert s.converged
    np.testing.assert_allclose(s.top.values, exact[:-4:-1], rtol=1e-6)
    np.testing.assert_allclose(s.bottom.values, exact[:3], rtol=1e-6)
    np.testing.assert_allclose(matrix @ s.top.vectors[0], s.largest * s.top.vectors[0], atol=1e-4)
    assert abs(s.trace - exact.sum()) < 4 * s.trace_error + 1e-4
    assert np.trapezoid(s.density.values, s.density.grid) == pytest.approx(1, abs=1e-3)
    assert s.condition_is_bound == (n > 600)
    assert s.condition <= abs(exact).max() / abs(exact).min() * 1.01


def test_an_unconverged_spectrum_says_so():
    with pytest.warns(RuntimeWarning, match="not converged"):
        s = ravine.spectrum(lambda v: np.arange(1, 1001) * v, 1000, max_products=10)
    assert not s.converged
    assert "not converged" in repr(s)


@pytest.mark.parametrize(
    ("matvec", "n", "message"),
    [
        (lambda v: v[1:], 5, r"shape \[4\], not \[5\]"),
        (lambda v: np.roll(v, 1), 5, "symmetric"),
        (lambda v: v * np.nan, 5, "not finite"),
        (lambda v: v, 0, "at least 1"),
    ],
)
def test_bad_products_are_named(matvec, n, message):
    with pytest.raises(ValueError, match=message):
        ravine.spectrum(matvec, n)


@pytest.mark.parametrize("raised", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_a_callbacks_exception_comes_back_as_it_is(raised):
    class Failing(Rosenbrock):
        def hessian(self, x):
            raise raised

    with pytest.raises(type(raised)) as caught:
        Failing().minimize([0.0, 0.0], optimizer="newton")
    assert caught.value is raised


def test_curvature_and_products_agree_with_scipy(rng):
    x, v = rng.normal(size=(2, 6))
    hessian, g = scipy.optimize.rosen_hess(x), scipy.optimize.rosen_der(x)
    np.testing.assert_allclose(ravine.hvp(rosenbrock)(x, v), hessian @ v)
    for f in (rosenbrock, Rosenbrock()):
        c = ravine.curvature(f, x)
        np.testing.assert_allclose([c.smallest, c.largest], np.linalg.eigvalsh(hessian)[[0, -1]])
        assert c.best_rate == pytest.approx(g @ g / (g @ hessian @ g))
        assert c.condition == pytest.approx(np.linalg.cond(hessian))


def test_a_linear_models_curvature_is_that_of_its_inputs(rng):
    X = rng.normal(size=(300, 3)) * [1, 2, 3]
    y = X.sum(axis=1)
    model = ravine.Regressor(model="linear", optimizer="newton", scale="none").fit(X, y)
    design = np.column_stack([X, np.ones(300)])
    c = ravine.curvature(model, X, y)
    assert c.largest == pytest.approx(np.linalg.eigvalsh(2 * design.T @ design / 300)[-1], 1e-5)
    assert (c.rows, ravine.curvature(model, X, y, rows=100).rows) == (300, 100)
    assert 0.04 < c.largest_error / c.largest < 0.16


@pytest.mark.parametrize("optimizer", SOLVERS)
def test_every_solver_finds_rosenbrocks_minimum(optimizer):
    traced = ravine.minimize(rosenbrock, [-1.2, 1.0], optimizer=optimizer)
    written = Rosenbrock().minimize([-1.2, 1.0], optimizer=optimizer)
    for r in (traced, written):
        assert (r.stop, r.kind) == ("converged", "minimum")
        np.testing.assert_allclose(r.x, 1, rtol=1e-7)
    assert len(ravine.minimize(rosenbrock, [-1.2, 1.0], optimizer=optimizer, steps=3).path) == 4


def test_undamped_newton_finds_a_saddle_that_saddle_free_leaves():
    r = ravine.minimize(wells, [0.5, 0.3], optimizer="newton(damping=0)")
    assert r.kind == "saddle"
    np.testing.assert_allclose(abs(ravine.classify(wells, r.x).escape), [0, 1])
    assert ravine.minimize(wells, r.x, optimizer="saddle-free").fun == pytest.approx(-0.25)


def test_an_objective_without_a_hessian_suits_only_lbfgs():
    class Bowl(ravine.Objective):
        def evaluate(self, x):
            return x @ x, 2 * x

    assert Bowl().minimize([1.0, 2.0]).kind == "inconclusive"
    for optimizer, message in {"newton": "no second derivatives", "adam": "solver"}.items():
        with pytest.raises(ValueError, match=message):
            Bowl().minimize([1.0, 2.0], optimizer=optimizer)


def test_least_squares_agrees_with_curve_fit(rng):
    def model(t, a, rate, floor):
        return a * np.exp(-rate * t) + floor

    t = np.linspace(0, 4, 50)
    y = model(t, 2.5, 1.3, 0.5) + 0.05 * rng.normal(size=50)
    x, covariance = scipy.optimize.curve_fit(model, t, y, ftol=1e-14)
    fit = ravine.least_squares(lambda b: model(t, *b) - y, np.ones(3))
    np.testing.assert_allclose(fit.x, x, rtol=1e-6)
    np.testing.assert_allclose(fit.covariance, covariance, rtol=1e-4)
    np.testing.assert_allclose(fit.std_errors**2, np.diag(covariance), rtol=1e-4)
    np.testing.assert_allclose(fit.residuals, model(t, *fit.x) - y, atol=1e-12)
    with pytest.warns(RuntimeWarning, match="not converged"):
        assert ravine.least_squares(lambda b: model(t, *b) - y, np.ones(3), steps=1).stop == "steps"


def test_sensitivity_is_the_jacobians_singular_values(rng):
    matrix = rng.normal(size=(2, 5))
    s = ravine.sensitivity(lambda x: matrix @ x, np.ones(5))
    np.testing.assert_allclose(s.values, np.linalg.svdvals(matrix))
    np.testing.assert_allclose(matrix @ s.inputs[0], s.values[0] * s.outputs[0])


def test_a_models_sharpness_sensitivity_and_kind_follow_from_its_inputs(rng):
    X = rng.standard_normal((80, 3))
    y = X @ [3.0, 0.0, 4.0]
    settings = {"model": "linear", "optimizer": "newton", "scale": "none", "dtype": "f64"}
    model = ravine.Regressor(**settings, valid=0).fit(X, y)
    design = np.c_[X, np.ones(80)]
    largest = np.linalg.eigvalsh(2 * design.T @ design / 80)[-1]
    assert ravine.sharpness(model, X, y) == pytest.approx(largest, rel=1e-3)
    assert ravine.classify(model, X, y).kind == "minimum"
    found = ravine.sensitivity(model, X[:1])
    np.testing.assert_allclose(found.values * abs(found.inputs), [[3, 0, 4]], atol=1e-6)


@pytest.mark.parametrize(
    "curve",
    [
        lambda b, t: 2 / (1 + (t / b[0]) ** b[1]),
        lambda b, t: np.exp(-((t / b[0]) ** b[1])),
        lambda b, t: np.sqrt(b[0] * t) + b[1],
    ],
)
def test_a_time_of_zero_does_not_stop_a_fit(curve):
    t, truth = np.linspace(0, 5, 30), np.array([1.5, 0.7])
    fit = ravine.least_squares(lambda b: curve(b, t) - curve(truth, t), [1.0, 1.0])
    np.testing.assert_allclose(fit.x, truth, rtol=1e-6)


def test_one_large_parameter_does_not_hide_the_slope_of_another():
    assert ravine.classify(lambda x: ((x - [1e6, 1]) ** 2).sum(), [1e6, 6]).kind == "not-critical"


def test_single_precision_only_bounds_a_large_condition_number():
    found = ravine.spectrum(lambda v: (v * [1, 1e6]).astype("f4"), 2)
    assert (found.condition, found.condition_is_bound) == (1e5, True)
