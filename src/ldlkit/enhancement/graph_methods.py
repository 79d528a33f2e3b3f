"""Methods that smooth the labels over a sparse graph of each row's nearest rows."""

from dataclasses import KW_ONLY

from ldlkit._support.rules import COUNT
from ldlkit._support.types import Array, Matrix
from ldlkit.enhancement.base import XU_2021, Enhancer
from ldlkit.estimators.base import PENALTY, Method, Number, register
from ldlkit.optim.features.fuzzy import fuzzy_memberships
from ldlkit.optim.features.graphs import heat_graph, nearest_others, rebuilding_graph
from ldlkit.optim.solvers.graph_scores import propagate, rebuilt_scores, smooth_scores


@register
class LP(Enhancer):
    """Label propagation. With S the normalised graph, the scores F minimise:

        alpha tr(F'(I - S)F) + (1 - alpha) ||F - L||^2

    Parameters
    ----------
    alpha : float below 1
        How much of a score comes from the neighbours.
    n_neighbors : int
    temperature, threshold, standardize
        As in `Enhancer`.
    tol : float

    Examples
    --------
    >>> L = [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]]
    >>> shares = LP(n_neighbors=1).fit_transform([[0], [1], [8], [9]], L)
    >>> bool(shares[0, 0] > shares[0, 1] > shares[0, 2])
    True
    """

    method = Method(
        "lp",
        XU_2021,
        "The default: similar rows have similar shares.",
        "Links only nearest neighbours, not all pairs, and takes the links' width from the data "
        "where the paper fixes it at 1.",
    )
    rules = {"alpha": Number(below=1), "n_neighbors": COUNT}
    search_space = {"alpha": [0.25, 0.5, 0.75], "n_neighbors": [5, 10, 20]}

    alpha: float = 0.5
    _: KW_ONLY
    n_neighbors: int = 10
    temperature: float | str = "auto"
    threshold: float = 0.5
    standardize: bool = True
    tol: float = 1e-4

    def _scores(self, X: Matrix, labels: Array) -> Array:
        rows = self._placed(X)
        graph = heat_graph(rows, nearest_others(rows, self.n_neighbors))
        return propagate(graph, labels, self.alpha, tol=self.tol)


@register
class ML(Enhancer):
    """Manifold learning. With B rebuilding each row from its neighbours, the scores F minimise:

        ||F - BF||^2 + alpha ||F||^2,  with F >= 1 at a yes and F <= -1 at a no

    So a yes always outranks a no.

    Parameters
    ----------
    alpha : float
    n_neighbors : int
    temperature, threshold, standardize
        As in `Enhancer`. The temperature is one over the paper's lambda.
    tol : float
    """

    method = Method(
        "ml",
        XU_2021,
        "Every yes must get a larger share than every no.",
        "Adds a ridge, without which a label that is always yes or always no has no unique "
        "score, and has 10 neighbours, not m + 1. The paper's lambda is unverified.",
    )
    rules = {"alpha": PENALTY, "n_neighbors": COUNT}
    search_space = {"alpha": [1e-3, 1e-2, 1e-1], "n_neighbors": [5, 10, 20]}

    alpha: float = 0.03
    _: KW_ONLY
    n_neighbors: int = 10
    temperature: float | str = "auto"
    threshold: float = 0.5
    standardize: bool = True
    tol: float = 1e-3

    def _scores(self, X: Matrix, labels: Array) -> Array:
        rows = self._placed(X)
        graph = rebuilding_graph(rows, nearest_others(rows, self.n_neighbors))
        return rebuilt_scores(graph, labels, self.alpha, tol=self.tol)


@register
class GLLE(Enhancer):
    """Graph Laplacian label enhancement. With G the graph's Laplacian, the scores F minimise:

        ||F - L||^2 + alpha tr(F'GF) + alpha_local sum_h ||F_h E_h||^2

    F_h holds the rows of cluster h, and E_h is a learned matrix whose rows have length one.

    Parameters
    ----------
    alpha, alpha_local : float
        The paper's lambda 1 and lambda 2.
    n_neighbors, n_clusters : int
    temperature, threshold, standardize
        As in `Enhancer`.
    tol : float
    """

    method = Method(
        "glle",
        XU_2021,
        "As lp, and labels go together in different ways in different kinds of row.",
        "Solves for the scores themselves: the paper's kernel model has no penalty, so it can "
        "reach any scores. Has 10 neighbours, not m + 1, and takes the "
        "links' width from the data. That the 2018 version lacks the last term is unverified.",
    )
    rules = {"alpha": PENALTY, "alpha_local": PENALTY, "n_neighbors": COUNT, "n_clusters": COUNT}
    search_space = {"alpha": [0.01, 0.1, 1.0], "alpha_local": [0.0, 0.01, 0.1]}

    alpha: float = 0.03
    _: KW_ONLY
    alpha_local: float = 1e-2
    n_neighbors: int = 10
    n_clusters: int = 8
    temperature: float | str = "auto"
    threshold: float = 0.5
    standardize: bool = True
    tol: float = 1e-4

    def _scores(self, X: Matrix, labels: Array) -> Array:
        rows = self._placed(X)
        graph = heat_graph(rows, nearest_others(rows, self.n_neighbors))
        clusters = fuzzy_memberships(rows, self.n_clusters, 1.1, tol=1e-2, max_iter=10).argmax(
            axis=1
        )
        return smooth_scores(graph, labels, clusters, self.alpha, self.alpha_local, self.tol)
