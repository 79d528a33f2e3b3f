from ldlkit.estimators.ldlm.machine import LDLM
from ldlkit.estimators.ldlm.special_cases import SVRM, SVRRho

__all__ = ["LDLM", "SVRM", "SVRRho"]
