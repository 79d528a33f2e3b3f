"""Methods that score a row by how near it lies to a centre."""

from dataclasses import KW_ONLY

import numpy as np

from ldlkit._support.arrays import row_blocks
from ldlkit._support.rules import COUNT
from ldlkit._support.types import Array, Matrix
from ldlkit.enhancement.base import XU_2021, Enhancer
from ldlkit.estimators.base import Method, Number, register
from ldlkit.optim.features.fuzzy import fuzzy_memberships
from ldlkit.optim.features.kernels import choose_landmarks, gaussian, mean_distance

_ROWS_FOR_WIDTH = 100


@register
class FCM(Enhancer):
    """Fuzzy c-means: a label's score is how common it is in the clusters that the row is in.

    A row's own labels count only through its clusters, so a no can outrank a yes.

    Parameters
    ----------
    n_clusters : int
    fuzziness : float above 1
        The paper's beta.
    temperature, threshold, standardize
        As in `Enhancer`.
    tol, max_iter
        Clustering stops once a round gains less than `tol` of its objective.
    """

    method = Method(
        "fcm",
        XU_2021,
        "The rows fall into clusters, and single rows' labels are unreliable.",
        "Scores are sums of products with each cluster's label frequencies, so they do not grow "
        "with the rows. The fuzziness is 1.1, not 2, at which all memberships become equal when "
        "features are many. The paper's composition and number of clusters are unverified.",
    )
    rules = {"n_clusters": COUNT, "fuzziness": Number(least=1.01, below=10)}
    search_space = {"n_clusters": [10, 50, 200], "fuzziness": [1.1, 1.5, 2.0]}

    n_clusters: int = 50
    _: KW_ONLY
    fuzziness: float = 1.1
    temperature: float | str = "auto"
    threshold: float = 0.5
    standardize: bool = True
    tol: float = 1e-3
    max_iter: int = 100

    def _scores(self, X: Matrix, labels: Array) -> Array:
        memberships = fuzzy_memberships(
            self._placed(X), self.n_clusters, self.fuzziness, tol=self.tol, max_iter=self.max_iter
        )
        return memberships @ (memberships.T @ labels / memberships.sum(axis=0)[:, None])


@register
class KM(Enhancer):
    """Kernel method: a yes scores 1 - distance / radius, and a no scores 0.

    The distance is from the row to the centre of the label's yes rows, in the space of a Gaussian
    kernel, and the radius is the largest such distance of any row.

    Parameters
    ----------
    temperature, threshold, standardize
        As in `Enhancer`.
    """

    method = Method(
        "km",
        XU_2021,
        "Typical examples of a label should get more of it than odd ones.",
        "The radius covers all rows, not only the yes rows, whose outermost would score as a no. "
        "The kernel's width is the mean distance among 100 of the rows. How the paper normalised "
        "the scores is unverified.",
    )

    _: KW_ONLY
    temperature: float | str = "auto"
    threshold: float = 0.5
    standardize: bool = True

    def _scores(self, X: Matrix, labels: Array) -> Array:
        rows, n_rows = self._placed(X), len(labels)
        gamma = 0.5 / mean_distance(choose_landmarks(rows, _ROWS_FOR_WIDTH)) ** 2
        members = labels / np.maximum(labels.sum(axis=0), 1)
        narrow, likeness = members.astype(rows.dtype), np.zeros_like(labels)
        for block in row_blocks(n_rows, n_rows):  # the kernel is symmetric, so half of it will do
            kernel = gaussian(rows[block], rows[block.start :], gamma)
            likeness[block] += kernel @ narrow[block.start :]
            likeness[block.stop :] += kernel[:, len(kernel) :].T @ narrow[block]
        squares = np.maximum(1 - 2 * likeness + (members * likeness).sum(axis=0), 0)
        return labels * (1 - np.sqrt(squares / (squares.max(axis=0) + 1e-5)))
