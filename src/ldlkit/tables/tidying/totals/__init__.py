"""Totals and subtotals: rows that are the sum of others, beyond what chance would give.

`columns` picks what to add up, `sums` guesses which rows a total covers, `evidence` weighs each
guess, `search` decides, and `skipping` spares a long table the search where it can.
"""

from ldlkit.tables.tidying.totals.skipping import drop_totals

__all__ = ["drop_totals"]
