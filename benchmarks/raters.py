"""`estimate`, `raters` and the noise floor. Only `speed` is timed.

CROWDKIT_PYTHON=env/bin/python python benchmarks/raters.py [speed] [hidden] [coverage] [findings]
[priority] [floor]. `speed` and `hidden` read the folder LDLKIT_TABLES.
"""

import os
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from clock import timed
from harness import Table, sections
from scipy.special import ndtr, softmax

import ldlkit
from ldlkit import metrics
from ldlkit.crowd.items import Items
from ldlkit.crowd.prior import unseen_predictions
from ldlkit.tables.table_options import TableOptions
from ldlkit.training.noise_floor import noise_floor
from ldlkit.training.target import Target

TRUTHS = "Dirichlet", "logistic-normal", "clear or contested", "rating scale"
LABELS = list("abcde")
BY_RATER = {"item": "task", "vote": "label", "rater": "worker"}
KINDS = np.array(["random", "half random", "tilted", "habit", *["sound"] * 6])

DAWID_SKENE = """
import sys, pandas
from clock import timed
from crowdkit.aggregation import DawidSkene
votes = pandas.read_csv(sys.argv[1])
seconds, model = timed(lambda: DawidSkene().fit(votes), budget=3)
print(seconds, len(model.loss_history_))
"""


def planted(truth, n_items, rng, strong=False):
    """True shares of five labels, and a model's predictions of them."""
    scores = rng.normal(size=(n_items, 5)) * (1.3 if strong else 0.3) + np.linspace(0.7, -0.7, 5)
    P = softmax(scores, axis=1)
    if truth == "Dirichlet":
        amounts = rng.gamma(P * (30 if strong else 3))
        return amounts / amounts.sum(axis=1, keepdims=True), P
    if truth == "logistic-normal":
        return softmax(scores + rng.normal(size=P.shape) * (0.4 if strong else 1.5), axis=1), P
    if truth == "clear or contested":
        return np.where(rng.random((n_items, 1)) < 0.5, rng.multinomial(1, P), P), P
    cuts, known = np.r_[-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf], 0.9 if strong else 0.3
    seen, unseen = rng.normal(size=(2, n_items, 1)) * [[[known]], [[np.sqrt(1 - known**2)]]]
    predicted = ndtr((cuts - seen) / np.sqrt(1.36 - known**2))
    return np.diff(ndtr((cuts - seen - unseen) / 0.6)), np.diff(predicted)


