from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""A NumPy array."""

Matrix: TypeAlias = Any
"""A checked feature matrix: a NumPy array or a SciPy CSR array."""

Data: TypeAlias = Any
"""What a user passes in: an array, a data frame, a sparse matrix or nested lists."""
