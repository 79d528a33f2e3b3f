"""Features with a column for each label: whether it is on offer, its price, its last result."""

from ldlkit.tables.by_label.families import TableRoles, named_families
from ldlkit.tables.by_label.offers import check_offers, offers_of
from ldlkit.tables.by_label.recognition import recognise_families
from ldlkit.tables.by_label.spreading import Spreading

__all__ = [
    "Spreading",
    "TableRoles",
    "check_offers",
    "named_families",
    "offers_of",
    "recognise_families",
]
