import numpy as np
from scipy.stats import qmc

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.rows import Rows

_DRAWS = 2048


def chances(rows: Rows, deviations: Array, votes: Array) -> Array:
    """Each label's chance to come out on top, if shares vary as those of a Dirichlet do.

    The winner is then the largest of independent gamma variables, whose cube roots are nearly
    normal. All rows get the same evenly spread draws, so no row's chances depend on the others.
    """
    P, n_labels = np.maximum(rows.P, 1e-12), rows.P.shape[1]
    draws = qmc.MultivariateNormalQMC(np.zeros(n_labels), rng=0).random(_DRAWS)
    rho = np.minimum(deviations**2 / np.maximum(P * (1 - P), 1e-12), 1)
    # A Dirichlet's size is 1 / rho - 1, and that which suits the chance of votes is 1 / rho.
    variances = rho / (1 - rho / 2) / (9 * P)
    centres = np.where(rows.on_offer, np.cbrt(P) * (1 - variances), -np.inf)
    scales, found = np.cbrt(P) * np.sqrt(variances), np.empty(P.shape)
    for block in row_blocks(len(rows), draws.size, 2**18, least=1):
        winners = (centres[block, None] + scales[block, None] * draws).argmax(axis=2)
        cells = winners + n_labels * np.arange(len(winners))[:, None]
        found[block] = np.bincount(cells.ravel(), minlength=found[block].size).reshape(-1, n_labels)
    # With ties drawn by lot, the winner of one or two votes is as likely as a vote is.
    return np.where(votes[:, None] <= 2, rows.P, found / _DRAWS)
