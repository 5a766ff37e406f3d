import copy

import pytest

import ravine

torch = pytest.importorskip("torch")
nn = torch.nn


def batches(scale=1.0):
    torch.manual_seed(0)
    x = torch.randn(512, 3)
    y = (x[:, :1].sin() + x[:, 1:2]).contiguous()
    return list(zip((x * torch.tensor([1.0, 1.0, scale])).split(64), y.split(64), strict=True))


def stack(activation, depth, std=None):
    layers = [nn.Linear(3, 16), activation()]
    for _ in range(depth - 1):
        layers += [nn.Linear(16, 16), activation()]
    module = nn.Sequential(*layers, nn.Linear(16, 1))
    for weight in module.parameters() if std is not None else []:
        nn.init.normal_(weight, std=std)
    return module


@pytest.mark.parametrize(
    ("cause", "layers", "lr", "scale"),
    [
        ("rate-too-low", (nn.ReLU, 1), 1e-5, 1),
        ("diverged", (nn.ReLU, 1), 30, 1),
        ("vanishing-gradient", (nn.Sigmoid, 6), 0.05, 1),
        ("saddle", (nn.Tanh, 1, 0.0), 0.05, 1),
        ("ill-conditioned", (nn.ReLU, 1), 1e-6, 1000),
    ],
)
def test_a_fault_is_named_and_its_lines_cure_it(cause, layers, lr, scale):
    data, loss_fn = batches(scale), nn.MSELoss()
    module = stack(*layers)
    optimizer = torch.optim.SGD(module.parameters(), lr)
    first = ravine.torch.diagnose(module, loss_fn, data, optimizer, steps=100).findings[0]
    assert first.id == cause

    names = {"torch": torch, "module": module, "optimizer": optimizer, "batches": data}
    exec(first.fix, names)
    for x, y in data * 12:
        module.zero_grad()
        loss_fn(module(x), y).backward()
        names["optimizer"].step()
    assert loss_fn(module(x), y) < 0.2 * y.var()


def test_too_much_decay_is_named():
    data, module = batches(), stack(nn.ReLU, 1)
    optimizer = torch.optim.Adam(module.parameters(), 0.01, weight_decay=3)
    first = ravine.torch.diagnose(module, nn.MSELoss(), data, optimizer, steps=100).findings[0]
    assert first.id == "decay-too-strong"
    exec(first.fix, {"optimizer": optimizer})
    assert optimizer.param_groups[0]["weight_decay"] <= 1e-3


def test_a_weight_that_is_nan_is_named_and_repaired():
    data, module = batches(), stack(nn.ReLU, 1)
    module[2].weight.data[0, 3] = torch.nan
    optimizer = torch.optim.SGD(module.parameters(), 0.05)
    (found,) = ravine.torch.diagnose(module, nn.MSELoss(), data, optimizer, steps=100).findings
    assert (found.id, found.place) == ("diverged", "2.weight")
    exec(found.fix, {"torch": torch, "module": module, "optimizer": optimizer})
    assert module(data[0][0]).isfinite().all()

    data[0][0][1, 1] = torch.nan
    with pytest.raises(ValueError, match="first batch's inputs hold NaN"):
        ravine.torch.diagnose(module, nn.MSELoss(), data, optimizer, steps=100)


def test_nothing_of_the_users_is_changed():
    data, loss_fn = batches(), nn.MSELoss()
    module = nn.Sequential(
        nn.Linear(3, 16), nn.BatchNorm1d(16), nn.ReLU(True), nn.Dropout(0.05), nn.Linear(16, 1)
    )
    optimizer = torch.optim.Adam(module.parameters(), 0.01)
    loss_fn(module(data[0][0]), data[0][1]).backward()
    optimizer.step()
    module[3].eval()
    loader = torch.utils.data.DataLoader(data, batch_size=None, shuffle=True)

    def state():
        grads = [weight.grad for weight in module.parameters()]
        modes = [layer.training for layer in module.modules()] + [module[2].inplace]
        moments = optimizer.state_dict()["state"]
        return copy.deepcopy([module.state_dict(), grads, modes, moments, torch.get_rng_state()])

    before = state()
    found = ravine.torch.diagnose(module, loss_fn, loader, optimizer, steps=100)
    torch.testing.assert_close(state(), before, rtol=0, atol=0)
    assert found.findings == []
    assert [check.split(":")[0] for check in found.unchecked] == ["overfitting", "target-leak"]
    assert "After preconditioning" in found.report().html


def test_the_spectrum_is_that_of_the_present_weights():
    data, module = batches(), nn.Linear(3, 1, bias=False)
    optimizer = torch.optim.LBFGS(module.parameters(), max_iter=2)
    found = ravine.torch.diagnose(module, nn.MSELoss(), data, optimizer, steps=5)
    x = torch.cat([x for x, _ in data])
    exact = torch.linalg.eigvalsh(2 * x.T @ x / len(x))
    assert found.spectrum.largest == pytest.approx(float(exact[-1]), rel=1e-4)
    assert any("chooses its own steps" in check for check in found.unchecked)
