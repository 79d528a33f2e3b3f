"""Totals and subtotals: rows that are the sum of others, beyond what chance would give.

`columns` picks what to add up, `sums` guesses which rows a total covers, `evidence` weighs each
guess, `search` decides, and `skipping` spares a long table the search where it can.

No word marks a total, so the language does not matter. Its other cells may be blank, averages or
percentages, and large sums may be off by rounding. Small counts often add up by chance, so they
need a long stretch, or several subtotals that share a word or a blank.
"""

from ldlkit.tables.tidying.totals.skipping import drop_totals

__all__ = ["drop_totals"]
