from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reviews import FILLER, LABELS, reviews
from scipy.special import softmax
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import ldlkit
from ldlkit import AutoLDL, TablePreparation, TextFeatures, metrics
from ldlkit.estimators.auto import block_scores
from ldlkit.estimators.auto.condensing import condensed
from ldlkit.estimators.linear.engine import ridge
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.training.roles import Roles
from ldlkit.training.rows import TrainingSet
from ldlkit.training.target import Target
from ldlkit.workflow.explanations.words import words_behind, words_that_move

TABLE, NEW = reviews(), reviews(seed=1)


def fit(model, table=TABLE, **options):
    return ldlkit.fit_dataset(model, ldlkit.read_dataset(table, LABELS, **options))


def left_of_the_loss(predictions, new=NEW):
    D = new[LABELS].to_numpy()
    return metrics.kl(D, np.asarray(predictions)) / metrics.kl(D, np.tile(D.mean(0), (len(D), 1)))


def rows_of(table):
    preparation = TablePreparation()
    X = preparation.fit_transform(table[["price", "review"]])
    return TrainingSet(X, Target.of(table[LABELS]), roles=Roles(blocks=preparation.blocks()))


@pytest.fixture(scope="module")
def default():
    return fit("auto")


def test_the_default_model_uses_text_beside_numbers(default, tmp_path):
    P = default.predict(NEW)
    assert left_of_the_loss(P) < 0.05  # either column alone leaves over 0.09
    np.testing.assert_allclose(default.predict(NEW[7:8]), P[7:8], rtol=1e-5)
    ldlkit.save(default, path := tmp_path / "model.ldl")
    np.testing.assert_array_equal(ldlkit.load(path).predict(NEW), P)


@pytest.mark.parametrize(
    "script",
    [
        {"good": "好看", "bad": "差劲", "space": "", "filler": list("这个电影我们今天去了那里")},
        {
            "good": "ดีมาก",
            "bad": "แย่จัง",
            "space": "",
            "filler": ["หนัง", "เรื่อง", "นี้", "วัน", "เรา", "ไป"],
        },
        {"good": "🎉", "bad": "💔", "space": "", "filler": list("🙈🌲🚗🍎🐟")},
    ],
)
def test_scripts_without_spaces(script):
    model, new = fit("sa-bfgs", reviews(**script)), reviews(seed=1, **script)
    assert left_of_the_loss(model.predict(new), new) < 0.1
    best = words_that_move(model, 1).query("label == 'liked'")["word"].iloc[0]
    assert best.replace(" ", "") in script["good"]


def test_a_pipeline_finds_the_words_by_itself(tmp_path):
    model = make_pipeline(TextFeatures(), AutoLDL()).fit(TABLE["review"], TABLE[LABELS])
    ldlkit.save(model, path := tmp_path / "model.ldl")
    assert left_of_the_loss(ldlkit.load(path).predict(NEW["review"])) < 0.2
    assert [scorer.span for scorer in model[-1].condenser_.scorers] == [
        (0, model[-1].n_features_in_)
    ]


def test_scikit_learns_trees_take_text_beside_a_category():
    table = TABLE.assign(shop=np.resize(list("abc"), len(TABLE)))
    assert left_of_the_loss(fit(DecisionTreeRegressor(), table).predict(table), table) < 0.05


def test_useless_text_is_dropped():
    condenser, narrow = condensed(rows_of(TABLE.assign(review=NEW["review"])))
    assert not condenser.scorers
    assert narrow.X.shape[1] == 2  # the price, and the text's length


def test_text_that_only_repeats_a_column_is_dropped():
    data = rows_of(TABLE)
    mood = np.log(TABLE["liked"] / TABLE["disliked"]).to_numpy()
    X = data.X.tolil()
    X[:, 1] = mood[:, None]
    noisy = softmax(np.log(data.D) + np.random.default_rng(0).normal(0, 0.3, data.D.shape), axis=1)
    assert not condensed(replace(data.with_target(shares=noisy), X=X.tocsr()))[0].scorers


