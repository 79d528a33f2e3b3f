"""Time zones by name, which pandas does not read.

CST is taken to be American, BST British and IST Indian.
"""

import pandas as pd

_NAMES_BY_OFFSET = {
    "-1000": "HST",
    "-0900": "AKST",
    "-0800": "PST AKDT",
    "-0700": "MST PDT",
    "-0600": "CST MDT",
    "-0500": "EST CDT",
    "-0400": "EDT",
    "+0000": "UTC GMT WET",
    "+0100": "CET MEZ BST WEST",
    "+0200": "EET CEST MESZ SAST",
    "+0300": "EEST MSK",
    "+0530": "IST",
    "+0800": "HKT SGT AWST",
    "+0900": "JST KST",
    "+1000": "AEST",
    "+1100": "AEDT",
    "+1200": "NZST",
    "+1300": "NZDT",
}
_OFFSETS = {name: offset for offset, names in _NAMES_BY_OFFSET.items() for name in names.split()}
_TIME = r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?)"


def with_offsets(texts: pd.Series) -> pd.Series:
    """Upper-case times with "EST" or "GMT-5" as an offset. Under another name, they stand as is."""
    named = texts.str.contains(r":\d\d.*(?:[A-Z]{3}|[A-Z]T\b)", na=False).to_numpy(bool)
    if not named.any():
        return texts
    zoned = texts[named].str.replace(r" ?[(\[].*[)\]]$", "", regex=True)
    zoned = zoned.str.replace(r" ?(?:GMT|UTC) ?([+-])(\d(?::\d\d)?)$", r" \g<1>0\2", regex=True)
    zoned = zoned.str.replace(r" ?(?:GMT|UTC) ?([+-])", r" \1", regex=True)
    zoned = zoned.str.replace(r"([+-]\d\d:?\d\d) [A-Z]+$", r"\1", regex=True)
    zoned = zoned.str.replace(
        rf"{_TIME} (?![AP]M\b)([A-Z]{{2,}}(?:[/_ ][A-Z]+)*)",
        lambda found: f"{found[1]} {_OFFSETS.get(found[2], '+0000')}",
        regex=True,
    )
    return texts.mask(named, zoned)
