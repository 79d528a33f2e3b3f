"""The classical models beside statsmodels and xlogit: a fit with robust errors, on one core.

python benchmarks/classical.py [--rows 300,20000]
"""

import argparse
import warnings

import numpy as np
import statsmodels.api as sm
from clock import timed
from harness import Table
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_limits
from xlogit import MultinomialLogit

from ldlkit import Logit, OrderedLogit
from ldlkit.datasets import make_distributions
from ldlkit.simplex import restricted, softmax
from ldlkit.training.roles import Roles

N_LABELS = 4


def mnlogit(X, P, random):
    D, rows = random.multinomial(1, P), sm.add_constant(X)
    chosen = D.argmax(axis=1)
    return (
        lambda: Logit().fit(X, D),
        lambda: _with_errors(sm.MNLogit(chosen, rows).fit(disp=0, cov_type="HC0")),
    )


def binomial_glm(X, P, random):
    share, rows = random.binomial(10, P[:, 0]) / 10, sm.add_constant(X)
    D = np.column_stack([1 - share, share])
    return (
        lambda: Logit().fit(X, D),
        lambda: _with_errors(sm.GLM(share, rows, sm.families.Binomial()).fit(cov_type="HC0")),
    )


def ordered_model(X, P, random):
    below = expit(np.linspace(-1, 1, N_LABELS - 1) - np.log(P[:, :1] / P[:, 1:2]))
    D = random.multinomial(1, np.diff(below, axis=1, prepend=0, append=1))
    chosen, options = D.argmax(axis=1), {"method": "lbfgs", "disp": 0, "cov_type": "HC0"}
    return (
        lambda: OrderedLogit().fit(X, D),
        lambda: _with_errors(OrderedModel(chosen, X, distr="logit").fit(**options)),
    )


class _Market:
    """What a table with prices and offers would tell the model."""

    def __init__(self, n_features):
        self.places = n_features + np.arange(2 * N_LABELS).reshape(2, -1)

    def roles_for(self, labels):
        return Roles(self.places[1], {"price": self.places[0]})

    def blocks(self):
        return {}

    def get_feature_names_out(self):
        return np.arange(self.places.max() + 1).astype(str)


def xlogit(X, P, random):
    price, offered = random.normal(size=P.shape), random.random(P.shape) < [1, 0.9, 0.8, 0.7]
    D = random.multinomial(1, restricted(softmax(np.log(P) - price), offered))
    wide, names = np.hstack([X, price, offered]), [f"x{j}" for j in range(X.shape[1])]
    long = np.column_stack([X.repeat(N_LABELS, axis=0), price.ravel()]), D.ravel()
    ids, alts = np.indices(P.shape).reshape(2, -1)
    options = {"avail": offered.ravel(), "fit_intercept": True, "robust": True, "verbose": 0}

    def theirs():
        model = MultinomialLogit()
        model.fit(*long, [*names, "price"], alts, ids, isvars=names, **options)

    return lambda: Logit().fit(wide, D, table=_Market(X.shape[1])), theirs


def _with_errors(result):
    assert np.isfinite(result.bse).all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="300,20000", help="5 features below 10,000, else 20")
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    table = Table("Fit with robust errors", "peer", "rows x features", "ms", "its ms", "faster by")
    for n_rows in map(int, parser.parse_args().rows.split(",")):
        X, P = make_distributions(n_rows, 5 if n_rows < 10_000 else 20, N_LABELS, random_state=0)
        for pair in mnlogit, binomial_glm, ordered_model, xlogit:
            jobs = pair(X, P, np.random.default_rng(0))
            ours, theirs = (1000 * timed(job, most=200)[0] for job in jobs)
            table.row(pair.__name__, f"{n_rows:,} x {X.shape[1]}", ours, theirs, theirs / ours)


if __name__ == "__main__":
    main()
