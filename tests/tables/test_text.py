import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from reviews import FILLER, LABELS, reviews
from sklearn.feature_extraction.text import TfidfVectorizer

import ldlkit
from ldlkit import TablePreparation, TextFeatures
from ldlkit.tables.text import vocabulary, words
from ldlkit.tables.text.relation import Relation
from ldlkit.tables.text.words import words_of

TABLE = reviews()
TEXTS = TABLE["review"].tolist()
NAMES = [f"{first} {last}".title() for first in FILLER[:20] for last in FILLER[20:35]]


def role_of(cells, **options):
    table = TABLE[[*LABELS, "price"]].assign(it=cells)
    return ldlkit.read_dataset(table, LABELS, **options).preparation.kinds.get("it")


def drawn(characters, length):
    return [
        "".join(row) for row in np.random.default_rng(0).choice(list(characters), (300, length))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It WASN\u2019T bad!", ["it", "wasn't", "bad", "!"]),
        ("很好看。ok", ["很", "好", "看", "。", "ok"]),
        ("यह फ़िल्म अच्छी है", ["यह", "फ़िल्म", "अच्छी", "है"]),
        ("wow😀😀\u2764\ufe0f", ["wow", "😀", "😀", "\u2764"]),
        ("Cafe\u0301 a^b-]", ["café", "a", "^", "b", "-", "]"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words_of([text]) == [expected]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (TEXTS, "text"),
        ([name.lower() for name in NAMES], "text"),
        ([text.title() for text in TEXTS], "text"),
        (["no"] * 200 + TEXTS[:100], "text"),
        ([f"{text} and {text}" for text in TEXTS[:60]] * 5, "text"),
        (drawn("这个电影很好看不错差劲", 9), "text"),
        (drawn("กขคงจฉชซญดตถทนบป", 25), "text"),
        (drawn("😀😡🎉💔👍🙈", 5), "text"),
        (TEXTS[:30] * 10, "category"),
        (NAMES, None),
        (drawn("王李张刘陈杨黄赵吴周", 3), None),
        ([f"{name.replace(' ', '.')}@example.org" for name in NAMES], None),
        ([f"https://example.org/{text.replace(' ', '-')}" for text in TEXTS], None),
        ([rf"C:\My Files\{name}.txt" for name in NAMES], None),
        ([f"order {number}" for number in range(300)], None),
    ],
)
def test_which_columns_are_text(cells, kind):
    assert role_of(cells) == kind


def test_a_column_that_is_asked_for_is_text_if_its_cells_hardly_recur():
    assert role_of(NAMES, features="it") == role_of(NAMES[:3] * 100, text="it") == "text"
    assert role_of(NAMES[:100] * 3, features="it") == "category"


def test_the_features_are_scikit_learns_tf_idf():
    common = {"min_df": 5, "sublinear_tf": True, "smooth_idf": False}
    by_word = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", **common)
    by_piece = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **common)
    texts = [f"{text} sekurel {text[:9]}o" for text in TEXTS]
    ours = TextFeatures().fit(texts)
    found = pd.DataFrame(ours.transform(texts).toarray(), columns=ours.get_feature_names_out())
    expected = np.hstack(
        [0.6 * by_word.fit_transform(texts).toarray(), by_piece.fit_transform(texts).toarray()]
    )
    names = [
        *by_word.get_feature_names_out(),
        *(f"[{piece}]" for piece in by_piece.get_feature_names_out()),
    ]
    assert sorted(names) == sorted(found)
    np.testing.assert_allclose(found[names], expected, atol=1e-6)


PAIRED = TablePreparation().fit(pd.DataFrame({"a": TEXTS, "b": TEXTS[::-1]}))
ANY_TEXT = st.one_of(
    st.none(),
    st.text(),
    st.lists(st.sampled_from(["ban", "unseen", "好"]), min_size=2).map(" ".join),
)


