from scipy import sparse

from ldlkit import LDLSF
from ldlkit.datasets import make_distributions
from ldlkit.optim.solvers import sparse_least_squares


def test_cheap_sweeps_over_sparse_rows_are_not_given_up_for_a_factorisation(monkeypatch):
    """On a few rows of many flags, ADMM takes dozens of times as long."""
    monkeypatch.delattr(sparse_least_squares, "_admm")
    flags, D = make_distributions(60, 450, 3, density=0.03, random_state=0)
    ranks = D[:, :1].argsort(axis=0).argsort(axis=0)
    LDLSF().fit(sparse.hstack([flags, ranks], format="csr"), D)
