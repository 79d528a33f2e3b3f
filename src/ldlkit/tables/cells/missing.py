"""The words that stand for a missing value, in their commonest spelling."""

_SPREADSHEET_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #GETTING_DATA "
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #N/B #¡DIV/0! #¡VALOR! #¡REF! "
    "#¿NOMBRE? #¡NUM! #VALOR! #VALORE! #RIF! #NOME? #DEEL/0! #WAARDE! #VERW! Err:502"
)

MISSING = [
    "",
    "NA",
    "N/A",
    "n.a.",
    "<NA>",
    "NaN",
    "NULL",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    ".",
    *_SPREADSHEET_ERRORS.split(),
]
"""In every kind of column."""

MISSING_KEYS = [word.casefold() for word in MISSING]

NO_NUMBER_KEYS = [*MISSING_KEYS, "none", "unknown", "missing"]
"""Among numbers. Among categories, the further words are levels like any other."""
