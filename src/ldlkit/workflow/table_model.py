"""A model of a table, and where each kind of model keeps its checks."""

from dataclasses import replace
from typing import Any, Self

from sklearn.pipeline import Pipeline

from ldlkit._support.state import storable
from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import chosen_by_search, final_step
from ldlkit.tables import TablePreparation
from ldlkit.tables.as_trained import known_rows
from ldlkit.tables.streams import StreamedDataset
from ldlkit.training.streaming import RawBlock
from ldlkit.workflow.checks import Checks


@storable("table-model", checks="checks_")
class TableModel(Pipeline):
    """A table's `TablePreparation` and an estimator, with what held-out rows showed of both.

    It is a Pipeline of those two steps, "prepare" and "model".
    """

    checks_: Checks

    def __init__(self, steps: list[tuple[str, Any]]) -> None:
        super().__init__(steps)
        # Or scikit-learn's global `transform_output` would decide what the estimator expects.
        self.set_output(transform="default")

    @classmethod
    def of(cls, preparation: TablePreparation, estimator: Any) -> Self:
        return cls([("prepare", preparation), ("model", estimator)])

    def __getitem__(self, index: Any) -> Any:
        """A step, or a plain Pipeline of some: the checks hold only for the whole."""
        return Pipeline(self.steps)[index]

    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """Learn how to prepare the columns, and then the shares. Earlier checks are forgotten."""
        self.keep_checks(Checks())
        return super().fit(X, y, **params)

    def fit_blocks(self, data: StreamedDataset, **params: Any) -> Self:
        """As `fit`, with the preparation learned from the sample, and the shares from all rows."""
        self.keep_checks(Checks())
        preparation = self[0].fit(data.sample.X, data.sample.target)

        def prepared(rows: Dataset) -> RawBlock:
            with known_rows():
                return RawBlock(preparation.transform(rows.X), rows.D, rows.weights)

        self[-1].fit(data.blocks.map(prepared), None, **params)
        return self

    def keep_checks(self, checks: Checks) -> None:
        self.checks_ = checks


def learner_of(model: Any, done: str) -> Learner:
    """Our estimator at the end of the model. `done` is what cannot be done without one."""
    if not isinstance(estimator := final_step(model), Learner):
        raise TypeError(f"Only ldlkit's models can be {done}, not {type(estimator).__name__}.")
    return estimator


def checks_of(model: Any) -> Checks:
    return getattr(_keeper(model), "checks_", Checks())


def update_checks(model: Any, **changes: Any) -> None:
    _keeper(model).keep_checks(replace(checks_of(model), **changes))


def _keeper(model: Any) -> Any:
    """A user's own Pipeline or search has no place for checks, so its estimator keeps them."""
    model = chosen_by_search(model)
    return model if isinstance(model, TableModel) else final_step(model)
