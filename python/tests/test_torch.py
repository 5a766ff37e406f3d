import copy

import numpy as np
import pytest

import ravine

torch = pytest.importorskip("torch")
nn = torch.nn
# These modules are tiny, and spinning threads only slow them on a busy machine.
torch.set_num_threads(1)


@pytest.fixture
def batches():
    torch.manual_seed(0)
    x, y = torch.randn(70, 4, dtype=torch.float64), torch.randint(3, (70,))
    return list(zip(x.split(32), y.split(32), strict=True))


def dense(product, size):
    return np.array([product(unit) for unit in np.eye(size)])


@pytest.mark.parametrize("kept_rows", [0, 4096])
def test_derivatives_are_those_of_the_whole_data(batches, monkeypatch, kept_rows):
    monkeypatch.setattr("ravine.torch._objective._KEPT_ROWS", kept_rows)
    module = nn.Sequential(nn.Linear(4, 5, bias=False), nn.Tanh(), nn.Linear(5, 3, bias=False))
    objective = ravine.torch.Objective(module.double(), nn.CrossEntropyLoss(), iter(batches))
    x, y = map(torch.cat, zip(*batches, strict=True))

    def logits(w):
        return (x @ w[:20].view(5, 4).T).tanh() @ w[20:].view(3, 5).T

    def loss(z):
        return nn.functional.cross_entropy(z, y)

    w, oracle = torch.tensor(objective.x), torch.autograd.functional
    value, gradient = objective.evaluate(objective.x)
    assert value == pytest.approx(loss(logits(w)).item())
    np.testing.assert_allclose(gradient, oracle.jacobian(lambda w: loss(logits(w)), w))
    hessian = oracle.hessian(lambda w: loss(logits(w)), w).numpy()
    np.testing.assert_allclose(dense(objective.hessian(objective.x), 35), hessian, atol=1e-12)
    jacobian = oracle.jacobian(logits, w).view(210, 35)
    expected = jacobian.T @ oracle.hessian(loss, logits(w)).view(210, 210) @ jacobian
    np.testing.assert_allclose(dense(objective.gauss_newton(objective.x), 35), expected, atol=1e-12)

    c = objective.curvature()
    np.testing.assert_allclose([c.smallest, c.largest], np.linalg.eigvalsh(hessian)[[0, -1]])
    assert "on 70 rows" in repr(c)


def test_a_module_in_training_is_one_fixed_function_and_stays_untouched(batches):
    attention = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
    layers = [nn.Linear(4, 16), nn.BatchNorm1d(16), nn.Unflatten(1, (2, 8)), attention]
    module = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(), nn.Linear(16, 3))
    module.register_parameter("unused", nn.Parameter(torch.ones(2)))
    module[0].bias.requires_grad_(False)
    before, random = copy.deepcopy(module.state_dict()), torch.get_rng_state()

    single = [(x.float(), y) for x, y in batches[:1]]
    objective = ravine.torch.Objective(module, nn.CrossEntropyLoss(), single)
    with torch.no_grad():
        c = objective.curvature(tolerance=1e-3, probes=2, depth=5)
    assert c.converged
    assert c.smallest < 0 < c.largest
    assert objective.evaluate(objective.x)[0] == c.fun
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random)
    assert all(weight.grad is None for weight in module.parameters())


@pytest.mark.parametrize("optimizer", ["lbfgs", "newton", "hessian-free"])
def test_solvers_train_a_module(batches, optimizer):
    module, loss = nn.Linear(4, 1).double(), nn.MSELoss()
    pairs = [(x, x.sum(1, keepdim=True) - 2) for x, _ in batches]
    objective = ravine.torch.Objective(module, loss, pairs)
    solution = objective.minimize(objective.x, optimizer=optimizer)
    objective.assign(solution.x)
    assert solution.kind == "minimum"
    assert loss(module(pairs[0][0]), pairs[0][1]) < 1e-12
