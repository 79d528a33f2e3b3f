"""The paper's data sets, protocol and methods."""

from typing import Any

from ldlkit.estimators import LDLSF
from ldlkit.estimators.registry import create
from ldlkit.reproduction import printed
from ldlkit.reproduction.study import PAPER, Entry

SETS = list(printed.scores("ldlsf", "kl")[0].index)
MEASURES = ["kl", "chebyshev", "sorensen", "intersection", "cosine"]
PROTOCOL: dict[str, Any] = {"measures": MEASURES, "kl_floor": 1e-6}

DESCRIPTION = [
    "The paper's settings for LDLSF: raw features, and all three weights tuned over 1e-6 to 0.1, "
    "here for KL. It has an intercept and floors its predictions. The baselines are ldlkit's, with "
    "their paper_settings; LDL-SCL and LLSF-LDL are tuned over the paper's grids.",
]
WHOLE = "all terms"

_BASELINES = {
    "SA-IIS": "sa-iis",
    "SA-BFGS": "sa-bfgs",
    "AA-kNN": "aa-knn",
    "PT-Bayes": "pt-bayes",
    "CPNN": "cpnn",
    "LLSF-LDL": "llsf-ldl",
    "LDL-SCL": "ldl-scl",
}
_LDLSF_WEIGHTS = [10.0**power for power in range(-6, 0)]
# The paper's 216 settings pose only these 66 problems: W is 0 unless alpha_specific is below
# alpha_common, and M is 0 once it is a tenth of it.
_LDLSF_GRID = [
    {"alpha_specific": specific, "alpha_common": common, "alpha_correlation": _LDLSF_WEIGHTS}
    for specific, common in [([0.1], _LDLSF_WEIGHTS), (_LDLSF_WEIGHTS[:-1], [0.1])]
]
_STANDARDISED_WEIGHTS = [10 ** (power / 2) for power in range(-4, 3)]
_LLSF_WEIGHTS = [2.0**power for power in range(-10, 11)]
_SCL_WEIGHTS = [10.0**power for power in range(-4, 4)]


def entries(setting: str) -> dict[str, Entry]:
    """The methods of Table 2."""
    if setting != PAPER:
        baselines = {label: Entry(create(name)) for label, name in _BASELINES.items()}
        return baselines | {"LDLSF": Entry(LDLSF())}
    ridge = [2 * weight for weight in _SCL_WEIGHTS]  # ldlkit halves its squared penalties
    return {
        **{label: Entry.as_published(name) for label, name in _BASELINES.items()},
        "LLSF-LDL": Entry.as_published(
            "llsf-ldl", {"alpha": _LLSF_WEIGHTS, "alpha_correlation": _LLSF_WEIGHTS}
        ),
        "LDL-SCL": Entry.as_published(
            "ldl-scl", {"alpha": ridge, "alpha_effects": ridge, "locality": _SCL_WEIGHTS}
        ),
        "LDLSF": Entry(LDLSF(standardize=False), _LDLSF_GRID),
    }


def ablations(setting: str) -> dict[str, Entry]:
    """LDLSF, and LDLSF less one of its three terms, each tuned for the strength of its penalties.

    At a ratio of 2 both W and M can be non-zero on the paper's sets; 1000 switches one off.
    """
    strengths = _LDLSF_WEIGHTS if setting == PAPER else _STANDARDISED_WEIGHTS

    def variant(specific: float, common: float, correlation: float) -> Entry:
        model = LDLSF(alpha_correlation=correlation, standardize=setting != PAPER)
        grid = [{"alpha_specific": [specific * s], "alpha_common": [common * s]} for s in strengths]
        return Entry(model, grid)

    return {
        WHOLE: variant(1, 2, 0.01),
        "no specific features": variant(1000, 2, 0.01),
        "no common features": variant(1, 1000, 0.01),
        "no label correlation": variant(1, 2, 0),
    }


def for_convergence(setting: str) -> LDLSF:
    """The method of Figure 3, for which the paper gives no weights."""
    if setting != PAPER:
        return LDLSF()
    return LDLSF(1e-3, 1e-3, alpha_correlation=1e-3, standardize=False)
