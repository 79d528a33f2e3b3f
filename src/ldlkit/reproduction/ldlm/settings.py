"""The paper's data sets, protocol and methods."""

from typing import Any

from ldlkit.estimators import LDLM, SVRM, SVRRho
from ldlkit.estimators.registry import create
from ldlkit.reproduction import printed
from ldlkit.reproduction.study import PAPER, Entry

SETS = list(printed.scores("ldlm", "zero_one_loss")[0].index)
CURVE_SETS = ["Movie", "SBU_3DFE", "SCUT_FBP", "M2B"]
SENSITIVITY_SETS = ["SBU_3DFE", "Movie", "M2B", "Natural_Scene"]
MEASURES = ["zero_one_loss", "error_probability"]
PROTOCOL = {"test_size": 0.1, "measures": MEASURES, "ties": "first"}

SOFTMAX, NO_MARGIN = "LDLM (softmax)", "LDLM (no margin)"
DESCRIPTION = [
    "The paper's settings for LDLM: raw features, alpha = 0.001, rho = 0.01, and both weights "
    "tuned over 0.001 to 1. It has an intercept, as in the authors' code, and is solved by L-BFGS. "
    f"{SOFTMAX} is the variant that the authors' code solves. The baselines are ldlkit's, with "
    "their paper_settings; LDL4C is tuned over its own paper's grid.",
]

_BASELINES = {
    "SVR": "svr",
    "SVM": "svm",
    "SA-BFGS": "sa-bfgs",
    "LDL-SVR": "ldl-svr",
    "EDL-LRL": "edl-lrl",
    "LDLFs": "ldlf",
    "LDL4C": "ldl4c",
}
_PUBLISHED: dict[str, Any] = {"alpha": 1e-3, "rho": 0.01, "standardize": False}
_WEIGHTS = [1e-3, 1e-2, 1e-1, 1.0]
_LDL4C_GRID = {
    "alpha": [*_WEIGHTS, 10.0, 100.0],
    "margin_weight": [*_WEIGHTS, 10.0, 100.0],
    "rho": _WEIGHTS[:3],
}


def entries(setting: str) -> dict[str, Entry]:
    """The methods of Tables 2 to 4 and Figure 4."""
    if setting != PAPER:
        return {
            **{label: Entry(create(name)) for label, name in _BASELINES.items()},
            "LDLM": Entry(LDLM()),
            "SVR-rho": Entry(SVRRho()),
            NO_MARGIN: Entry(LDLM(margin_weight=0, rho=SVRRho().rho)),
        }
    both_weights = {"margin_weight": _WEIGHTS, "adaptive_weight": _WEIGHTS}
    return {
        **{label: Entry.as_published(name) for label, name in _BASELINES.items()},
        "LDL4C": Entry.as_published("ldl4c", _LDL4C_GRID),
        "LDLM": Entry(LDLM(**_PUBLISHED), both_weights),
        SOFTMAX: Entry(LDLM(**_PUBLISHED, link="softmax"), both_weights),
        "SVR-rho": Entry(SVRRho(**_PUBLISHED)),
        NO_MARGIN: Entry(LDLM(**_PUBLISHED, margin_weight=0), {"adaptive_weight": _WEIGHTS}),
    }


def machines(setting: str) -> dict[str, Entry]:
    """The methods of Figures 3 and 5."""
    svrm = Entry(SVRM())
    if setting == PAPER:
        svrm = Entry(SVRM(**_PUBLISHED), {"margin_weight": _WEIGHTS})
    return {name: entries(setting)[name] for name in ("SVM", "SVR")} | {"SVRM": svrm}


def at_rho(setting: str, rho: float) -> Entry:
    """The method of Figure 6, for which the paper gives no weights."""
    model = LDLM(**_PUBLISHED, margin_weight=0.1, adaptive_weight=0.1)
    return Entry((model if setting == PAPER else LDLM()).set_params(rho=rho))
