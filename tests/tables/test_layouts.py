"""The same votes give the same data in every layout, and a layout is never mistaken for another."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ldlkit import fit_dataset, predict_table, read_dataset
from ldlkit.enhancement import enhance_table

PETS = ["cat", "dog", "fox"]
RATERS = ["ann1", "ann2", "ann3", "ann4", "ann5"]
COUNTED = {"item": "item", "vote": "pet", "count": "n"}


def wide(seed=0, n=30):
    """Items with 3 to 5 votes."""
    random = np.random.default_rng(seed)
    size = random.uniform(0, 1, n).round(3)
    shares = np.column_stack([0.7 * size, 0.7 * (1 - size), np.full(n, 0.3)])
    counts = random.multinomial(random.integers(3, 6, n), shares)
    table = pd.DataFrame({"item": [f"i{index}" for index in range(n)], "size": size})
    return table.assign(**dict(zip(PETS, counts.T, strict=True)))


def layouts(table):
    """Each layout of these votes, with its options."""
    random, items = np.random.default_rng(0), table[["item", "size"]]
    votes = [random.permutation(np.repeat(PETS, row)).tolist() for row in table[PETS].to_numpy()]
    counted = table.melt(["item", "size"], PETS, "pet", "n", ignore_index=False)
    counted = counted.sort_index(kind="stable").reset_index(drop=True)
    raters = items.join(
        pd.DataFrame([dict(zip(RATERS, v, strict=False)) for v in votes], columns=RATERS)
    )
    lists = items.assign(pet=votes)
    halves = pd.concat(
        [items.assign(pet=[v[:2] for v in votes]), items.assign(pet=[v[2:] for v in votes])]
    )
    return {
        "labels": (table, {"labels": PETS}),
        "votes": (lists.explode("pet"), {"item": "item", "vote": "pet"}),
        "counts": (counted, COUNTED),
        "counts without zeros": (counted[counted["n"] > 0], COUNTED),
        "raters": (raters, {"vote": RATERS}),
        "raters by item": (raters, {"vote": "ann1..ann5", "item": "item"}),
        "lists": (lists, {"vote": "pet"}),
        "lists over two lines": (halves, {"vote": "pet", "item": "item"}),
        "lists as labels": (lists, {"labels": "pet"}),
        "commas": (items.assign(pet=list(map(",".join, votes))), {"vote": "pet"}),
        "bars": (items.assign(pet=list(map(" | ".join, votes))), {"vote": "pet", "item": "item"}),
        "JSON text": (items.assign(pet=list(map(json.dumps, votes))), {"vote": "pet"}),
    }


WIDE = wide()
LAYOUTS = layouts(WIDE)
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@pytest.fixture(scope="module")
def expected():
    return predict_table(fit_dataset("ldlsf", read_dataset(WIDE, PETS)), WIDE)[PETS]


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_votes_give_the_same_model(layout, ending, tmp_path, expected):
    table, options = LAYOUTS[layout]
    WRITERS[ending](table, path := tmp_path / f"votes.{ending}")
    data = read_dataset(path, **options)
    assert (list(data.X), data.label_names) == (["size"], PETS)
    assert data.D.to_numpy().tolist() == WIDE[PETS].to_numpy().tolist()
    predicted = predict_table(fit_dataset("ldlsf", data), path, item=options.get("item"))
    assert_allclose(predicted[PETS], expected, atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from(list(LAYOUTS)))
def test_any_votes_are_counted_alike(seed, layout):
    table, options = layouts(original := wide(seed, 12))[layout]
    counts = read_dataset(table, **options).D.reindex(columns=PETS, fill_value=0)
    assert counts.to_numpy().tolist() == original[PETS].to_numpy().tolist()


def test_lines_of_one_label_are_summed_and_items_without_votes_skipped():
    lines = pd.DataFrame(
        {"item": list("aaabbcc"), "pet": list("xyyxyxy"), "n": [5, 1, 2, 0, 0, 4, 4], "size": 1}
    )
    data = read_dataset(lines, **COUNTED, weight="n")
    assert data.D.to_dict("index") == {"a": {"x": 5, "y": 3}, "c": {"x": 4, "y": 4}}
    assert (list(data.X), data.weights.tolist()) == (["size"], [8, 8])
    assert data.notes == ["Skipped 2 rows with no votes (row 3, 4)."]


def test_lines_with_counts_are_not_taken_for_single_votes():
    lines = LAYOUTS["counts"][0]
    with pytest.raises(ValueError, match=r"Every item has each label once.*count= \(among 'n'\)"):
        read_dataset(lines, item="item", vote="pet")
    with_a_label_twice = pd.concat([lines[lines["n"] > 0], lines[:1]])
    with pytest.raises(ValueError, match=r"Almost every item has each of its labels once.*count="):
        read_dataset(with_a_label_twice, item="item", vote="pet")


def test_a_few_items_that_lack_a_line_are_no_single_votes_either():
    with pytest.raises(ValueError, match="count="):
        read_dataset(LAYOUTS["counts"][0][:11], item="item", vote="pet")


def test_raters_who_disagree_as_often_as_chance_are_no_counts():
    random = np.random.default_rng(0)
    votes = {"item": np.arange(600) // 2, "age": random.integers(20, 60, 600), "size": 1}
    table = pd.DataFrame(votes | {"seconds": random.integers(1, 99, 600)})
    assert read_dataset(table, item="item", vote="age").D.to_numpy().sum() == 600


def with_totals(lines):
    totals = lines.groupby(["item", "size"], as_index=False)["n"].sum().assign(pet="all")
    return pd.concat([lines, totals]).sample(frac=1, random_state=0, ignore_index=True)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(n=t["n"].mask(t.index == 4)), {}, "Row 4, column 'n'.*blank_as_zero"),
        (lambda t: t.assign(n=t["n"].mask(t.index == 4, -1)), {}, "Row 4.*is negative"),
        (lambda t: with_totals(t[:15]), {}, "'all' is the sum of the others.*missing='all'"),
        (pd.DataFrame, {"features": "n"}, "both a label and a feature"),
        (pd.DataFrame, {"item": None}, "count= needs item="),
        (pd.DataFrame, {"item": None, "count": None}, "one vote in each row, so vote= needs item="),
    ],
)
def test_refusals_for_counts(change, options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(change(LAYOUTS["counts"][0]), **COUNTED | options)


@pytest.mark.parametrize("votes", [{}, {"cat": 1, "dog": 2, "fox": 3}])
def test_raters_given_as_labels_point_to_vote(votes):
    table = LAYOUTS["raters"][0]
    table = table.assign(
        **{name: table[name].map(lambda pet: votes.get(pet, pet)) for name in RATERS}
    )
    with pytest.raises(ValueError, match=r"hold single votes.*with vote="):
        read_dataset(table, RATERS)


def test_an_unlisted_vote_is_named_by_its_own_row_and_rater():
    table = pd.DataFrame({"size": 1, "a": ["x", "y", "x"], "b": ["y", None, "z"]})
    with pytest.raises(ValueError, match="Row 2, column 'b': 'z' is not among the labels"):
        read_dataset(table, ["x", "y"], vote=["a", "b"])


def counts_of(cells, **options):
    table = pd.DataFrame({"item": range(len(cells)), "size": 1, "vote": cells})
    return read_dataset(table, item="item", vote="vote", **options).D.sum().to_dict()


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["0,0,1,1", "1", "1,0,1"], {"0": 3, "1": 5}),
        (["0,1", "1,1", "1,0"], {"0": 2, "1": 4}),
        (["1 2 2", "2 1 -1"], {"-1": 1, "1": 2, "2": 3}),
        (["[1 2 2]", "[2]", "[]"], {"1": 1, "2": 3}),
        (["[1, null, 2.0]", "[2, None]"], {"1": 1, "2": 2}),
        (["['a b' 'c']", "[a b, c, c]"], {"a b": 2, "c": 3}),
        (["c(1, 2)", "c(2, NA)"], {"1": 1, "2": 2}),
        (['["Yes, often", "No"]', "['No', 'No']"], {"Yes, often": 1, "No": 3}),
        (['["a; b", "c"]', '["c"]'], {"a; b": 1, "c": 2}),
        (['["caf\\u00e9", "tea"]', "['tea', \"it's\"]"], {"café": 1, "tea": 2, "it's": 1}),
        (["Yes, often; No", "No; Yes, often; No"], {"Yes, often": 2, "No": 3}),
        (["Post, Phone", "Phone", "Web, Post, Phone", "Web"], {"Post": 2, "Phone": 3, "Web": 2}),
        ([np.array([1, 2]), (2, 2), None, []], {"1": 1, "2": 3}),
    ],
)
def test_lists_of_votes(cells, counts):
    assert counts_of(cells) == counts


@pytest.mark.parametrize(
    "answers",
    [
        ["Yes, definitely", "Yes, probably", "No, probably not", "No, definitely not"],
        ["Yes, definitely", "Yes, probably", "No, probably", "No, definitely", "No"],
        ["1", "1,5", "2", "4,5", "5"],
        ["0,0", "0,5", "1,0", "5,0"],
        ["1,3", "2,7", "3,0", "1,7"],
        ["1,000", "10,000", "1,000,000"],
        ["Under $10,000", "$10,000 to $49,999", "$50,000 or more"],
        ["very good", "good", "bad", "very bad"],
        ["[0, 10)", "[10, 20)", "[20, 30]"],
        ["[skipped]", "yes", "no"],
    ],
)
def test_an_answer_that_holds_a_comma_stays_one_answer(answers):
    assert counts_of(answers * 2) == dict.fromkeys(answers, 2)


def test_listed_labels_settle_whether_a_cell_is_a_list():
    assert counts_of(["1,5", "2,5"], labels="1,2,5") == {"1": 1, "2": 1, "5": 2}
    assert counts_of(["a,b", "b,a"], labels=["a,b", "b,a"]) == {"a,b": 1, "b,a": 1}


@pytest.mark.parametrize("cell", [{"a": 1, "b": 2}, [{"by": "u", "vote": "a"}], [[1, 2], [2]]])
def test_records_are_no_list_of_votes(cell):
    with pytest.raises(ValueError, match=r"Row 1, column 'vote'.*not a plain list"):
        counts_of([["a", "b"], cell])


def test_missing_codes_count_inside_lists():
    assert counts_of(["[1, 2, -1]", "[2, 2]"], missing=["-1"]) == {"1": 1, "2": 3}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("yes", ["38%", "0%", "", "100%"]),
        ("yes", [0.38, 0, None, 1]),
        ("yes", ["0,38", "0", "n/a", "1"]),
        ("yes_pct", [38, 0, None, 100]),
    ],
)
def test_one_column_of_shares_is_the_share_and_its_rest(name, cells):
    data = read_dataset(pd.DataFrame({"size": [5, 3, 8, 1], name: cells}), name)
    assert data.label_names == [name, f"not {name}"]
    assert_allclose(data.D, [[0.38, 0.62], [0, 1], [1, 0]])


def test_a_column_that_is_no_share():
    table = pd.DataFrame({"size": 1, "yes": np.linspace(0.1, 0.9, 400)})
    assert read_dataset(table.round(), "yes").label_names == ["0", "1"]
    halves = table.assign(yes=[-0.5, 0, 0.5, 0.5, 0.5, 1, 1, 1] * 50)
    assert read_dataset(halves, "yes").label_names == ["-0.5", "0", "0.5", "1"]
    with pytest.raises(ValueError, match=r"Row 7, column 'yes': '38' is over 100%"):
        read_dataset(table.mask(table.eq(table["yes"][7]), 38), "yes")
    with pytest.raises(ValueError, match="too many to be labels"):
        read_dataset(pd.concat([(1000 * table).round(1)] * 3), "yes")


def test_an_argument_that_is_a_columns_name_is_that_column(run):
    question, age = "Overall, how was it?", "Age, in years"
    answers = {age: [30, 52, 41, 28, 60, 33], "town": "Ely", question: ["Good", "Fair", "Poor"] * 2}
    pd.DataFrame(answers).to_csv("t.csv", index=False)
    options = "--labels", question, "--features", age, "--model", "mean"
    assert f"Features: {age!r}." in run("fit", "t.csv", *options, "-o", "m.ldl").err
    assert run("predict", "m.ldl", "t.csv").out.startswith("Poor,Fair,Good,")


def test_predict_gives_a_row_for_each_item_unless_lines_are_kept_apart(run):
    LAYOUTS["counts"][0].to_csv("t.csv", index=False)
    run(
        "fit",
        "t.csv",
        *(f"--{key}={name}" for key, name in COUNTED.items()),
        "--model=mean",
        "-om.ldl",
    )

    def predicted(*options):
        return pd.read_csv(io.StringIO(run("predict", "m.ldl", "t.csv", *options).out))

    assert predicted("--item", "item")["item"].tolist() == WIDE["item"].tolist()
    assert len(predicted()) == len(predicted("--item", "item", "--keep", "item,pet")) == 90


def test_tags_are_enhanced_in_any_layout():
    flags = WIDE.assign(**WIDE[PETS].clip(upper=1))
    expected = enhance_table(flags, PETS, keep="item")
    for layout in "lists", "votes":
        table, options = layouts(flags)[layout]
        result = enhance_table(table, keep="item", **options)
        pd.testing.assert_frame_equal(result.reset_index(drop=True), expected)


def test_percentages_without_their_sign():
    table = pd.DataFrame({"took": pd.Timedelta("1h"), "oui": np.tile(np.arange(30, 70), 3)})
    assert "If they are percentages" in read_dataset(table, "oui").notes[0]
    for shown in table.assign(non=100 - table["oui"]), table.assign(oui=table["oui"] + 0.1):
        data = read_dataset(shown, "oui")
        assert_allclose(data.D["not oui"], 1 - shown["oui"] / 100)
        assert "Read 'oui' as percentages" in data.notes[0]


def test_counted_lines_for_each_way_of_voting_are_not_single_votes():
    lines = wide().melt(["item", "size"], var_name="pet", value_name="n")
    lines = pd.concat([lines, lines.assign(n=2 * lines["n"])])
    for table in lines, lines.drop(index=[0, 40]):
        with pytest.raises(ValueError, match=r"equally often.*count=.*'n'"):
            read_dataset(table, item="item", vote="pet")


@pytest.mark.parametrize("whole", [1, 100])
def test_a_list_of_shares_is_no_list_of_votes(whole):
    table = wide()
    shares = whole * table[PETS].div(table[PETS].sum(axis=1), axis=0)
    with pytest.raises(ValueError, match="holds counts or shares"):
        read_dataset(table[["size"]].assign(d=shares.round(2).to_numpy().tolist()), "d")


def test_words_parted_by_spaces():
    table = wide()
    cells = [" ".join(np.repeat(PETS, counts)) for counts in table[PETS].to_numpy()]
    assert_allclose(read_dataset(table[["size"]].assign(v=cells), vote="v").D, table[PETS])
    answers = table[["size"]].assign(v=["so so", "very very good", "bad"] * 10)
    assert len(read_dataset(answers, "v").label_names) == 3


def test_a_total_with_invalid_votes_or_beside_an_electorate_is_no_label():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(100, 400, (30, 3)), columns=PETS)
    total = table.sum(axis=1)
    for more in {"cast": total + random.integers(0, 9, 30)}, {"cast": total, "roll": total + 500}:
        with pytest.raises(ValueError, match="'cast' is the sum of the others"):
            read_dataset(table.assign(size=1, **more), [*PETS, *more])
    about_half = table.assign(size=1, bird=total + random.integers(-9, 9, 30))
    assert len(read_dataset(about_half, [*PETS, "bird"])) == 30
