"""LDLSF with a softmax link: its KL beside sa-bfgs's, and its solver beside cvxpy and saga.

python benchmarks/sparse_softmax.py [accuracy] [oracle] [speed]
"""

import time
import warnings

import cvxpy as cp
import numpy as np
from harness import Table, faster_by, geometric_mean, problem, sections
from leaderboard import SETS as LEADERBOARD
from scipy.special import softmax, xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from ldlkit import LDLSF, SABFGS, metrics

DEVELOPED_ON = ["SJAFFE", "M2B", "Natural_Scene", "Movie"] + [
    f"Yeast_{name}" for name in ["alpha", "cold", "diau", "spo5"]
]
UNSEEN = ["SBU_3DFE", "SCUT_FBP", "Emotion6", "FG-Net"] + [
    f"Yeast_{name}" for name in ["cdc", "dtt", "elu", "heat", "spo", "spoem"]
]
SLOW = {"Movie", "SBU_3DFE", "FG-Net"}


def seconds_to_fit(model, *data):
    """Of CPU."""
    started = time.process_time()
    model.fit(*data)
    return time.process_time() - started


def accuracy():
    table = Table(
        "Defaults on five folds (two for the slowest sets)",
        *["set", "sa-bfgs KL", "softmax KL", "KL / sa-bfgs's", "features kept %"],
        *["folds with a ridge %", "sa-bfgs seconds", "softmax seconds"],
    )
    ratios = {}
    for name in DEVELOPED_ON + UNSEEN:
        (X, D), folds = problem(name), []
        splits = list(KFold(5, shuffle=True, random_state=0).split(X))
        for train, test in splits[: 2 if name in SLOW else 5]:
            models = _, ours = SABFGS(), LDLSF(link="softmax")
            seconds = [seconds_to_fit(model, X[train], D[train]) for model in models]
            losses = [metrics.kl(D[test], model.predict(X[test])) for model in models]
            kept = ours.coef_.any(axis=0).mean()
            folds.append([*losses, 100 * kept, 100 * (ours.alpha_ridge_ > 0), *seconds])
        theirs, ours, *rest = np.mean(folds, axis=0)
        ratios[name] = ours / theirs
        table.row(name, theirs, ours, f"{ratios[name]:.4f}", *rest)
    table = Table("Geometric means", "sets", "number", "KL / sa-bfgs's")
    groups = {"all": ratios, "leaderboard": LEADERBOARD, "not used in development": UNSEEN}
    for group, names in groups.items():
        table.row(group, len(names), f"{geometric_mean([ratios[name] for name in names]):.4f}")


def strongest(X, D):
    """The alpha_specific at which a lasso selects nothing."""
    return np.abs(X.T @ (D - D.mean(axis=0))).max()


def oracle():
    table = Table(
        "Beside cvxpy",
        *["set", "objective / cvxpy's - 1", "largest difference of a share"],
        *["cvxpy seconds", "our seconds", "faster by"],
    )
    for name in "Yeast_heat", "300x40x6", "60x150x5":
        X, D = problem(name)
        X, D = scale(X[:600]), D[:600]
        alpha = 0.1 * strongest(X, D)
        model = LDLSF(alpha, 1.6 * alpha, link="softmax")
        seconds = seconds_to_fit(model, X, D)
        W, M = (cp.Variable((X.shape[1], D.shape[1])) for _ in range(2))
        F = X @ (W + M) + np.ones((len(X), 1)) @ (b := cp.Variable((1, D.shape[1])))
        kl = cp.sum(cp.log_sum_exp(F, axis=1)) - cp.sum(cp.multiply(D, F)) + xlogy(D, D).sum()
        penalty = alpha * (cp.sum(cp.abs(W)) + 1.6 * cp.sum(cp.norm(M, axis=1)))
        exact = cp.Problem(cp.Minimize(kl + penalty), [cp.sum(b) == 0])
        excess = model.objective_ / exact.solve(cp.CLARABEL) - 1
        difference = np.abs(model.predict(X) - softmax(F.value, axis=1)).max()
        theirs = exact.solver_stats.solve_time
        table.row(name, excess, difference, theirs, seconds, faster_by(seconds, theirs))


def speed():
    """With no common features it is L1 multinomial regression, which saga solves.

    saga takes shares as a weighted row for each label, so top labels are the fairer case.
    """
    table = Table(
        "The lasso beside saga, each at its default tol",
        *["set", "target", "saga's objective / ours - 1", "saga seconds", "our seconds"],
        "faster by",
    )
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in "Yeast_heat", "SJAFFE", "Emotion6":
        X, shares = problem(name)
        X, m = scale(X), shares.shape[1]
        for target, D in {"top label": np.eye(m)[shares.argmax(axis=1)], "shares": shares}.items():
            alpha, (rows, labels) = 0.1 * strongest(X, D), D.nonzero()
            model = LDLSF(alpha, m * alpha, link="softmax")
            saga = LogisticRegression(C=1 / alpha, l1_ratio=1, solver="saga", random_state=0)
            ours = seconds_to_fit(model, X, D)
            theirs = seconds_to_fit(saga, X[rows], labels, D[rows, labels])
            loss = metrics.kl.loss(D, saga.predict_proba(X)).sum()
            excess = (loss + alpha * np.abs(saga.coef_).sum()) / model.objective_ - 1
            ratio = faster_by(ours, theirs, stopped=bool(saga.n_iter_[0] == saga.max_iter))
            table.row(name, target, excess, theirs, ours, ratio)


LDLSF(link="softmax").fit(*problem("100x5x4"))  # compiles
sections(accuracy=accuracy, oracle=oracle, speed=speed)
