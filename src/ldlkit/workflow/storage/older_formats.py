"""The JSON of earlier formats, rewritten as today's. No old name lives anywhere else."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ldlkit._support.types import Array

Node = dict[str, Any]


def upgraded(content: Any, number: int, read_array: Callable[[int], Array]) -> Any:
    """The "model" entry of a file of that format, as this release would have written it."""
    if number < 2:
        content = _from_format_1(content)
    return _from_format_2(content, read_array) if number < 3 else content


def _from_format_2(node: Any, read_array: Callable[[int], Array]) -> Any:
    match node:
        case list():
            return [_from_format_2(part, read_array) for part in node]
        case {"kind": "date-column", "state": dict(state)}:
            state.pop("is_yes_no", None)
        case {"kind": "held-out-errors", "state": dict(state)}:
            return _uncertainty(state, read_array(state["share_errors"]["array"]))
        case dict():
            return {name: _from_format_2(part, read_array) for name, part in node.items()}
    return node


def _uncertainty(state: Node, sorted_errors: Array) -> Node:
    """Errors had one scale for all rows, and a quantile was the next error up, in steps."""
    n_rows, n_labels = sorted_errors.shape
    ends = (np.arange(n_rows + 1) + 1e-9) / n_rows
    levels = np.column_stack([ends[:-1] + 1e-12, ends[1:]]).ravel()
    steps = np.repeat(sorted_errors, 2, axis=0)[..., None, None]
    errors = _part(
        "errors",
        sets=_part("label-sets", top_errors=state["top_errors"], vote_errors=state["vote_errors"]),
        dispersion=_part("dispersion", by_label=np.ones(n_labels), floor=0.05 / n_labels),
        reaches=None if state["is_one_hot"] else _part("reaches", levels=levels, quantiles=steps),
        n_rows=n_rows,
    )
    return _part("uncertainty", usual=errors)


# Format 1 held the code's own names. These are their successors.
_RECORDS = {
    "Calibration": "calibration",
    "CategoryEncoder": "category-column",
    "ConditionalHead": "conditional-head",
    "Conformal": "held-out-errors",
    "DateEncoder": "date-column",
    "DenseHead": "dense-head",
    "Descent": "descent",
    "ForestHead": "forest-head",
    "Gaussians": "gaussians",
    "Kernel": "kernel",
    "NumberEncoder": "number-column",
    "PlattSigmoids": "pair-sigmoids",
    "RankSpace": "rank-space",
    "Review": "review",
    "RunningSpread": "spread",
    "Sharpening": "sharpening",
    "Space": "scaled-space",
    "StretchedSpace": "stretched-space",
    "Trees": "trees",
}
_KEYS = {
    "column": "name",
    "coef_": "coefficients",
    "decimal_": "decimal_mark",
    "dual_coef_": "landmark_coefficients",
    "encoders_": "columns",
    "feature_names_in_": "feature_names",
    "label_names_": "labels",
    "n_features_in_": "n_features",
    "n_iter_": "iterations",
    "specific_coef_": "specific_coefficients",
    "support_": "support_rows",
}


def _from_format_1(node: Any) -> Any:
    if isinstance(node, list):
        return [_from_format_1(part) for part in node]
    if not isinstance(node, dict):
        return node
    if "dict" in node:  # its keys are the user's, and could be anything
        return {"dict": _values_from_format_1(node["dict"])}
    if "pipeline" in node:
        return _pipeline(_from_format_1(node["pipeline"]))
    if "record" in node:
        return _part(_RECORDS[node["record"]], **_state(node))
    if "estimator" in node:
        parameters = _values_from_format_1(node["parameters"])
        state = _with_predictor(node["estimator"], parameters, _with_checks(_state(node)))
        return _part(node["estimator"], **state) | {"parameters": parameters}
    return _values_from_format_1(node)


def _values_from_format_1(named: Node) -> Node:
    return {name: _from_format_1(value) for name, value in named.items()}


def _part(kind: str, /, **state: Any) -> Node:
    return {"kind": kind, "state": state}


def _state(node: Node) -> Node:
    state = _values_from_format_1(node["state"])
    return {_KEYS.get(name, name.removesuffix("_")): value for name, value in state.items()}


def _with_checks(state: Node) -> Node:
    """Two attributes, which were attached to an estimator from outside, become one part."""
    checks = {"errors": state.pop("conformal")} if "conformal" in state else {}
    if "held_out_check" in state:
        checks["review"], checks["importance"] = state.pop("held_out_check")["tuple"]
    return state | {"checks": _part("checks", **checks)} if checks else state


def _with_predictor(name: str, parameters: Node, state: Node) -> Node:
    """What an engine learns stood among the estimator's attributes, and is now one part."""

    def taken(*keys: str) -> Node:
        return {key: state.pop(key) for key in keys if key in state}

    if "trees" in state:
        own = taken("space", "trees", "mean", "sharpening")
        predictor = _part("tree-model", **own, rounds=state.pop("iterations", None))
    elif "objective" not in state:
        return state
    elif "head" in state:
        link = _network_link(name, parameters, state)
        own = taken("coefficients", "intercept", "head", "sharpening", "iterations", "objective")
        predictor = _part("hidden-layer-model", **{"sharpening": None} | own, link=link)
    else:
        if name == "rknn-ldl":
            state["coefficients"] = state.pop("landmark_coefficients")
        state.pop("common_coef", None)  # the rest of the coefficients
        link, chosen = (
            _linear_link(name, state),
            taken("alpha", "alpha_specific", "alpha_common", "C"),
        )
        own = taken("coefficients", "specific_coefficients", "intercept", "kernel")
        own |= taken("iterations", "objective", "objective_history")
        predictor = _part(
            "linear-model", **{"kernel": None} | own, link=link, chosen={"dict": chosen}
        )
    return state | {"predictor": predictor}


def _network_link(name: str, parameters: Node, state: Node) -> Node:
    if name == "ldlf":
        return _part("mean-of-trees-link", n_trees=parameters["n_trees"])
    if name == "duo-ldl":
        return _part("differences-link", floor=state.pop("floor"))
    return _part("softmax-link")


def _linear_link(name: str, state: Node) -> Node:
    if "calibration" in state:
        inner = _part("pair-votes-link" if name == "svm" else "identity-link")
        return _part("top-label-link", inner=inner, calibration=state.pop("calibration"))
    if name == "pt-svm":
        return _part("pair-coupling-link", sigmoids=state.pop("sigmoids"))
    if name in {"ldlsf", "llsf-ldl", "incom-ldl", "win-ldl"}:
        return _part("floored-link", floor=state.pop("floor"))
    return _part("sigmoid-link" if name == "ldl-svr" else "softmax-link")


def _pipeline(steps: list[Node]) -> Node:
    match [step["tuple"][1] for step in steps]:
        case [{"kind": "table-preparation"}, {"kind": _}]:
            return _part("table-model") | {"parameters": {"steps": steps}}
    return {"pipeline": steps}
