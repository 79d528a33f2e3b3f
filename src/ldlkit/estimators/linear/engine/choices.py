"""Choice models: a softmax over the labels on offer, with effects that all labels share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import TrainingSet
from ldlkit.optim.features.choices import ChoiceDesign, Whitening
from ldlkit.optim.features.design import Design
from ldlkit.training.roles import Roles, by_label

USUAL_OFFSET = 0.15


@storable("choices", roles="roles", offsets="offsets")
@dataclass(frozen=True)
class Choices:
    """Which labels are on offer, and the features that have a value for each label."""

    roles: Roles
    offsets: tuple[float, ...] = (USUAL_OFFSET,)
    """For each c, the previous result enters as log(share + c / m)."""

    @classmethod
    def of(cls, roles: Roles, offsets: tuple[float, ...] = (USUAL_OFFSET,)) -> Self | None:
        """None if the roles have nothing of the kind."""
        return cls(roles, offsets) if roles.families else None

    @property
    def names(self) -> list[str]:
        """Of the shared effects."""
        names = list(self.roles.per_label)
        if (previous := self.roles.previous) is not None:
            names += [f"log(previous + {c / len(previous):.3g})" for c in self.offsets]
        return names

    @property
    def columns(self) -> Array:
        """The features that it reads."""
        positions = np.concatenate(self.roles.families)
        return positions[positions >= 0]

    def values(self, X: Matrix, n_labels: int) -> Array:
        """q x n x m, for q shared effects."""
        values = [by_label(X, positions) for positions in self.roles.per_label.values()]
        if (previous := self.roles.previous_shares(X)) is not None:
            values += [np.log(np.maximum(previous, 0) + c / n_labels) for c in self.offsets]
        return np.reshape(values, (len(values), X.shape[0], n_labels))

    def designer(self, data: TrainingSet) -> Callable[[Design, TrainingSet], Design]:
        """What adds the choices to the design of any rows, in the coordinates that suit `data`."""
        values = self.values(data.X, data.n_labels)
        whitening = Whitening.of(values, data.weights, data.target.available)
        return lambda plain, rows: ChoiceDesign.around(
            plain, self.values(rows.X, rows.n_labels), whitening, rows.target.available
        )
