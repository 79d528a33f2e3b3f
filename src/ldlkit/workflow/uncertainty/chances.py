import numpy as np
from scipy.stats import qmc

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.rows import Rows

_DRAWS = 1024


def chances(rows: Rows, deviations: Array, votes: Array) -> Array:
    """Each label's chance to come out on top, if normal errors offset each other as shares do.

    All rows get the same evenly spread draws, so no row's chances depend on the others.
    """
    n_labels = rows.P.shape[1]
    draws = qmc.MultivariateNormalQMC(np.zeros(n_labels), rng=0).random(_DRAWS)
    roots = np.sqrt(rows.P)
    scales = deviations / np.sqrt(np.maximum(1 - rows.P, 1e-9))
    centres, found = np.where(rows.on_offer, rows.P, -np.inf), np.empty(rows.P.shape)
    for block in row_blocks(len(rows), draws.size, 2**18, least=1):
        offsets = (roots[block] @ draws.T)[..., None] * roots[block, None]
        winners = (centres[block, None] + scales[block, None] * (draws - offsets)).argmax(axis=2)
        cells = winners + n_labels * np.arange(len(winners))[:, None]
        found[block] = np.bincount(cells.ravel(), minlength=found[block].size).reshape(-1, n_labels)
    # With ties drawn by lot, the winner of one or two votes is as likely as a vote is.
    return np.where(votes[:, None] <= 2, rows.P, found / _DRAWS)
