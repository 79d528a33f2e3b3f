"""The classical models against statsmodels, xlogit, SciPy and finite differences."""

from functools import partial

import numpy as np
import pytest
from gradients import assert_gradient
from known_models import MARKET, answers, market, scale
from numpy.testing import assert_allclose
from scipy import optimize, stats

from ldlkit import Dirichlet, Logit, OrderedLogit
from ldlkit.optim.features.regressors import Regressors
from ldlkit.optim.losses.cumulative import cumulative
from ldlkit.optim.losses.dirichlet import dirichlet, dirichlet_multinomial
from ldlkit.optim.losses.likelihoods import Observed, multinomial
from ldlkit.simplex import restricted, softmax

X, P = scale(400, 3, cuts=(-1, 0.2, 1.5))
X = X * [1, 30, 0.1] + [0, 200, 1]
WITH_ONES = np.column_stack([np.ones(len(X)), X])
SINGLE, GROUPS = answers(P), np.arange(len(X)) % 37
KINDS = {
    "classical": {},
    "robust": {"cov_type": "HC0"},
    "clustered": {"cov_type": "cluster", "cov_kwds": {"groups": GROUPS}},
}
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def sm():
    return pytest.importorskip("statsmodels.api")


def assert_table(model, kind, estimates, errors, rtol=1e-6):
    table = model.summary(kind).table
    assert_allclose(table["estimate"], estimates, rtol=rtol)
    assert_allclose(table["std_error"], errors, rtol=rtol)
    return table


@every_kind
def test_logit_equals_mnlogit(sm, kind):
    theirs = sm.MNLogit(SINGLE.argmax(axis=1), WITH_ONES).fit(disp=0, **KINDS[kind])
    ours = Logit().fit(X, SINGLE, groups=GROUPS)
    table = assert_table(ours, kind, theirs.params.T.ravel(), theirs.bse.T.ravel())
    assert ours.log_likelihood_ == pytest.approx(theirs.llf)
    if kind != "clustered":
        assert_allclose(table["p"], theirs.pvalues.T.ravel(), rtol=1e-5)
        assert_allclose(table[["low", "high"]], theirs.conf_int().reshape(-1, 2), rtol=1e-5)


@every_kind
def test_weighted_shares_equal_a_binomial_glm(sm, kind):
    share, weights = answers(P, 7)[:, 0] / 7, np.random.default_rng(0).uniform(0.2, 5, len(X))
    glm = sm.GLM(share, WITH_ONES, sm.families.Binomial(), var_weights=weights)
    theirs = glm.fit(use_t=kind == "clustered", **KINDS[kind])
    ours = Logit(reference=1).fit(X, share[:, None], weights, GROUPS)
    table = assert_table(ours, kind, theirs.params, theirs.bse)
    assert_allclose(table["p"], theirs.pvalues, rtol=1e-4)
    assert_allclose(table[["low", "high"]], theirs.conf_int(), rtol=1e-5)


@every_kind
def test_ordered_logit_equals_ordered_model(sm, kind):
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    model = OrderedModel(SINGLE.argmax(axis=1), standard := (X - [0, 200, 1]), distr="logit")
    theirs = model.fit(method="newton", disp=0, **KINDS[kind])

    def with_cut_points(parameters):
        return np.append(parameters[:3], model.transform_threshold_params(parameters)[1:-1])

    jacobian = optimize.approx_fprime(theirs.params, with_cut_points)
    errors = np.sqrt(np.diag(jacobian @ theirs.cov_params() @ jacobian.T))
    ours = OrderedLogit().fit(standard, SINGLE, groups=GROUPS)
    assert_table(ours, kind, with_cut_points(theirs.params), errors, rtol=1e-3)
    assert ours.log_likelihood_ == pytest.approx(theirs.llf)


@pytest.mark.parametrize("kind", ["classical", "robust"])
def test_prices_and_offers_equal_xlogit(kind):
    xlogit = pytest.importorskip("xlogit")
    features, shares, _ = market(1500)
    chosen, theirs = answers(shares), xlogit.MultinomialLogit()
    theirs.fit(
        np.column_stack([features[:, :2].repeat(3, axis=0), features[:, 2:5].ravel()]),
        chosen.ravel(),
        ["age", "income", "price"],
        alts=np.tile([0, 1, 2], len(chosen)),
        ids=np.arange(len(chosen)).repeat(3),
        isvars=["age", "income"],
        avail=(shares > 0).ravel().astype(int),
        fit_intercept=True,
        robust=kind == "robust",
        num_hess=True,
        verbose=0,
    )
    ours = Logit().fit(features, chosen, table=MARKET)
    names = [
        term if label == "all labels" else f"{term}.{label}".replace("(intercept)", "_intercept")
        for label, term in ours.summary().table.index
    ]
    order = [list(theirs.coeff_names).index(name) for name in names]
    assert_table(ours, kind, theirs.coeff_[order], theirs.stderr[order], rtol=1e-3)


