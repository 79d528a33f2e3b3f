from ldlkit.estimators.ldlm.machine import LDLM, SVRM, SVRRho

__all__ = ["LDLM", "SVRM", "SVRRho"]
