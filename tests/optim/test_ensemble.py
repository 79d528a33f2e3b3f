import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats

from ldlkit.optim.ensemble import examples
from ldlkit.optim.ensemble.examples import Examples, slices
from ldlkit.optim.ensemble.networks import Networks
from ldlkit.optim.ensemble.steps import Lesson, backpropagate, descend, layers_of
from ldlkit.optim.ensemble.training import Training
from ldlkit.optim.features.views import Inputs, Views
from ldlkit.training.blocks import LocalBlocks
from ldlkit.training.sampling import even_sample
from ldlkit.training.scaling import RunningSpread

SIZES, SCALE = (7, 5, 4, 3), 0.7
random = np.random.default_rng(0)
COMMON, RARE = random.normal(size=(9, 3)), sparse.random_array((9, 4), density=0.4, rng=0).tocsr()
D, WEIGHTS, OFFSETS = random.dirichlet([1] * 3, 9), random.random(9), random.normal(size=3)
PARAMETERS = random.normal(size=8 * 5 + 6 * 4 + 5 * 3) * 0.7
ROWS = np.arange(9)


def lesson(kind=float):
    common, cells, *rest = (a.astype(kind) for a in (COMMON, RARE.data, D, WEIGHTS, OFFSETS))
    return Lesson(common, RARE.indptr.astype(int), RARE.indices.astype("i4"), cells, *rest, SCALE)


def scores(parameters, keep, noise):
    """The forward pass, written out anew."""

    def gelu(x):
        t = np.clip(x / 2, -1, 1)
        return x * (2 + 3 * t - t**3) / 4

    rare = RARE.copy()
    rare.data *= keep[: RARE.nnz]
    units = np.hstack([COMMON + noise[:27].reshape(9, 3), rare.toarray()])
    *hidden, last = layers_of(parameters, SIZES)
    for layer in hidden:
        units = gelu(units @ layer[:-1] + layer[-1])
        units *= keep[: units.size].reshape(units.shape)
    return OFFSETS + SCALE * (units @ last[:-1] + last[-1])


def gradient(parameters, keep, noise):
    found = np.empty_like(parameters)
    backpropagate(parameters, found, SIZES, lesson(), ROWS, (keep, keep, keep, noise))
    return found


def test_the_gradient_matches_finite_differences_under_dropout_and_noise():
    keep, noise = (random.random(99) > 0.3) / 0.7, random.normal(size=99)

    def loss(parameters):
        P = special.softmax(scores(parameters, keep, noise), axis=1)
        return WEIGHTS @ special.rel_entr(D, P).sum(axis=1) / 9 / SCALE**2

    steps = 1e-6 * np.eye(len(PARAMETERS))
    expected = [(loss(PARAMETERS + step) - loss(PARAMETERS - step)) / 2e-6 for step in steps]
    assert_allclose(gradient(PARAMETERS, keep, noise), expected, atol=1e-7)


def test_prediction_is_the_forward_pass_of_training():
    inputs = Inputs(COMMON.astype(np.float32), RARE.astype(np.float32))
    found = Networks(PARAMETERS[None], SIZES, OFFSETS, SCALE).scores(0, inputs)
    assert_allclose(found, scores(PARAMETERS, np.ones(99), np.zeros(99)), atol=1e-5)


def test_compiled_steps_are_those_of_adamw():
    state = np.zeros((5, len(PARAMETERS)), np.float32)
    state[0], keep, noise = PARAMETERS, np.ones(99, np.float32), np.zeros(99, np.float32)
    batches, draws = np.tile(ROWS, (30, 1)), np.zeros((30, 4), int)
    descend(state, SIZES, lesson(np.float32), batches, draws, keep, noise, 0, 0.01, 1.0)
    expected, mean, square = PARAMETERS, 0, 0
    for step in range(1, 31):
        slope, rate = gradient(expected, keep, noise), 0.01 * min(step / 20, 1)
        mean, square = 0.9 * mean + 0.1 * slope, 0.98 * square + 0.02 * slope**2
        move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-8)
        expected = expected - rate * (move + 0.1 * expected)
    assert_allclose(state[:2], [expected, expected], atol=2e-4)


def test_a_network_never_sees_its_own_fold():
    """Each row has a flag of its own, so a network that saw it would know its label."""
    labels = np.eye(2)[np.random.default_rng(1).integers(2, size=120)]
    inputs = Inputs(np.empty((120, 0), np.float32), sparse.eye_array(120, dtype="f4", format="csr"))
    rows, folds = np.arange(120), np.arange(120) % 3
    *_, last = Training(Examples(inputs, labels, np.ones(120), folds), rows, 3, 32, 0).stages(9000)
    right = last.networks.scores(0, inputs).argmax(axis=1) == labels.argmax(axis=1)
    assert right[folds != 0].mean() == 1
    assert last.loss > 1


def test_views_are_normal_quantiles_and_leave_rare_flags_alone():
    X = np.column_stack([random.lognormal(0, 2, 3000), random.random(3000) < 0.01, np.ones(3000)])
    views = Views.of(X, np.ones(3000), RunningSpread.of(X, np.ones(3000)), 10)
    common, rare = views.place(X)
    expected = stats.norm.ppf((stats.rankdata(X[:, 0]) - 0.5) / 3000)
    assert np.abs(common[:, 1] * 2**0.5 - expected)[np.abs(expected) < 2.5].max() < 0.1
    assert_array_equal(rare.toarray(), X[:, 1:2])
    assert np.abs(views.place(np.full((1, 3), 1e300)).common).max() <= 4


@pytest.mark.parametrize("n_cells", [2000, 2**24])
def test_slices_hold_each_row_once_and_span_the_whole(monkeypatch, n_cells):
    monkeypatch.setattr(examples, "_CELLS_A_SLICE", n_cells)
    inputs = Inputs(np.zeros((1000, 1)), sparse.csr_array((1000, 1)))
    whole = Examples(inputs, np.ones((1000, 2)), np.ones(1000), np.arange(1000))
    parts = np.array_split(np.arange(1000), 7)
    blocks = LocalBlocks([lambda rows=rows: whole.take(rows) for rows in parts], spill=False)
    counts = np.array([len(rows) for rows in parts])
    first, *others = even_sample(blocks, counts, 100)
    seen = []
    for part in slices(first.joined(others), 100, blocks, counts):
        assert np.ptp(part.folds) > 900
        if len(seen := seen + part.folds.tolist()) >= 1000:
            break
    assert sorted(seen) == list(range(1000))
