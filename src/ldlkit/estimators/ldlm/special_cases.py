"""LDLM without one or two of its losses."""

from typing import Any

from ldlkit.estimators.base import Method
from ldlkit.estimators.ldlm.machine import LDLM


class SVRM(LDLM):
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

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        margin_weight: float = 1.0,
        rho: float = 0.1,
        link: str = "identity",
        kernel: str = "linear",
        gamma: float | str = "auto",
        n_landmarks: int = 2500,
        solver: str = "lbfgs",
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        max_iter: int = 5000,
        batch_size: int = 64,
        learning_rate: float | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.margin_weight = margin_weight
        self.rho = rho
        self.link = link
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.solver = solver
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state


class SVRRho(LDLM):
    """SVR-rho: `LDLM` with the rho-insensitive loss alone."""

    method = Method(
        "svr-rho",
        LDLM.method.paper,
        "The ablation of ldlm that keeps only its first loss.",
        LDLM.method.departures,
    )
    search_space = {"rho": [0.1, 0.5, 0.9]}
    margin_weight = adaptive_weight = 0.0

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        rho: float = 0.5,
        link: str = "identity",
        kernel: str = "linear",
        gamma: float | str = "auto",
        n_landmarks: int = 2500,
        solver: str = "lbfgs",
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        max_iter: int = 5000,
        batch_size: int = 64,
        learning_rate: float | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.rho = rho
        self.link = link
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.solver = solver
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state
