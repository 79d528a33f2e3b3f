"""AutoLDL's cost against a tuned LightGBM, its memory, and conformal coverage."""

import sys

import numpy as np
from clock import timed
from general_peers import boosted_search
from harness import Table, first_fold, problem, run_process, sections

import ldlkit
from ldlkit import AutoLDL, metrics


def cost():
    table = Table(
        "AutoLDL against a 20 x 3 search over LightGBM",
        "set",
        "ours, s",
        "search, s",
        "time ratio",
        "our KL",
        "its KL",
    )
    AutoLDL().fit(*problem("60x3x3"))
    for name in "SJAFFE", "Yeast_heat", "Emotion6", "5000x20x4":
        X, D, X_test, D_test = first_fold(*problem(name))
        (ours, model), (theirs, peer) = (
            timed(lambda: AutoLDL().fit(X, D)),
            timed(lambda: boosted_search(X, D)),
        )
        table.row(
            name,
            ours,
            theirs,
            ours / theirs,
            metrics.kl(D_test, model.predict(X_test)),
            metrics.kl(D_test, peer(X_test)),
        )


def memory():
    data = "ldlkit.datasets.make_distributions(100_000, 100, 10, curvature=0.3, random_state=2027)"
    fit = f"import ldlkit; ldlkit.AutoLDL().fit(*{data})"
    Table("AutoLDL on 100,000 x 100, 10 labels", "seconds", "peak MB").row(
        *run_process(sys.executable, "-c", fit)
    )


def coverage():
    """One model on half of the rows; the other half is split 200 times, evenly."""
    columns = (
        "top label",
        "set size",
        "80% of the votes",
        "set size",
        "each share",
        "interval width",
    )
    table = Table("Coverage at 0.9: mean ± standard error", "set", "labels", *columns)
    for name in "SJAFFE", "Emotion6", "Natural_Scene", "Yeast_heat":
        X, D = problem(name)
        seen, unseen = np.array_split(np.random.default_rng(0).permutation(len(X)), 2)
        P, D, found = AutoLDL().fit(X[seen], D[seen]).predict(X[unseen]), D[unseen], []
        for seed in range(200):
            known, new = np.array_split(np.random.default_rng(seed).permutation(len(P)), 2)
            conformal, true = ldlkit.workflow.conformal.Conformal.of(D[known], P[known]), D[new]
            top, votes = (conformal.label_sets(P[new], 0.9, share) for share in (None, 0.8))
            low, high = conformal.intervals(P[new], 0.9)
            hits = (
                (top * true).max(axis=1) == true.max(axis=1),
                (votes * true).sum(axis=1) >= 0.8 - 1e-9,
                (low <= true) & (true <= high),
            )
            sizes = top.sum(axis=1), votes.sum(axis=1), high - low
            found.append([part.mean() for pair in zip(hits, sizes, strict=True) for part in pair])
        means, errors = np.mean(found, axis=0), np.std(found, axis=0) / 200**0.5
        table.row(
            name,
            D.shape[1],
            *(
                f"{m:.2f}" if i % 2 else f"{m:.3f} ± {e:.3f}"
                for i, (m, e) in enumerate(zip(means, errors, strict=True))
            ),
        )


if __name__ == "__main__":
    sections(cost=cost, memory=memory, coverage=coverage)
