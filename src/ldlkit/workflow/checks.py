"""What rows that a model had not seen showed about it."""

from dataclasses import dataclass, field

from ldlkit._support.state import storable
from ldlkit.workflow.effects.record import Effects
from ldlkit.workflow.review import Review
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty


@storable(
    "checks", errors="uncertainty", review="review", importance="importance", effects="effects"
)
@dataclass(frozen=True)
class Checks:
    """They let a saved model state its coverage, and be explained, without its data."""

    uncertainty: Uncertainty | None = None
    review: Review | None = None
    importance: dict[str, float] = field(default_factory=dict)
    """The rise in KL when each of the user's columns is shuffled."""
    effects: Effects | None = None