@pytest.mark.parametrize("has_votes", [False, True])
def test_dirichlet_maximises_scipys_likelihood(has_votes):
    random, rows = np.random.default_rng(0), X[:60, :1]
    D, votes = np.array([random.dirichlet(9 * p) for p in P[:60, :3]]), random.integers(1, 40, 60)
    counts = answers(D, votes)

    def by_row(values):
        scores = values[0:4:2] + rows * values[1:4:2]
        alpha = np.exp(values[4]) * softmax(np.column_stack([np.zeros(60), scores]))
        if has_votes:
            return stats.dirichlet_multinomial.logpmf(counts, alpha, votes)
        return np.array(list(map(stats.dirichlet.logpdf, D, alpha)))

    model = Dirichlet().fit(rows, counts, votes=votes) if has_votes else Dirichlet().fit(rows, D)
    found = model.summary().table["estimate"].to_numpy()
    assert model.log_likelihood_ == pytest.approx(by_row(found).sum(), rel=1e-8)

    def gradients(values):
        return np.array([by_row(values + h) - by_row(values - h) for h in np.eye(5) / 2e4]) * 1e4

    assert_allclose((scores := gradients(found)).sum(axis=1), 0, atol=1e-5)
    bread = np.linalg.inv(-optimize.approx_fprime(found, lambda v: gradients(v).sum(axis=1), 1e-4))
    assert_table(model, "classical", found, np.sqrt(np.diag(bread)), rtol=1e-3)
    assert_table(model, "robust", found, np.linalg.norm(bread @ scores, axis=1), rtol=1e-3)


def test_a_share_of_zero_has_the_chance_of_being_below_the_least():
    seen = Observed(np.array([[1.0], [0.0]]), np.ones(1), np.ones(1), np.ones((2, 1), bool))
    value = dirichlet(np.log([[0.3 / 2], [2.3]]), seen, least=1e-4).value
    assert -value == pytest.approx(stats.beta.logcdf(1e-4, 0.3, 2), abs=1e-3)


@pytest.mark.parametrize("likelihood", [dirichlet_multinomial, partial(dirichlet, least=0.01)])
@pytest.mark.parametrize("direction", [[-1, 0], [0, 1]])
def test_no_long_step_finds_a_dirichlet_flat_or_noisy(likelihood, direction):
    seen = Observed(np.full((2, 1), 0.5), np.ones(1), np.full(1, 10.0), np.ones((2, 1), bool))
    values = [likelihood(np.c_[direction] * far, seen).value for far in np.arange(25.0, 900, 5)]
    assert (np.diff(values) > 1).all()


@pytest.mark.parametrize(
    ("likelihood", "n_sloped", "n_scores"),
    [
        (multinomial, 3, 3),
        (cumulative, 1, 3),
        (dirichlet_multinomial, 3, 4),
        (partial(dirichlet, least=0.01), 3, 4),
    ],
)
def test_gradients_and_hessians(likelihood, n_sloped, n_scores):
    random = np.random.default_rng(0)
    offered = (random.random((9, 4)) < 0.7) | np.eye(4, dtype=bool)[np.arange(9) % 4]
    shares = answers(restricted(np.ones((9, 4)), offered), 6).T / 6
    seen = Observed(shares, random.uniform(1, 2, 9), np.full(9, 6.0), offered.T)
    rows = Regressors(random.normal(size=(2, 9)), random.normal(size=(2, n_sloped, 9)))
    point, direction = random.normal(0, 0.5, (2, 2 * n_sloped + 2 + n_scores))

    def first(parameters):
        value, slopes, _ = likelihood(rows.scores(parameters), seen)
        return value, rows.row_gradients(slopes).sum(axis=1)

    def second(parameters):
        _, slopes, curvature = likelihood(rows.scores(parameters), seen)
        gradient, hessian = rows.derivatives(slopes, curvature)
        return gradient @ direction, hessian @ direction

    assert_gradient(first, point)
    assert_gradient(second, point)


def test_the_mean_gradient_gives_statsmodels_errors_of_average_effects(sm):
    theirs = sm.MNLogit(SINGLE.argmax(axis=1), WITH_ONES).fit(disp=0, cov_type="HC0").get_margeff()
    model, weights = Logit().fit(X, SINGLE), np.full(len(X), 1 / len(X))
    step = np.array([1e-4, 0, 0])
    change = (model.mean_gradient(X + step, weights) - model.mean_gradient(X, weights)) / 1e-4
    errors = np.sqrt(np.diag(change @ model.covariance_ @ change.T))
    assert_allclose(errors, theirs.margeff_se[0], rtol=1e-3)
