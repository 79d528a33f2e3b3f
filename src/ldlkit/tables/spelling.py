from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Spelling:
    """How 1,234 and 01/02/2024 are to be read; None where that is not known."""

    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def agreed(cls, spellings: Collection[Self]) -> Self:
        """What some of them show and none contradicts."""
        return cls(
            _only({each.decimal for each in spellings}),
            _only({each.day_first for each in spellings}),
        )

    def completed_by(self, other: "Spelling") -> "Spelling":
        day_first = other.day_first if self.day_first is None else self.day_first
        return Spelling(self.decimal or other.decimal, day_first)


def _only(values: set[Any]) -> Any:
    known = values - {None}
    return known.pop() if len(known) == 1 else None
