"""The ways in which a table can hold its votes. Each layout is one class, which gives `Votes`."""

from ldlkit.tables.layouts.choice import choose_layout
from ldlkit.tables.layouts.votes import Layout, NoVotesError, Votes

__all__ = ["Layout", "NoVotesError", "Votes", "choose_layout"]
