"""How `evaluate` and `compare` split and score."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option

from ldlkit._support.comma_lists import comma_list
from ldlkit.cli.options import Text


@dataclass(frozen=True)
class ScoringOptions:
    folds: Annotated[int | None, Option(help="The number of folds. Default: 10.")] = None
    repeats: Annotated[int, Option(help="How often to split anew.")] = 1
    test_size: Annotated[
        float | None, Option(help="Hold out this share at random, instead of using folds.")
    ] = None
    train_share: Annotated[
        float | None, Option(help="Train on only this share of each training set.")
    ] = None
    seed: Annotated[int, Option(min=0, help="Shuffles the rows.")] = 0
    measures: Annotated[Text, Option(help="Measures to use, such as kl,spearman.")] = None
    ties: Annotated[
        str, Option(help="Which of several tied top labels is right: any or first.")
    ] = "any"
    kl_floor: Annotated[float | None, Option(help="The least share that KL counts.")] = None

    def settings(self) -> dict[str, Any]:
        """The keywords that were given, or have a default here."""
        given = asdict(self) | {"measures": comma_list(self.measures) or None}
        return {name: value for name, value in given.items() if value is not None}
