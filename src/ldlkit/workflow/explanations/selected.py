"""What a model that names its features, as LDLSF does, adds to an explanation."""

from typing import Any

import numpy as np

from ldlkit._support.types import Array, Matrix
from ldlkit.workflow.effects.record import Step
from ldlkit.workflow.effects.view import ModelView

_LEAST_NAMED = 0.25
"""Of a sure word's effect, the share that named features and their stand-ins must carry."""


def of_features(view: ModelView, steps: list[Step]) -> dict[str, Any]:
    """Columns of `Explanation.features`."""
    if (named := getattr(view.estimator, "named_", None)) is None:
        return {}
    mask, pairs, labels = named.features, named.stand_ins, np.array(view.labels, dtype=object)
    used = [_named_twin(view, step, mask, pairs) for step in steps]
    columns = {
        "common": named.common[used],
        "specific_to": [labels[row].tolist() for row in named.specific.T[used]],
    }
    if named.sureness is None:
        return columns
    names = [each.name for part in view.parts for each in part.features]
    homes = [part.name for part in view.parts for _ in part.features]
    rivals = [
        [
            names[other]
            for other in [own, *pairs[pairs[:, 0] == own, 1]]
            if homes[other] not in {step.column, *step.twins}
        ]
        for own, step in zip(used, steps, strict=True)
    ]
    is_named, with_named = mask[used], np.array(homes)[mask]
    is_level = np.array([step.form == "level" and step.column in with_named for step in steps])
    return columns | {
        "is_named": is_named,
        "is_baseline": ~is_named & is_level.astype(bool),
        "sureness": named.sureness[used],
        "stand_ins": rivals,
    }


def of_words(view: ModelView, rows: Matrix, label: int) -> dict[str, Array]:
    """Each word's `kind`: that of the named features which carry most of its effect on a label."""
    estimator = view.estimator
    if (named := getattr(estimator, "named_", None)) is None:
        return {}
    if named.sureness is None:
        parts = {
            "specific": estimator.specific_coef_[label],
            "common": estimator.common_coef_[label],
        }
    else:
        coef, (own, others) = estimator.coef_[label], named.stand_ins.T
        parts = {"unsure": _LEAST_NAMED * coef}
        for kind, mask in ("specific", named.specific.any(axis=0)), ("common", named.common.copy()):
            mask[others[mask[own]]] = True
            parts[kind] = coef * mask
    sizes = np.abs(rows @ np.column_stack(list(parts.values())))
    return {"kind": np.array(list(parts))[sizes.argmax(axis=1)]}


def _named_twin(view: ModelView, step: Step, is_named: Array, stand_ins: Array) -> int:
    """The position of a step's feature, or of a near copy that is named in its place."""
    twins = [part.start for part in view.parts if part.name in step.twins and step.form != "level"]
    stood_for = stand_ins[stand_ins[:, 1] == step.position, 0].tolist()
    return max([step.position, *twins, *stood_for], key=is_named.__getitem__)
