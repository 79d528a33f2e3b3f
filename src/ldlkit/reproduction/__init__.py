"""The experiments of the two papers: what they print, beside what ldlkit measures."""

from ldlkit.reproduction.papers import reproduce

__all__ = ["reproduce"]
