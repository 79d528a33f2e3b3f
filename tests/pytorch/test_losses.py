import copy
import pickle

import numpy as np
import pytest

from ldlkit import LDL4C, LDLHR, LDLM, SABFGS, datasets
from ldlkit.optim.losses.named import LOSSES

torch = pytest.importorskip("torch", reason="the torch extra is not installed")

from ldlkit.pytorch import Loss  # noqa: E402


def batch(name="kl", seed=0, n_labels=4):
    """Scores that want a gradient, counts with zeros and ties, and weights."""
    random = np.random.default_rng(seed)
    counts = random.multinomial(6, random.dirichlet(np.ones(n_labels), 7))
    scores = random.normal(size=(7, n_labels - LOSSES[name].spare_labels)) / 2
    weights = random.random(7)
    return torch.tensor(scores, requires_grad=True), torch.tensor(counts), torch.tensor(weights)


def with_gradient(loss, scores, *rest):
    scores = scores.detach().requires_grad_()
    value = loss(scores, *rest)
    value.backward()
    return value, scores.grad


@pytest.mark.parametrize("n_labels", [2, 5])
@pytest.mark.parametrize("name", LOSSES)
def test_gradcheck(name, n_labels):
    scores, counts, weights = batch(name, n_labels, n_labels)
    assert with_gradient(Loss(name), scores, counts, weights)[1].any()
    assert torch.autograd.gradcheck(lambda s: 3 * Loss(name)(s, counts, weights), scores)


@pytest.mark.parametrize("name", LOSSES)
def test_a_weight_of_two_is_a_repeated_row_and_inputs_are_untouched(name):
    scores, counts, _ = batch(name)
    before, rows = scores.detach().clone(), [0, *range(7)]
    weighted = Loss(name)(scores, counts, [2, 1, 1, 1, 1, 1, 1])
    torch.testing.assert_close(
        8 * weighted, Loss(name, reduction="sum")(scores[rows], counts[rows])
    )
    assert torch.equal(scores, before)


def test_kl_is_that_of_pytorch():
    scores, counts, _ = batch()
    theirs = torch.nn.KLDivLoss(reduction="batchmean")
    torch.testing.assert_close(
        with_gradient(Loss(), scores, counts),
        with_gradient(lambda s: theirs(s.log_softmax(1), counts.double() / 6), scores),
    )


def test_ldlms_three_losses_follow_the_paper():
    f, counts, _ = batch()
    D, rho = counts.double() / 6, 0.3
    top, ranked = torch.nn.functional.one_hot(D.argmax(1), 4), D.sort(descending=True).values
    written = {
        "tube": ((f - top).abs().sum(1) - rho).relu() / (1 - rho),
        "margin": ((rho - (f * top).sum(1, True) + f).relu() * (1 - top)).sum(1) / rho,
        "adaptive": (((f - D).abs() * (1 - top)).sum(1) - ranked[:, 1] + ranked[:, 2]).relu(),
    }
    for name, rows in written.items():
        settings = {} if name == "adaptive" else {"rho": rho}
        torch.testing.assert_close(Loss(name, **settings)(f, counts), rows.mean())
    whole = written["tube"] + 2 * written["margin"] + 5 * written["adaptive"]
    ours = Loss("ldlm", rho=rho, margin_weight=2, adaptive_weight=5)
    torch.testing.assert_close(ours(f, counts), whole.mean())


@pytest.mark.parametrize(
    ("name", "kind"), [("kl", SABFGS), ("ldlm", LDLM), ("ldl4c", LDL4C), ("ldl-hr", LDLHR)]
)
def test_at_its_defaults_it_is_the_objective_of_the_model(name, kind):
    X, D = datasets.make_distributions(60, 3, 4, random_state=0)
    model = kind(2.0, standardize=False).fit(X, D)
    loss = Loss(name, reduction="sum")(torch.tensor(X @ model.coef_.T + model.intercept_), D)
    assert loss.item() + np.sum(model.coef_**2) == pytest.approx(model.objective_, rel=1e-5)


