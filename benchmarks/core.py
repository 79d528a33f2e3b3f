"""LDLM and LDLSF against PyLDL and MultiTaskLasso, and their defaults against the constant."""

import os
import sys
import tempfile

import numpy as np
from clock import timed
from harness import (
    Peer,
    Table,
    faster_by,
    first_fold,
    geometric_mean,
    problem,
    run_process,
    sections,
)
from sklearn.linear_model import MultiTaskLasso
from threadpoolctl import threadpool_limits

from ldlkit import LDLM, LDLSF, datasets, metrics, predict_distribution

REAL = ["SJAFFE", "Yeast_alpha", "Yeast_heat", "Emotion6", "Natural_Scene", "SBU_3DFE", "Movie"]
GENERATED = ["3000x60x12", "17892x36x68", "11150x168x8"]  # the last two: the papers' largest shapes
SHARES = 0.1, 0.01  # of the largest useful penalty


def against_pyldl(name, fixed, default, measure, peer_objective, attributes=()):
    columns = "fixed, s", "objective", "default, s", "PyLDL, s", "its objective"
    quality = f"{measure.__name__}: default", f"{measure.__name__}: PyLDL"
    ratio_names = "fixed: faster by", "default: faster by"
    table, peer, ratios = (
        Table(f"{name} against PyLDL", "set", *columns, *ratio_names, *quality),
        Peer.pyldl(),
        [],
    )
    for title in REAL + GENERATED:
        X, D, X_test, D_test = first_fold(*problem(title))
        fixed.fit(*problem("99x5x3"))  # compiles
        ours, _ = timed(lambda: fixed.fit(X, D))
        tuned, _ = timed(lambda: default.fit(X, D))
        theirs = peer.run(
            name, X, D, X_test, cap=float(np.clip(60 * ours, 12, 30)), attributes=attributes
        )
        ratios.append([theirs.seconds / ours, theirs.seconds / tuned])
        over = theirs.predictions is None
        table.row(
            title,
            ours,
            fixed.objective_,
            tuned,
            f"> {theirs.seconds:.0f}" if over else theirs.seconds,
            "" if over else peer_objective(theirs, X, D),
            *(faster_by(seconds, theirs.seconds, stopped=over) for seconds in (ours, tuned)),
            measure(D_test, predict_distribution(default, X_test)),
            "" if over else measure(D_test, theirs.predictions),
        )
    peer.close()
    table.row(
        "geometric mean",
        *[""] * 5,
        *(faster_by(1, geometric_mean(r), stopped=True) for r in np.array(ratios).T),
        "",
        "",
    )


def ldlm():
    """PyLDL's weights and rho, and the paper's alpha. PyLDL's objective is of a softmax."""
    fixed = LDLM(1e-3, margin_weight=0.01, adaptive_weight=0.01, rho=0.01)
    against_pyldl("LDLM", fixed, LDLM(), metrics.zero_one_loss, lambda *_: "not comparable")


def ldlsf():
    """PyLDL's own penalties, on raw features."""
    fixed = LDLSF(1e-4, 1e-2, alpha_correlation=1e-3, standardize=False)

    def objective(peer, X, D):
        W, M = peer.attributes["_W1"], peer.attributes["_W2"]
        F, R = X @ (W + M), np.corrcoef(D.T)
        penalties = 1e-4 * np.abs(W).sum() + 1e-2 * np.linalg.norm(M, axis=1).sum()
        return np.sum((F - D) ** 2) / 2 + penalties + 1e-3 * np.vdot(F @ (np.diag(R.sum(1)) - R), F)

    against_pyldl("LDLSF", fixed, LDLSF(), metrics.kl, objective, ["_W1", "_W2"])


def lasso():
    """The peer runs at its defaults, and our tol is the loosest at which we are no higher."""
    columns = [
        f"{share:.0%}: {what}" for share in SHARES for what in ("ms", "peer, ms", "faster by")
    ]
    table, ratios = Table("LDLSF against MultiTaskLasso", "set", *columns), {}
    real = list(filter(datasets.locate, datasets.BENCHMARKS))
    for title in [*real, "3000x60x12", "300x2000x5"]:
        times = list(against_lasso(*problem(title)))
        ratios[title] = [theirs / ours for ours, theirs in times]
        cells = [(1000 * ours, 1000 * theirs, faster_by(ours, theirs)) for ours, theirs in times]
        table.row(title, *cells[0], *cells[1])
    means = np.exp(np.log([ratios[title] for title in real]).mean(axis=0))
    table.row("geometric mean of the real sets", "", "", means[0], "", "", means[1])


def against_lasso(X, D):
    """For each penalty our seconds, and the peer's on the better of one thread and all."""
    X = np.asfortranarray(X / np.where(X.std(axis=0), X.std(axis=0), 1))
    for alpha in np.linalg.norm(X.T @ (D - D.mean(axis=0)), axis=1).max() * np.array(SHARES):

        def objective(model):
            errors = X @ model.coef_.T + model.intercept_ - D
            return np.sum(errors**2) / 2 + alpha * np.linalg.norm(model.coef_, axis=0).sum()

        peer = MultiTaskLasso(alpha / len(X))
        theirs, _ = timed(lambda: peer.fit(X, D), budget=0.3, most=100)
        for tol in 10.0 ** np.arange(-3, -13, -1):
            model = LDLSF(alpha, alpha, standardize=False, tol=tol).fit(X, D)
            if objective(model) <= objective(peer) * (1 + 1e-9):
                break
        else:
            raise AssertionError("The peer's objective was not reached.")
        with threadpool_limits(1):
            single, _ = timed(lambda: peer.fit(X, D), budget=0.3, most=100)
        yield timed(lambda: model.fit(X, D), budget=0.3, most=100)[0], min(theirs, single)


def processes():
    """Whole processes: the first ever, which compiles, later ones, and the memory for Movie."""
    table = Table("Cold start and memory", "job", "seconds", "peak MB")
    fit = "import ldlkit; ldlkit.{}().fit(*ldlkit.datasets.load('{}', return_X_y=True))"
    table.row("ldlkit --help", *run_process(sys.executable, "-m", "ldlkit", "--help"))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        for model in "LDLM", "LDLSF":
            for name in "Yeast_cold", "Movie":
                for run in "first", "later":
                    figures = run_process(sys.executable, "-c", fit.format(model, name))
                    table.row(f"default {model} on {name}, {run} run", *figures)
        del os.environ["NUMBA_CACHE_DIR"]


if __name__ == "__main__":
    sections(ldlm=ldlm, ldlsf=ldlsf, lasso=lasso, processes=processes)
