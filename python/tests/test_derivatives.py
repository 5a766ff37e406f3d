"""Traced functions, against NumPy's values and finite differences."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special

import ravine
from ravine._tracing import functions, ufuncs

X = np.array([[0.3, -0.7, 0.55], [-0.15, 0.9, 0.42]])
A = np.arange(6.0).reshape(3, 2)


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def differences(f, x, h=1e-6):
    steps = h * np.eye(x.size).reshape(-1, *x.shape)
    slopes = [(1.0 * np.asarray(f(x + step)) - f(x - step)) / (2 * h) for step in steps]
    return np.moveaxis(slopes, 0, -1).reshape(np.shape(slopes[0]) + x.shape)


def check(f, x=X):
    # The slope of t f(x) by t is the traced function's own value.
    def scaled(z):
        return z[0] * f(z[1:].reshape(x.shape))

    slopes = ravine.jacobian(scaled)(np.append(1.0, x))
    assert_allclose(
        slopes[..., 0], 1.0 * np.asarray(f(x.copy())), rtol=1e-12, atol=1e-14, strict=True
    )
    expected = differences(f, x)
    assert_allclose(slopes[..., 1:].reshape(expected.shape), expected, rtol=1e-6, atol=1e-8)


def written_in_place(x):
    y = np.zeros_like(x)
    row = y[1]
    y[:, 0] = x[:, 2] ** 2
    y[0][1:] += x[1, :2]
    row *= np.sin(x[0])
    before = y[1, 0]
    y[1, 0] = 7
    return y + row + before


def written_through_flat(x):
    y = 1.0 * x
    y.T.flat[1:3] = x[1, 1] ** 2
    part = y.flat[:2]
    part *= 3
    return y


def results_are_not_views(x):
    row = 1.0 * x[:1]
    for result in (np.cumsum(row, 0), np.prod(row, 0), np.sum(row, ())):
        result *= 3
    return row


@pytest.mark.parametrize("name", ufuncs.RULES)
def test_each_elementwise_function(name):
    ufunc = getattr(np, name, None) or getattr(special, name)
    if name == "matmul":
        check(lambda x: ufunc(x, x.T))
    elif name in ("invert", "bitwise_and", "bitwise_or"):
        check(lambda x: ufunc(*[x > 0, x[::-1] < 0.5][: ufunc.nin]))
    else:
        shift = 2 * any(part in name for part in ("log", "sqrt", "power", "arccosh"))
        check(lambda x: ufunc(*[x + shift, 1.3 * x[0, ::-1]][: ufunc.nin]))


EXPRESSIONS = [
    lambda x: x[::-1, [2, 0, 0]] * x[0, None, ::-1] + x[X > 0.5].sum() + x[..., -1, None],
    lambda x: x**0 + x**3 + x**-2 + abs(x) ** 0.5 + 2**x + abs(x) ** 1.5,
    lambda x: np.exp(np.array([x[0, 0] * x[1, 1], x[0, 1]])) + np.array([x[0, 2], 1.0]),
    lambda x: np.array([x[0] * x[1], x[1]]) * [x[0, 0], 2, x[1, 1]],
    lambda x: sum(a * b for a, b in x.T) + x[:0].sum() + x[0, :0] @ x[1, :0],
    lambda x: A @ x + x[0] @ A @ x[:, 0] + (np.stack([x, 2 * x]) @ A).sum(),
    lambda x: np.dot(x, A) + x[0].dot(x[1]) + np.dot(2, x[0, 0]) + np.vdot(x, X),
    lambda x: np.sum(x, 0) + x.mean(axis=-1, keepdims=True) + x.sum((0, 1)) + np.mean(x),
    lambda x: np.max(x, 0) * np.min(x, 0) + np.amax(x) + np.amin(x),
    lambda x: np.prod(x) + np.prod(x, 1) + np.var(x, 1, ddof=1) + np.std(x),
    lambda x: np.cumsum(x, 1) + np.cumsum(x).reshape(2, 3) + np.diff(x, 2) + np.diff(x, axis=0),
    lambda x: (
        sum(np.linalg.norm(x[0], p) for p in (None, 1, 3, np.inf)) + np.linalg.norm(x, axis=0)
    ),
    lambda x: np.clip(x, -0.5, 0.5) + x.clip(min=0) + np.where((x > 0) & (x < 0.5), x**2, -x),
    lambda x: np.polyval(x[0], [1.0, 2.0]) + np.polyval([1, 2, 3], x[:, 0]),
    lambda x: np.outer(x[0], x[1]) + np.diag(x[0]) + np.trace(x) + np.diag(x.T @ x, 1).sum(),
    lambda x: np.tril(x) + 2 * np.triu(x, 1) + np.pad(x[0, :1], 1) + np.diagonal(x)[:, None],
    lambda x: np.concatenate([x, X, x**2], axis=1) + np.hstack([x[0], [1, 2], x[1], x[0, 0]]),
    lambda x: np.vstack([x, x[0]]) + np.column_stack([x[0], x[1], X[0]]) + np.append(x[:, 0], 1),
    lambda x: np.roll(x, 1) * np.flip(x, 1) + np.tile(x[0], (2, 1)) + np.repeat(x[:, :1], 3, 1),
    lambda x: np.squeeze(np.expand_dims(x, 0)) + np.reshape(np.ravel(np.transpose(x)), (2, 3)),
    lambda x: np.swapaxes(x, 0, 1) * np.moveaxis(x, 0, 1) + np.take(x, [0, 4]),
    lambda x: np.delete(x, 1, 1) + np.atleast_2d(np.atleast_1d(x[0, 0])) + np.copy(x[:, :2]),
    lambda x: np.broadcast_to(x[0], np.shape(x)) * np.ndim(x) * np.size(x) + np.ones_like(x),
    lambda x: np.full_like(x, x[0, 0]) + np.empty_like(x).size + x.astype(float).flatten()[1],
    lambda x: np.ones(2),
    lambda x: np.triu(x, k=1) + np.diag(x[0, :1], k=-2)[1:] + np.clip(x, a_min=0, a_max=0.5),
    lambda x: sum(np.pad(x, 1, mode=m) for m in ("constant", "edge", "reflect", "wrap")),
    lambda x: np.real(x) * x.real + np.imag(x) + x.imag + x.mT.flat[3] + sum(x.flat),
    lambda x: np.logaddexp.reduce(x) + np.logaddexp.reduce(x, -1, keepdims=True) + np.add.reduce(x),
    lambda x: np.maximum.reduce(x, None) * np.minimum.reduce(x) * np.multiply.reduce(x),
    lambda x: np.einsum("ij,ij", x, x),
    written_through_flat,
    written_in_place,
    results_are_not_views,
]


@pytest.mark.parametrize("f", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expressions(f):
    check(f)


@pytest.mark.parametrize(
    "subscripts",
    [
        *("ij->ji", "ij->", "ji", "ii", "ii->i", "ij,jk", "ij,kj->ik", "i,j", "i,ij,j", ",i"),
        *("bij,bjk->bki", "ij,ij->i", "ijk,jl,km->iml", "ij,k->j", "iij,jk", "i,j,k,ijk->"),
        *("...j,j", "b...,...->...b", "...ij,...jk->...ik", "Ij,ij->j", "iJ,ij->ij"),
    ],
)
def test_einsum(subscripts, rng):
    sizes = {"b": 2, "i": 2, "j": 3, "k": 4, "l": 2, "m": 3, ".": 2, "I": 1, "J": 1}
    inputs = subscripts.split("->")[0].replace("...", ".").split(",")
    picks = [rng.integers(6, size=[sizes[axis] for axis in axes]) for axes in inputs]
    check(lambda x: np.einsum(subscripts.lower(), *(x.ravel()[pick] for pick in picks)))


def test_the_expressions_use_every_function():
    names = {name for f in EXPRESSIONS for name in f.__code__.co_names} | {"norm"}
    assert {function.__name__ for function in functions.RULES} <= names


def test_rosenbrock_has_scipys_derivatives(rng):
    calls = []
    gradient = ravine.grad(lambda x: calls.append(x) or rosenbrock(x))
    for x in rng.normal(size=(3, 7)):
        assert_allclose(gradient(x), optimize.rosen_der(x), rtol=1e-12)
        assert_allclose(ravine.hessian(rosenbrock)(x), optimize.rosen_hess(x), rtol=1e-12)
    assert len(calls) == 1
    assert_array_equal(gradient([1, 1]), [0.0, 0.0], strict=True)


def test_shapes_follow_the_point():
    assert ravine.grad(np.sin)(0.0).shape == ()
    assert ravine.hessian(lambda x: np.sum(x**3))(X).shape == (2, 3, 2, 3)
    with pytest.raises(ValueError, match=r"one number, not an array of shape \(2, 3\)"):
        ravine.grad(np.sin)(X)


def test_derivatives_hold_at_awkward_points():
    assert_array_equal(ravine.grad(np.prod)([0.0, 2.0, 3.0]), [6, 0, 0])
    assert_array_equal(ravine.grad(lambda x: np.arctan2(*x))([2.0, 0.0]), [0, -0.5])
    assert ravine.hessian(lambda x: np.logaddexp(x, 0))(0.0) == pytest.approx(0.25)
    assert ravine.grad(np.arcsinh)(0.0) == 1


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_nothing_overflows_that_does_not_in_numpy(scale):
    assert_allclose(ravine.grad(lambda x: np.hypot(*x))([3 * scale, 4 * scale]), [0.6, 0.8])
    assert_allclose(ravine.grad(np.arcsinh)(scale), 1 / np.hypot(1, scale))
    x = np.array([1000.0, 1001.0, -np.inf])
    assert_allclose(ravine.grad(np.logaddexp.reduce)(x), special.softmax(x))


def into_floats(x):
    y = np.zeros(2)
    y[0] = x[0]
    return y.sum()


def added_to_floats(x):
    y = np.zeros(2)
    y += x
    return y.sum()


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: x[0] if x[1] > 0 else x[1], "branches on a traced value"),
        (max, "branches on a traced value"),
        (lambda x: math.sin(x[0]), "np.sin for math.sin"),
        (lambda x: np.asarray(x, dtype=float).sum(), "no number yet"),
        (into_floats, "np.zeros_like"),
        (added_to_floats, "ordinary array"),
        (lambda x: x[x > 0].sum(), "mask that depends on x"),
        (lambda x: np.sort(x)[0], "numpy.sort cannot be traced"),
        (lambda x: special.gammaln(x[0]), "gammaln cannot be traced"),
        (lambda x: np.sum(x, where=[True, False]), "with these arguments.*where"),
        (lambda x: np.pad(x, 1, constant_values=2).sum(), "with these arguments"),
        (lambda x: np.pad(x, 1, "mean").sum(), "in the mode 'mean'"),
        (lambda x: np.clip(x, 0, 1, out=x).sum(), "with `out`"),
        (lambda x: x[x.argmax()], "method argmax cannot be traced"),
        (special.logsumexp, "SciPy's logsumexp cannot be traced; write np.logaddexp.reduce"),
        (lambda x: special.softmax(x)[0], "SciPy's softmax cannot be traced; write np.exp"),
        (lambda x: (sparse.eye_array(2).tocsr() @ x).sum(), "sparse product.*toarray"),
        (lambda x: (x @ sparse.eye_array(2)).sum(), "only real numbers"),
        (lambda x: x.nbytes, "no attribute 'nbytes'"),
        (lambda x: round(x[0]), "round cannot be traced"),
        (lambda x: (1j * x).sum(), "only real numbers"),
        (lambda x: None, "not None"),
    ],
)
def test_what_cannot_be_traced_says_so(f, message):
    with pytest.raises(ravine.TraceError, match=message):
        ravine.grad(f)([1.0, 2.0])
