from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from ldlkit._support.files import PathLike
from ldlkit.tables.arguments import Names, column_names, with_range_ends
from ldlkit.tables.formats import ReadOptions, Source
from ldlkit.tables.formats.parts import parts_of
from ldlkit.tables.probing import probe
from ldlkit.workflow.model_inputs import columns_of, refuse_unlike_training, spelling_of
from ldlkit.workflow.predictions.answers import answer
from ldlkit.workflow.predictions.question import Question
from ldlkit.workflow.predictions.reading import NewRows


def predict_table(
    model: Any,
    source: Source,
    keep: Names = (),
    *,
    coverage: float | None = None,
    vote_share: float | None = None,
    votes: float | str | None = None,
    chances: bool = False,
    by: Names = None,
    weight: str | None = None,
    set: Mapping[str, Any] | None = None,
    item: str | None = None,
    join: Source | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """One row for each row of `source`: the `keep` columns as typed, the shares, `top_label`.

    Ordered labels add `mean_rating`. `coverage` adds each label's interval (`_low`, `_high`) and a
    `label_set`, which holds the top label or else `vote_share` of the votes. `chances` adds each
    label's chance of winning (`_chance`). Both are for so many `votes`: a number, or a column.
    A multi-label model adds the `relevant_labels`, and 1 or 0 for each label (`_relevant`);
    in totals, that is the share of the rows.

    With `by`, there is instead one row for each group, or for "all" rows: the mean shares by any
    `weight` column, and the expected number of rows that each label wins (`_wins`), with
    intervals, by default at 0.95. `set` gives columns other values, and adds all results again
    for that scenario (`_if`).

    `item`, `join` and the options for `reading` a file (`sheet`, `decimal`, `day_first`,
    `encoding`, `missing`, `header_rows`) are those of `read_dataset`. With `item` and no `join`,
    lines that repeat an item give one row. Notes are in the result's ``attrs["notes"]``.

    `mean_rating` uses the labels' own numbers where each name holds one, and else 1, 2, 3 and so
    on. A total's interval allows for the errors that rows share: the model's own, a group's, and in
    a forecast those of one date, one series and the whole forecast. If the table lacks the model's
    group column, each total counts as one group.
    """
    question = Question(keep, coverage, vote_share, votes, chances, by, weight, set, item, join)
    return answer(model, question, NewRows.read(model, source, question, _read_options(reading)))


def predict_parts(
    model: Any, source: PathLike, keep: Names = (), **options: Any
) -> Iterator[pd.DataFrame]:
    """`predict_table` for one part of a large file or folder after another, for `write_table`."""
    asked = {field.name for field in fields(Question)} & options.keys()
    question = Question(keep, **{name: options.pop(name) for name in asked})
    expected, reading = [*columns_of(model), *with_range_ends(keep)], _read_options(options)
    parts = parts_of(source, expected, reading)
    if spelling_of(model).day_first is not None and reading.day_first is None:
        # A part that shows no order must follow the rest of its file, before it follows training.
        reading = replace(reading, day_first=probe(parts, reading, expected).spelling.day_first)
    refuse_unlike_training(model, parts, reading)
    read = (NewRows.read(model, part, question, reading) for part in parts)
    for rows in [NewRows.joined(*read)] if question.by else read:
        yield answer(model, question, rows)


def _read_options(given: dict[str, Any]) -> ReadOptions:
    given = given | {"missing": tuple(column_names(given.get("missing")))}
    return ReadOptions(**given)
