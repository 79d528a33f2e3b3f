"""The labels' order, and what their sums show."""

import numpy as np
import pandas as pd
import pytest

from ldlkit import read_dataset


def answered(cells, **options):
    table = pd.DataFrame({"size": 1, "answer": cells})
    return read_dataset(pd.concat([table] * 3), "answer", **options)


@pytest.mark.parametrize(
    "scale",
    [
        "Never|Once in a while|About half the time|Usually|Always",
        "Very unimportant|Somewhat unimportant|Neither important nor unimportant|Very important",
        "Not at all useful|Not very useful|Slightly useful|Moderately useful|Extremely useful",
        "Strongly oppose|Somewhat oppose|Somewhat favor|Strongly favor",
        "Disagree strongly|Disagree|Neutral|Agree|Agree strongly",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied",
        "Very dissatisfied|Unsatisfied|Satisfied",
        "Much worse|Worse|About the same|Better|Much better",
        "very_bad|bad|ok|good",
        "Not at all|A little|Somewhat|A great deal",
        "negative|neutral|positive",
        "-2|-1|0|1|2|10",
        "1,5|2|10,5",
        "1 star|2 stars|10 stars",
        "1 Poor|2|3 Great",
        "Under 18|18-24|25 to 64|65+",
        "Less than $40k|$40-75k|$75-125k|$125k or more",
        "Under $5,000|$5,000 to $19,999|$20,000 or more",
    ],
)
def test_a_scale_is_put_in_order(scale):
    data = answered(sorted(steps := scale.split("|"), key=lambda step: step[::-1]))
    assert (data.label_names, data.is_ordered, data.notes) == (steps, True, [])


@pytest.mark.parametrize(
    "answers",
    [
        "cat|dog|fox",
        "nie|selten|oft|immer",
        "Never|Now and then|Often|Always",
        "30 minutes|2 hours|1 day",
        "topic 1|topic 2|topic 3",
    ],
)
def test_other_answers_are_unordered_and_a_note_says_how_to_order_them(answers):
    data = answered(steps := answers.split("|"))
    assert not data.is_ordered
    assert "pass ordered=True and vote='answer', and list them in their order" in data.notes[0]
    table = pd.DataFrame({"size": 1, "answer": steps[::-1]})
    assert read_dataset(table, steps, vote="answer").label_names == steps


@pytest.mark.parametrize(
    ("scale", "code"),
    [
        (["1", "2", "3", "4"], "-1"),
        (["0", "1", "2"], "99"),
        (["Low", "Medium", "High"], "Not sure"),
    ],
)
def test_a_code_apart_from_the_scale(scale, code):
    data = answered([*scale, code])
    assert not data.is_ordered
    assert f"'{code}' lies apart" in data.notes[0]
    assert f"missing='{code}'" in data.notes[0]
    data = answered([*scale, code], missing=code)
    assert (data.label_names, data.is_ordered, len(data)) == (scale, True, 3 * len(scale))


@pytest.mark.parametrize("is_ordered", [True, False])
def test_a_categorical_keeps_its_order(is_ordered):
    sizes = ["S", "M", "L"]
    data = answered(pd.Categorical(["L", "S", "M"], sizes, is_ordered))
    assert (data.label_names, data.is_ordered) == (sizes, is_ordered)


def test_the_alphabets_order_of_a_categorical_is_not_kept():
    assert answered(pd.Categorical(["low", "high", "medium"])).label_names[1] == "medium"


@pytest.mark.parametrize(
    ("names", "is_ordered"),
    [
        ("ratings_1,ratings_2,ratings_3", True),
        ("5 stars,4 stars,3 stars", True),
        ("q1_agree,q1_neutral,q1_disagree", True),
        ("age 0-17,age 18-64,age 65+", True),
        ("agree,disagree,neutral", False),
        ("y0,y1,y2", False),
        ("Q5_1,Q5_2,Q5_3", False),
        ("red16,blue16,other16", False),
        ("yes,no,maybe", False),
    ],
)
def test_label_columns_are_a_scale_where_their_names_show_one(names, is_ordered):
    table = pd.DataFrame([[1, 4, 2, 8]], columns=["size", *names.split(",")])
    data = read_dataset(table, names)
    assert (data.label_names, data.is_ordered) == (names.split(","), is_ordered)


def votes(total=50, n=30):
    counts = np.random.default_rng(0).multinomial(total, [0.5, 0.3, 0.2], n)
    return pd.DataFrame(counts, columns=["a", "b", "c"])


def read(labels):
    return read_dataset(labels.assign(size=1), list(labels))


@pytest.mark.parametrize(
    "table",
    [
        votes().assign(all=50),
        votes(np.arange(20, 50)).assign(all=np.arange(20, 50)),
        (votes(70) / 0.7).round().assign(all=100),
        (votes(70) / 70).round(2).assign(all=1),
    ],
)
def test_a_label_that_is_the_sum_of_the_others_is_refused(table):
    with pytest.raises(ValueError, match="'all' is the sum of the others"):
        read(table)


def test_labels_that_add_up_by_chance_are_no_total():
    assert len(read(pd.DataFrame({"a": [1, 2], "b": [2, 2], "c": [3, 4]}))) == 2
    assert len(read(votes(2, 300))) == 300
    assert len(read((votes() / 100).assign(d=0.5))) == 30


@pytest.mark.parametrize(
    ("whole", "spell"), [(100, "{:.1f}%".format), (100, round), (100, "{:.1f}".format), (1, float)]
)
def test_a_share_over_100_per_cent_is_refused_with_its_row(whole, spell):
    table = whole * votes(70) / 70
    table.loc[4, "b"] = 2.88 * whole
    with pytest.raises(ValueError, match=r"Row 4 adds up to 3\d\d.*288% under 'b'"):
        read(table.map(spell))


def test_rows_that_need_not_add_up_to_100():
    counts = votes(100)
    counts.loc[4] *= 3
    assert read(counts).notes == []
    several_answers_allowed = (1.5 * votes(100)).map("{}%".format)
    assert read(several_answers_allowed).notes == []
    shares = votes() / 50
    shares.loc[4] /= 2
    assert "(row 4 has 50%)" in read(shares).notes[0]
