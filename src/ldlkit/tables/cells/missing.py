"""The words that stand for a missing value, in their commonest spelling."""

MISSING = [
    "",
    "NA",
    "N/A",
    "n.a.",
    "#N/A",
    "<NA>",
    "NaN",
    "NULL",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    ".",
]
"""In every kind of column."""

MISSING_KEYS = [word.casefold() for word in MISSING]

NO_NUMBER_KEYS = [*MISSING_KEYS, "none", "unknown", "missing"]
"""Among numbers. Among categories, the further words are levels like any other."""
