from dataclasses import replace
from typing import Any

from sklearn.pipeline import Pipeline

from ldlkit._support.state import storable
from ldlkit.estimators.scoring import chosen_by_search, final_step
from ldlkit.workflow.checks import Checks


@storable("table-model", checks="checks_")
class TableModel(Pipeline):
    """A table's `TablePreparation` and an estimator, with what held-out rows showed of both."""

    checks_: Checks

    def __init__(self, steps: list[tuple[str, Any]]) -> None:
        super().__init__(steps)

    def __getitem__(self, index: Any) -> Any:
        return Pipeline(self.steps)[index]

    def keep_checks(self, checks: Checks) -> None:
        self.checks_ = checks


def checks_of(model: Any) -> Checks:
    return getattr(_owner(model), "checks_", Checks())


def update_checks(model: Any, **changes: Any) -> None:
    _owner(model).keep_checks(replace(checks_of(model), **changes))


def _owner(model: Any) -> Any:
    model = chosen_by_search(model)
    return model if isinstance(model, TableModel) else final_step(model)
