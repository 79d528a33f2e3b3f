"""LDLM without one or two of its losses. They lack some of its parameters, but no method."""

from dataclasses import KW_ONLY
from typing import Any

from ldlkit._support.state import stores
from ldlkit.estimators.base import Method, TopLabelLearner, register
from ldlkit.estimators.margin.ldlm import LDLM


@register
@stores(support_rows="support_", descent="descent_")
class SVRM(TopLabelLearner):
    """Support vector regression machine: `LDLM` with no adaptive margin loss.

    It uses only the top label of each row.
    """

    method = Method(
        "svrm",
        LDLM.method.paper,
        "As ldlm, when only each row's top label is to be trusted.",
        LDLM.method.departures,
    )
    search_space = {"rho": [0.1, 0.5]}
    adaptive_weight = 0.0
    rules = LDLM.rules

    alpha: float | str = "auto"
    _: KW_ONLY
    margin_weight: float = 1.0
    rho: float = 0.1
    link: str = "identity"
    kernel: str = "linear"
    gamma: float | str = "auto"
    n_landmarks: int = 2500
    solver: str = "lbfgs"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 5000
    batch_size: int = 64
    learning_rate: float | str = "auto"
    random_state: Any = 0

    _fit, _check_combination = LDLM._fit, LDLM._check_combination
    partial_fit, can_stream = vars(LDLM)["partial_fit"], LDLM.can_stream
    outputs, certify, generalization_bounds = LDLM.outputs, LDLM.certify, LDLM.generalization_bounds


@register
@stores(support_rows="support_", descent="descent_")
class SVRRho(TopLabelLearner):
    """SVR-rho: `LDLM` with the rho-insensitive loss alone."""

    method = Method(
        "svr-rho",
        LDLM.method.paper,
        "The ablation of ldlm that keeps only its first loss.",
        LDLM.method.departures,
    )
    search_space = {"rho": [0.1, 0.5, 0.9]}
    margin_weight = adaptive_weight = 0.0
    rules = LDLM.rules

    alpha: float | str = "auto"
    _: KW_ONLY
    rho: float = 0.5
    link: str = "identity"
    kernel: str = "linear"
    gamma: float | str = "auto"
    n_landmarks: int = 2500
    solver: str = "lbfgs"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 5000
    batch_size: int = 64
    learning_rate: float | str = "auto"
    random_state: Any = 0

    _fit, _check_combination = LDLM._fit, LDLM._check_combination
    partial_fit, can_stream = vars(LDLM)["partial_fit"], LDLM.can_stream
    outputs, certify, generalization_bounds = LDLM.outputs, LDLM.certify, LDLM.generalization_bounds