def cast(truth, n_raters, n_votes, rng, kinds=KINDS):
    """A line for each vote. Rater r is of the kind r % 10."""
    first, step = rng.integers(n_raters, size=(2, len(truth), 1))
    raters = ((first + np.arange(n_votes) * (1 + step % (n_raters // n_votes))) % n_raters).ravel()
    items = np.repeat(np.arange(len(truth)), n_votes)
    P, kind = truth[items], kinds[raters % len(kinds), None]
    tilted = P * [1, 4.5, 1, 1, 1]
    P = np.select(
        [kind == name for name in KINDS[:4]],
        [0.2, P / 2 + 0.1, tilted / tilted.sum(axis=1, keepdims=True), 0.6 * P + [0, 0, 0, 0, 0.4]],
        P,
    )
    labels = np.array(LABELS)[rng.multinomial(1, P).argmax(axis=1)]
    return pd.DataFrame({"task": items, "worker": raters, "label": labels})


def real(name):
    return pd.read_csv(Path(os.environ["LDLKIT_TABLES"], name), keep_default_na=False)


def speed():
    ours = "raters", "estimate", "estimate without rater"
    columns = "Dawid-Skene, s", "its steps", *(f"{name}: faster by" for name in ours)
    table, rng = Table("Beside crowd-kit", "votes", *columns), np.random.default_rng(0)
    inputs = {
        "ConvAbuse": real("convabuse_votes.csv").set_axis(["task", "worker", "label"], axis=1)
    }
    for n_items, n_raters in (20_000, 200), (200_000, 2000):
        truth = planted("rating scale", n_items, rng)[0]
        inputs[f"{5 * n_items:,} by {n_raters:,} raters"] = cast(truth, n_raters, 5, rng)
    for name, votes in inputs.items():
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            votes.to_csv(file.name, index=False)
            command = os.environ["CROWDKIT_PYTHON"], "-c", DAWID_SKENE, file.name
            seconds, steps = subprocess.check_output(command, cwd=Path(__file__).parent).split()
        nameless = votes.drop(columns="worker")
        jobs = (
            lambda: ldlkit.raters(votes, **BY_RATER),
            lambda: ldlkit.estimate(votes, **BY_RATER),
            lambda: ldlkit.estimate(nameless, item="task", vote="label"),
        )
        ratios = (float(seconds) / timed(job, budget=3)[0] for job in jobs)
        table.row(name, float(seconds), int(steps), *ratios)


def hidden():
    """Two votes of each item are seen. Alone, they are smoothed as is best in hindsight."""
    columns = "constant", "model", "other votes", "no features", "`estimate`", "with `rater`"
    table = Table("Cross-entropy of hidden votes", "data", *columns)
    for name, votes, vote, items, text in (
        ("ConvAbuse", "convabuse_votes.csv", "severity", "convabuse_items.csv", "user"),
        ("EmoBank", "emobank_ratings.csv", "V", "emobank_sentences.csv", "text"),
    ):
        votes = real(votes).sample(frac=1, random_state=0).query(f"{vote} != ''")
        is_seen = votes.groupby("id").cumcount() < 2
        seen, unseen = votes[is_seen], votes[~is_seen]
        plain = {"item": "id", "vote": vote}
        options = plain | {"join": real(items)[["id", text]], "features": [text]}

        def loss(shares):
            chosen = shares.columns.get_indexer(unseen[vote].astype(str))
            chances = shares.to_numpy()[shares.index.get_indexer(unseen.id), chosen]
            return f"{-np.log(chances).mean():.4f}"

        def estimated(source, **options):
            return loss(ldlkit.estimate(source, **options).set_index("id")[list(counts)])

        read = Items.read(seen, TableOptions(**options), ())
        counts = read.voted.D
        mean = counts.sum() / len(seen)
        P = unseen_predictions(ldlkit.AutoLDL(), read, None)[0]
        smoothed = (
            (counts + a * mean).div(counts.sum(axis=1) + a, axis=0)
            for a in np.geomspace(0.1, 30, 40)
        )
        table.row(
            name,
            loss(counts * 0 + mean),
            loss(pd.DataFrame(P[: len(counts)], counts.index, counts.columns)),
            min(map(loss, smoothed)),
            estimated(seen[["id", vote]], **plain),
            estimated(seen, **options),
            estimated(seen, rater="rater", **options) if "rater" in seen else "",
        )


def from_counts(counts, P=None):
    """With the model's predictions P as features, if there are any."""
    frame = pd.DataFrame(counts, columns=LABELS)
    frame = frame if P is None else frame.join(pd.DataFrame(np.log(P)).add_prefix("x"))
    return ldlkit.estimate(frame, LABELS, "sa-bfgs")


def covered(found, truth):
    low, high = (found[[f"{name}_{end}" for name in LABELS]].to_numpy() for end in ("low", "high"))
    return np.mean((low <= truth) & (truth <= high))


def coverage():
    cases = (1000, 2), (1000, 5), (1000, 30), (50, 3), (15, 3)
    names = [f"{n_votes} votes, {n_items:,} items" for n_items, n_votes in cases]
    table = Table("Coverage at 0.9", "true shares", "features", *names, "4 in 10 raters unsound")
    for truth, strong in product(TRUTHS, [False, True]):
        cells, rng = [], np.random.default_rng(0)
        for n_items, n_votes in cases:
            runs = (planted(truth, n_items, rng, strong) for _ in range(max(4, 600 // n_items)))
            found = (
                (from_counts(rng.multinomial(n_votes, T), P if strong else None), T)
                for T, P in runs
            )
            cells.append(np.mean([covered(*each) for each in found]))
        T, P = planted(truth, 2000, rng, strong)
        features = pd.DataFrame(np.log(P) if strong else None, range(2000)).add_prefix("x")
        votes = cast(T, 20, 5, rng).join(features, on="task")
        cells.append(covered(ldlkit.estimate(votes, model="sa-bfgs", **BY_RATER), T))
        table.row(truth, "strong" if strong else "none", *(f"{each:.2f}" for each in cells))


def findings():
    columns = *KINDS[:5], "KL", "KL without `rater`"
    table = Table("Raters with a finding, and mean reliability", "votes for each rater", *columns)
    for n_raters in 20, 100, 400:
        rng = np.random.default_rng(0)
        truth = planted("rating scale", 2000, rng)[0]
        votes = cast(truth, n_raters, 5, rng)
        found = ldlkit.raters(votes, **BY_RATER).table
        kinds = found.groupby(KINDS[found.index.astype(int) % 10])
        cells = kinds.apply(
            lambda rows: f"{(rows.finding != '').mean():.0%}, {rows.reliability.mean():.2f}"
        )
        scores = (
            metrics.kl(
                truth, ldlkit.estimate(votes, **BY_RATER | {"rater": rater})[LABELS].to_numpy()
            )
            for rater in ("worker", None)
        )
        table.row(len(votes) // n_raters, *cells[KINDS[:5]], *scores)


def priority():
    table = Table("Squared error removed by votes for a fifth", "true shares", "random", "priority")
    for truth in TRUTHS:
        rng = np.random.default_rng(0)
        T = planted(truth, 20_000, rng)[0]
        counts = rng.multinomial(rng.integers(2, 7, len(T)), T)
        before, gains = from_counts(counts), []
        for chosen in rng.random(len(T)) < 0.2, before.priority <= len(T) / 5:
            after = from_counts(counts + rng.multinomial(np.asarray(chosen, int), T))
            errors = [np.square(each[LABELS] - T).sum(axis=None) for each in (before, after)]
            gains.append(f"{1 - np.sum(errors[1]) / np.sum(errors[0]):.1%}")
        table.row(truth, *gains)


def floor():
    measures = "kl", "chebyshev", "sorensen", "error_probability", "zero_one_loss", "clark"
    table = Table("The noise floor's largest error", "true shares", "votes", *measures)

    def score(target, P):
        return np.array([metrics.get(name)(target.shares, P) for name in measures])

    for truth, numbers in product(TRUTHS, [(2,), (3, 5, 20, 1000)]):
        errors, rng = [], np.random.default_rng(0)
        for n_votes, strong in product(numbers, [False, True]):
            T, P = planted(truth, 3000, rng, strong)
            target = Target.of(rng.multinomial(n_votes, T)).with_votes(np.full(len(T), n_votes))
            often = np.tile(T, (20, 1))
            exact = score(Target.of(rng.multinomial(n_votes, often)), often)
            errors.append(np.abs(noise_floor(target, P, score) / exact - 1))
        votes = "2" if numbers == (2,) else "3 to 1,000"
        table.row(truth, votes, *(f"{error:.0%}" for error in np.max(errors, axis=0)))


if __name__ == "__main__":
    sections(
        speed=speed,
        hidden=hidden,
        coverage=coverage,
        findings=findings,
        priority=priority,
        floor=floor,
    )