@pytest.mark.parametrize("name", ["kl", "ordered"])
def test_the_loss_is_the_kl_of_its_shares(name):
    scores, counts, _ = batch(name)
    logs = Loss(name).shares(scores).log()
    kl = torch.nn.functional.kl_div(logs, counts.double() / 6, reduction="batchmean")
    torch.testing.assert_close(Loss(name)(scores, counts), kl)


@pytest.fixture(scope="module", params=["lazy", "cuda", "mps"])
def device(request):
    """PyTorch's lazy device needs no hardware, and like a GPU hides its memory from NumPy."""
    if request.param == "lazy":
        pytest.importorskip("torch._lazy.ts_backend").init()
    elif not getattr(torch, request.param).is_available():
        pytest.skip(f"there is no {request.param} device")
    return request.param


@pytest.mark.parametrize("name", ["kl", "ldlm"])
def test_results_come_back_to_the_device(device, name):
    tensors = [each.detach().float() for each in batch()]
    found = with_gradient(Loss(name), *(each.to(device) for each in tensors))
    assert [each.device.type for each in found] == [device, device]
    expected = with_gradient(Loss(name), *tensors)
    torch.testing.assert_close([each.cpu() for each in found], list(expected))


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
def test_a_tiny_gradient_survives_half_precision_once_it_is_scaled(precision):
    scores, counts, _ = batch()
    scores, loss = scores.to(precision), Loss(reduction="sum")
    value, scaled = with_gradient(lambda s: 2.0**30 * loss(s, counts, 2.0**-30), scores)
    assert (value.dtype, scaled.dtype) == (torch.float32, precision)
    torch.testing.assert_close(scaled, with_gradient(loss, scores, counts)[1])


@pytest.mark.parametrize("name", LOSSES)
def test_a_network_that_diverged_gets_no_finite_loss(name):
    scores, counts, _ = batch(name)
    with np.errstate(invalid="ignore"):
        assert Loss(name)(scores * torch.nan, counts).isnan()


def test_it_can_be_copied_and_pickled_with_a_network():
    loss = pickle.loads(pickle.dumps(copy.deepcopy(Loss("Ranking", steepness=5))))
    assert repr(loss) == "Loss('ranking', reduction='mean', steepness=5)"


def test_a_network_learns_the_top_label_from_ldlms_loss():
    X, D = datasets.make_distributions(900, 4, 3, curvature=0.9, noise=0.1, random_state=0)
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(4, 32), torch.nn.ReLU(), torch.nn.Linear(32, 3))
    optimizer, rows = torch.optim.Adam(network.parameters(), 0.02), torch.tensor(X).float()
    for _ in range(150):
        optimizer.zero_grad()
        Loss("ldlm")(network(rows[:600]), D[:600]).backward()
        optimizer.step()
    accuracy = np.mean(network(rows[600:]).argmax(1).numpy() == D[600:].argmax(1))
    assert accuracy > np.mean(LDLM().fit(X[:600], D[:600]).predict(X[600:]) == D[600:].argmax(1))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda s, D: Loss("ldml"), "Did you mean 'ldlm'"),
        (lambda s, D: Loss("kl", rho=0.1), "no setting 'rho'. It has none"),
        (lambda s, D: Loss("ldlm", rho=1), "rho must be a number above 0 and below 1"),
        (lambda s, D: Loss(reduction="none"), "reduction must be 'mean' or 'sum'"),
        (lambda s, D: Loss("ordered")(s, D), r"needs scores of shape \(7, 3\), not \(7, 4\)"),
        (lambda s, D: Loss()(s, D.argmax(1)), "one column per label"),
        (lambda s, D: Loss()(s, D * (torch.arange(7) != 3)[:, None]), "only zeros in row 3"),
        (lambda s, D: Loss()(D, s), "Only the scores get a gradient"),
        (lambda s, D: Loss("ldlm").shares(s), "scores are no shares"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse(*batch()[:2])


def test_a_second_derivative_is_refused_and_not_taken_for_zero():
    scores, counts, _ = batch()
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(Loss()(scores, counts), scores, create_graph=True)
