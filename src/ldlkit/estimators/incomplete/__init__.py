"""Learners for distributions in which some degrees were never observed."""

from ldlkit.estimators.incomplete.methods import IncomLDL, WInLDL

__all__ = ["IncomLDL", "WInLDL"]
