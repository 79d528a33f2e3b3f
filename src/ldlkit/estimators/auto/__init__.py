from ldlkit.estimators.auto.auto import AutoLDL

__all__ = ["AutoLDL"]
