from dataclasses import dataclass

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.optim.ensemble.steps import Sizes, activate, layers_of
from ldlkit.optim.features.views import Inputs

_ROWS_IN_CACHE = 1024


@storable("networks", parameters="parameters", sizes="sizes", offsets="offsets", scale="scale")
@dataclass(frozen=True)
class Networks:
    """Trained networks of the same sizes; `parameters` has a row for each."""

    parameters: Array
    sizes: Sizes
    offsets: Array
    scale: float

    def __len__(self) -> int:
        return len(self.parameters)

    def scores(self, index: int, inputs: Inputs) -> Array:
        """Those of one network, whose softmax is its prediction."""
        first, second, last = layers_of(self.parameters[index].astype(np.float32), self.sizes)
        n_rows, n_common = inputs.common.shape
        outputs = np.empty((n_rows, len(self.offsets)))
        for start in range(0, n_rows, _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            lower = inputs.common[block] @ first[:n_common]
            if inputs.rare.nnz:
                lower += inputs.rare[block] @ first[n_common:-1]
            activate(lower, first[-1])
            upper = lower @ second[:-1]
            activate(upper, second[-1])
            outputs[block] = upper @ last[:-1] + last[-1]
        return self.offsets + self.scale * outputs
