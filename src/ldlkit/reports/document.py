"""Tables and figures with no markup in them, so that every format can show them safely."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

BETTER, WORSE = "•", "◦"
"""Marks on a score than which the control is significantly better, or worse."""


@dataclass(frozen=True)
class Score:
    text: str
    best: bool = False
    mark: str = ""

    def __str__(self) -> str:
        return f"{self.text} {'*' * self.best}{self.mark}".rstrip()


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Score]]


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[Axes], object]
    width: float = 7.5
    height: float = 3


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Figure]
    """A string is a paragraph."""


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]

    @property
    def tables(self) -> list[Table]:
        return [p for section in self.sections for p in section.parts if isinstance(p, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [p for section in self.sections for p in section.parts if isinstance(p, Figure)]