@pytest.mark.parametrize("is_forward", [False, True])
def test_no_row_is_scored_by_its_own_or_later_shares(is_forward, monkeypatch):
    monkeypatch.setattr(block_scores, "_ALPHAS", [1.0])
    monkeypatch.setattr(ridge.RidgePath, "_tune_alpha", lambda *_: (1.0, ridge.Tuning()))
    order = np.arange(len(TABLE))
    data = rows_of(TABLE).with_target(groups=order, times=order * 1.0, is_forward=is_forward)
    changed = data.D.copy()
    changed[-1] = 0, 1, 0
    first, second = (condensed(data.with_target(shares=D))[1] for D in (data.D, changed))
    np.testing.assert_array_equal(HeldOut(first).rows, HeldOut(data).rows)
    same = (first.X == second.X).all(axis=1)
    assert first.X[:, 2:].all()
    assert same.all() if is_forward else same[-1] and same.mean() == 0.2


def test_many_labels_share_fewer_scores(monkeypatch):
    monkeypatch.setattr(block_scores, "_MOST_WEIGHTS", 1)
    data = rows_of(TABLE)
    data = replace(data, target=Target.of(np.repeat(data.D, 4, axis=1)))
    condenser, narrow = condensed(data)
    assert narrow.X.shape[1] == 2 + 3 * 8
    scores = condenser.apply(rows_of(TABLE).X)[:, -1]
    assert abs(np.corrcoef(scores, TABLE["liked"] - TABLE["disliked"])[0, 1]) > 0.95


def test_an_embedding_also_gets_networks_and_other_roles_keep_their_features():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(150, 20)), np.arange(150) % 2])
    D = softmax(X[:, :3], axis=1) * np.column_stack([X[:, -1], np.ones((150, 2))])
    roles = Roles(available=np.array([20, -1, -1]), blocks={"embedding": (0, 20)})
    condenser, narrow = condensed(TrainingSet(X, Target.of(D)).with_roles(roles))
    assert len(condenser.scorers) == 2
    assert len(narrow.roles.per_label) == 4
    np.testing.assert_array_equal(narrow.roles.on_offer(condenser.apply(X)), roles.on_offer(X))


def test_two_texts_are_compared():
    random = np.random.default_rng(0)
    n_kept = random.integers(0, 5, len(TABLE))
    others = [
        " ".join([*text.split()[:n], *random.choice(FILLER, 5 - n)])
        for text, n in zip(TABLE["review"], n_kept, strict=True)
    ]
    table = pd.DataFrame(
        {
            "a": TABLE["review"],
            "b": others,
            "liked": 1 + n_kept,
            "neither": 1,
            "disliked": 5 - n_kept,
        }
    )
    table[LABELS] /= 7
    assert left_of_the_loss(fit("sa-bfgs", table[:200]).predict(table[200:]), table[200:]) < 0.4


@pytest.mark.parametrize("name", ["auto", "ldlsf"])
def test_the_words_that_move_each_label(name, default):
    found = words_that_move(default if name == "auto" else fit(name), top=1)
    assert found.query("label == 'liked'")["word"].tolist() == ["superb", "awful"]
    assert found.query("label == 'disliked'")["word"].tolist() == ["awful", "superb"]
    assert 0.3 < found["effect"].max() < 0.6  # from a third to 0.79
    assert ("kind" in found) == (name == "ldlsf")


def test_the_words_behind_a_row(default):
    rows = pd.DataFrame({"REVIEW": ["ban awful don kack", "ban don kack"], "price": 0})
    found, (whole, without) = words_behind(default, rows[:1]), np.asarray(default.predict(rows))
    assert found.index[0] == ("review", "awful")
    np.testing.assert_allclose(found.iloc[0], whole - without, atol=1e-6)


def test_no_words_without_text():
    model = fit("sa-bfgs", drop="review")
    assert words_that_move(model).empty
    assert words_behind(model, NEW[:1]).empty
