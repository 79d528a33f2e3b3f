"""One reader for each kind of file, and what all of them then have in common."""

from ldlkit.tables.formats.options import ReadOptions
from ldlkit.tables.formats.reading import Source, read_table

__all__ = ["ReadOptions", "Source", "read_table"]
