from ldlkit.estimators.kernel.ridge import KernelRidgeLDL
from ldlkit.estimators.kernel.softmax import KernelSoftmax

__all__ = ["KernelRidgeLDL", "KernelSoftmax"]
