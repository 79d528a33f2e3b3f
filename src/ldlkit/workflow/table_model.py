"""A model of a table, and any model's checks."""

from dataclasses import replace
from typing import Any, Self

from sklearn import config_context
from sklearn.pipeline import Pipeline

from ldlkit._support.state import storable
from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step
from ldlkit.tables import TablePreparation
from ldlkit.tables.as_trained import known_rows
from ldlkit.tables.streams import StreamedDataset
from ldlkit.training.streaming import RawBlock
from ldlkit.workflow.checks import Checks


@storable("table-model")
class TableModel(Pipeline):
    """A table's `TablePreparation` and an estimator, with what held-out rows showed of both.

    It is a Pipeline of those two steps, "prepare" and "model".
    """

    def __init__(
        self, steps: list[tuple[str, Any]], *, memory: Any = None, verbose: bool = False
    ) -> None:
        super().__init__(steps, memory=memory, verbose=verbose)
        # Or scikit-learn's global `transform_output` would decide what the estimator expects.
        self.set_output(transform="default")

    @classmethod
    def of(cls, preparation: TablePreparation, estimator: Any) -> Self:
        return cls([("prepare", preparation), ("model", estimator)])

    def __getitem__(self, index: Any) -> Any:
        """A step, or a plain Pipeline of some."""
        return Pipeline(self.steps)[index]

    @property
    def checks(self) -> Checks:
        """Its calibration and stored effects. They go when the estimator is fitted again."""
        return checks_of(self)

    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """As a Pipeline's, but an estimator of ours also learns what the features mean."""
        if not isinstance(self[-1], Learner):
            return super().fit(X, y, **params)
        with config_context(enable_metadata_routing=False):
            own = {f"model__{name.removeprefix('model__')}": each for name, each in params.items()}
            return super().fit(X, y, model__table=self[0], **own)

    def fit_blocks(self, data: StreamedDataset, **params: Any) -> Self:
        """As `fit`, with the preparation learned from the sample, and the shares from all rows."""
        preparation = self[0].fit(data.sample.X, data.sample.target)

        def prepared(rows: Dataset) -> RawBlock:
            with known_rows():
                return RawBlock(preparation.transform(rows.X), rows.target)

        self[-1].fit(data.blocks.map(prepared), None, table=preparation, **params)
        return self


def learner_of(model: Any, done: str) -> Learner:
    """Our estimator at the end of the model. `done` is what cannot be done without one."""
    if not isinstance(estimator := final_step(model), Learner):
        raise TypeError(f"Only ldlkit's models can be {done}, not {type(estimator).__name__}.")
    return estimator


def checks_of(model: Any) -> Checks:
    """The estimator keeps them, so that however it is refitted, they cannot outlive its fit."""
    return getattr(final_step(model), "checks_", Checks())


def update_checks(model: Any, **changes: Any) -> None:
    learner_of(model, "checked").keep_checks(replace(checks_of(model), **changes))
