"""Items with a few votes each, and the people who gave them."""

from ldlkit.crowd.estimation import estimate
from ldlkit.crowd.rater_review import Raters, raters

__all__ = ["Raters", "estimate", "raters"]
