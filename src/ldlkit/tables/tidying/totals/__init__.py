"""Totals and subtotals: rows that are the sum of others, beyond what chance would give.

`columns` picks what to add up, `sums` guesses which rows a total covers, `evidence` weighs each
guess, and `search` decides.
"""

from ldlkit.tables.tidying.totals.search import drop_totals, drop_totals_of_other_parts

__all__ = ["drop_totals", "drop_totals_of_other_parts"]
