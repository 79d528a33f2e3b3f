import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ldlkit import datasets
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import Names, is_matrix_source
from ldlkit.tables.formats import Source
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.training_table import TrainingTable


def read_dataset(source: Source, labels: Names = (), **options: Any) -> Dataset:
    """Read training data from a table, a .mat file or a benchmark's name.

    Column names match in any letter case, and ``"a..b"`` means the columns from a to b.
    `inspect` takes the same arguments, and shows how the table is read.

    Parameters
    ----------
    source : path, "-", data frame or benchmark name
    labels : str or list of str
        Columns of shares, counts or percentages; or one column of answers, or of shares. With
        `vote`, the possible answers in their order.

    Other Parameters
    ----------------
    vote : str or list of str
        The column that holds a vote, or a list of votes, in each cell; or a column for each rater.
    item : str
        The column that names the item. With `vote`, the lines of an item are added up.
    rater : str
        The column that says who gave the vote. It is never a feature.
    count : str
        With `item` and `vote`, the column that holds the number of votes on each line.
    join : path or data frame
        A table with one row for each `item`, to take features from.
    features, drop : list of str
        The columns to use, or not to use. By default all others are used, except identifiers and
        those that are computed from the labels.
    categorical : list of str
        Columns to read as categories although they look like numbers.
    text, image : list of str
        Columns of free text, or of paths of images that start at the table's folder. They are
        used, whatever `features` names.
    encoder : str, path or list of them
        A pretrained model for those columns, by its name on the hub or its folder; or one for
        text and one for images.
    kinds : dict
        By name, the kind of any column that should not be guessed, such as "number" or "date".
    available : str
        A pattern such as ``"stands_{label}"`` for yes/no columns that say which labels are on
        offer. A label with no such column always is.
    absent : {"zero", "unavailable"}
        With `count`, what a label is that an item has no line for. "unavailable" also reads a
        blank in a label's column as not on offer.
    per_label : str or list of str
        Patterns such as ``"price_{label}"`` for features with a value for each label.
    previous : str
        A pattern for each label's earlier share or count. With `count`, this, `available` and
        `per_label` may name one column, without ``{label}``. Unless `features` is given, columns
        that are named after the labels get these three roles where their values show them.
    time : str
        A column of dates, or of numbers such as years. Every split then goes forward in time.
    ordered : bool
        Whether the labels form a scale. By default, they do if their names show one.
    weight : str
        A column of row weights, "total" for each row's number of votes, or "equal". By default,
        a row of counts is trusted as far as its number of votes warrants.
    group : str
        A column whose equal values mark related rows, which stay in one fold.
    split : str
        A column that marks the rows to score on as "test".
    test : path or data frame
        Or a second table with those rows.
    blank_as_zero : bool
        Read a blank label cell beside filled ones, or a blank count, as no votes.
    allow_gaps : bool
        Otherwise, read such a label cell as an unknown share (NaN), for `IncomLDL` and `WInLDL`.
    allow_empty : bool
        Keep the rows of yes/no labels that have no yes, for `MultiLabelLDLM`.
    missing : list of str
        Further codes for a missing value.
    sheet, encoding, decimal : str
        The sheet, the text's encoding and the decimal mark, where the file leaves them open.
    header_rows : int
        How many rows the header takes, without any titles above it.
    day_first : bool
        How 01/02/2024 is read, where the file leaves that open.
    """
    given = TableOptions(labels=labels, **options)
    if is_matrix_source(source):
        return read_matrices(source, given)
    return TrainingTable.of(given.read(source), given).dataset(name_of_source(source))


def read_matrices(source: Source, options: TableOptions) -> Dataset:
    if options.names_columns:
        raise ValueError(f"{source} has no named columns, so options that name any do not apply.")
    data = (datasets.load_mat if Path(str(source)).suffix else datasets.load)(str(source))
    if options.ordered is not None:
        data = replace(data, is_ordered=options.ordered)
    if options.test is None:
        return data
    if not is_matrix_source(options.test):
        raise ValueError(f"{source} has no named columns, so its test rows must be a .mat file.")
    return data.with_test(read_matrices(options.test, TableOptions()))


def name_of_source(source: Source) -> str:
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "table"
    return "stdin" if name == "-" else name