@pytest.mark.filterwarnings("ignore::ldlkit.UnlikeTrainingWarning")
@given(st.lists(st.tuples(ANY_TEXT, ANY_TEXT), min_size=2, max_size=3))
@example([("ban", None), ("ban unseen", "unseen 好")])
def test_a_row_does_not_depend_on_its_batch(rows):
    table = pd.DataFrame(rows, columns=["a", "b"])
    together, alone = PAIRED.transform(table).toarray(), PAIRED.transform(table[-1:]).toarray()
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together[-1:], alone)


def test_long_tables_go_in_batches_and_spare_common_words_their_pieces(monkeypatch):
    whole = TextFeatures().fit_transform(TEXTS)
    monkeypatch.setattr(words, "_BATCH_CHARACTERS", 100)
    assert (TextFeatures().fit_transform(TEXTS) != whole).nnz == 0
    monkeypatch.setattr(vocabulary, "_MOST_CELLS", whole.nnz // 2)
    assert whole.nnz / 4 < TextFeatures().fit_transform(TEXTS).nnz <= whole.nnz / 2


def test_how_two_texts_relate():
    found = Relation.of(TEXTS).encode(
        ["ada lovelace"] * 4, ["Ada Lovelace", "lovelace", "lovelaces", ""]
    )
    same, part, near, blank = (dict(zip(Relation.MEASURES, row, strict=True)) for row in found)
    assert list(same.values()) == [1, 1, 1, 1, 1, 0]
    assert (part["part of the first"], part["part of the second"]) == (0.5, 1)
    assert near["shared words"] == 0 < 0.4 < near["shared pieces"]
    assert list(blank.values())[:-1] == [0] * 5


def test_a_model_file_spells_out_no_text(tmp_path):
    """Not even one that recurs, in whatever letter case."""
    table = TABLE.assign(reply=TEXTS[::-1])
    table.loc[:3, "review"] += " zyxwv"
    table.loc[4:23, "review"] = ["quigg owes me", "Quigg  owes me"] * 10
    table.loc[24:28, "review"] += " fjord"
    model = ldlkit.fit_dataset("sa-bfgs", ldlkit.read_dataset(table, LABELS))
    ldlkit.save(model, path := tmp_path / "model.ldl")
    saved = path.read_bytes()
    assert b"fjord" in saved
    assert not [piece for piece in (b"zyxwv", b"yxwv", b"quigg", b"owes") if piece in saved]
    np.testing.assert_array_equal(ldlkit.load(path).predict(table), model.predict(table))


def test_a_text_of_unusual_length_counts_as_of_the_nearest_usual_one():
    X = PAIRED.transform(pd.DataFrame({"a": [None, "ban", "ban " * 20, "ban " * 900], "b": "ban"}))
    blank, short, long, longer = X.toarray()[:, 0]
    assert np.log(15) < blank == short < long == longer < np.log(55)


def test_a_blank_is_remarked_on_if_training_had_none():
    (remark,) = PAIRED.columns_[0].remarks(pd.Series(["ban", "don", None]))
    assert remark.text == "Column 'a' is blank in 1 row, but was filled in training."


def test_a_very_long_text_is_cut_with_a_note():
    table = TABLE.assign(review=["ban " * 5000 + "superb", *TEXTS[1:]])
    data = ldlkit.read_dataset(table, LABELS)
    note = "Cut 'review' after 20,000 characters in 1 row"
    assert [each for each in data.notes if each.startswith(note)]
    model = ldlkit.fit_dataset("sa-bfgs", data)
    new = pd.DataFrame({"review": ["ban " * 5000 + end for end in ("superb", "awful")], "price": 0})
    result = ldlkit.predict_table(model, new)
    assert result.attrs["notes"][0].startswith("Cut 'review' after 20,000 characters in 2 rows")
    assert result.iloc[0].equals(result.iloc[1])


@pytest.mark.parametrize("texts", [["", None, np.nan], ["one text"]])
def test_texts_that_share_nothing_give_no_features(texts):
    assert TextFeatures().fit(texts).transform(["new"]).shape == (1, 0)


@pytest.mark.parametrize("X", ["one string", TABLE])
def test_the_transformer_takes_one_column(X):
    with pytest.raises(ValueError, match="one column of texts"):
        TextFeatures().fit(X)
