"""What counts, offers, order and time are worth to the default model.

LDLKIT_TABLES names the folder of real tables. Nothing here is timed.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, sections
from scipy.special import expit

import ldlkit
from ldlkit import metrics
from ldlkit.datasets import Dataset
from ldlkit.simplex import softmax

SEEDS = range(100, 130)


def read(name, labels, **options):
    return ldlkit.read_dataset(Path(os.environ["LDLKIT_TABLES"]) / name, labels, **options)


def kl_of(data, model="auto", **options):
    scores = ldlkit.evaluate(model, data, measures=["kl"], **options).scores
    return {name: each["kl"]["mean"] for name, each in scores.items()}


def tables():
    table = Table("Test KL", "table", "auto", "as plain shares", "constant", "previous or last")
    for name, labels in [
        ("uk_seats.csv", "con..other"),
        ("books_few_votes.csv", "ratings_1..ratings_5"),
        ("us_employment.csv", "mining_and_logging..government"),
    ]:
        data = read(name, labels, split="split")
        kl, plain = kl_of(data), kl_of(Dataset(name, data.X, data.D, is_test=data.is_test))
        table.row(name, kl["auto"], plain["auto"], kl["mean"], kl.get("previous", kl.get("last")))


def large_counts():
    table = Table("KL in five folds", "table", "auto", "with equal weights")
    for name, labels, options in [
        (
            "county_votes.csv",
            "trump16,clinton16,otherpres16",
            {"features": "state,total_population..ruralurban_cc"},
        ),
        ("books.csv", "ratings_1..ratings_5", {"drop": "title"}),
        ("uk_seats.csv", "con..other", {"drop": "split"}),
    ]:
        data = read(name, labels, **options)
        both = data, replace(data, weigh_votes=False)
        table.row(name, *(f"{kl_of(each, folds=5)['auto']:.5f}" for each in both))


def order():
    """An ordered logit is the truth, and 300 rows have one answer each."""
    table = Table("KL from the true shares", "labels", "auto", "unordered auto", "ordered-logit")
    for is_shuffled in False, True:
        losses = []
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            X = random.normal(size=(2300, random.integers(3, 11)))
            slopes = random.normal(size=X.shape[1])
            latent = X @ slopes * random.uniform(1, 2) / np.linalg.norm(slopes)
            P = np.diff(expit(np.linspace(-2, 2, 4) - latent[:, None]), prepend=0, append=1)
            P = P[:, random.permutation(5)] if is_shuffled else P
            data = Dataset("planted", X[:300], random.multinomial(1, P[:300]), is_ordered=True)
            fits = (
                ("auto", data),
                ("auto", replace(data, is_ordered=False)),
                ("ordered-logit", data),
            )
            losses.append(
                [metrics.kl(P[300:], ldlkit.fit_dataset(*fit).predict(X[300:])) for fit in fits]
            )
        table.row("shuffled" if is_shuffled else "in order", *np.mean(losses, axis=0).tolist())


def forecasts():
    """96 months to learn from, and 24 to predict, of four labels that take random steps."""
    table = Table("KL over the last result's", "the steps, and", "mean", "worst of 30")
    for kind in "nothing else", "a drift", "seasons", "a feature", "noise":
        losses = []
        for seed in SEEDS:
            random, months = np.random.default_rng(seed), np.arange(120)
            x, direction = random.normal(size=120), random.normal(size=4)
            more = {
                "nothing else": 0,
                "a drift": np.outer(0.008 * months, direction),
                "seasons": np.outer(0.3 * np.sin(months * np.pi / 6), direction),
                "a feature": np.outer(0.3 * x, direction),
                "noise": 0.15 * random.normal(size=(120, 4)),
            }
            scores = 0.03 * random.normal(size=(120, 4)).cumsum(axis=0) + more[kind]
            frame = pd.DataFrame(softmax(scores), columns=list("abcd"))
            frame = frame.assign(x=x, month=pd.date_range("2000", periods=120, freq="MS"))
            kl = kl_of(ldlkit.read_dataset(frame, "a..d", time="month"), split=months >= 96)
            losses.append((kl["auto"], kl["last"]))
        ours, last = np.transpose(losses)
        table.row(kind, ours.mean() / last.mean(), (ours / last).max())


if __name__ == "__main__":
    sections(tables=tables, large_counts=large_counts, order=order, forecasts=forecasts)
