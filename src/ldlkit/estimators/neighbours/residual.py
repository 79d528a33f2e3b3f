"""The nearest rows' mean, corrected by a kernel model."""

from dataclasses import KW_ONLY, replace

import numpy as np
from scipy import sparse

from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import (
    COUNT,
    PENALTY,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import (
    SQUARED_ERROR,
    LinearEngine,
    Ridge,
    RidgePath,
    Settings,
    Softmax,
)
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.features.graphs import averaging_graph, nearest_others, number_copies
from ldlkit.optim.features.kernels import Kernel
from ldlkit.optim.features.neighbours import nearest_rows
from ldlkit.optim.features.spaces import Space
from ldlkit.optim.losses.base import through_softmax
from ldlkit.optim.losses.mixture import NeighbourMixture
from ldlkit.simplex import clip, floor_for, softmax


class _SoftmaxBySquares(Softmax):
    """Tuned by squared error, as what the neighbours leave over is no distribution."""

    def held_out_loss(self, D: Array, scores: Array) -> Array:
        return ((softmax(scores) - D) ** 2).sum(axis=1)


@register
@stores(
    rows="rows_",
    distributions="distributions_",
    weights="weights_",
    mixing="mixing_",
    floor="floor_",
)
class RKNNLDL(DistributionLearner):
    """Mixes the neighbours' mean A with a Gaussian kernel model: P = r A + (1 - r) softmax(KW + b).

    Each training row has its own r from 0 to 1, and a new row takes its neighbours' mean. With Z
    the matrix that averages over neighbours, it minimises:

        1/2 ||P - D||^2 + alpha/2 ||W||_K^2 + smoothness/2 ||P - ZP||^2
        + alpha_mixing s/2 ||r - mixing||^2

    s is the mean of ||A_i - D_i||^2. The model holds the training rows, and so does its file.

    Parameters
    ----------
    n_neighbors : int
        Copies of a row count as one heavier neighbour, and no row is its own.
    alpha : float or "auto"
        "auto" chooses by squared error on held-out training rows, with every r at `mixing`.
    mixing : float below 1
    alpha_mixing : float
        At 0 each r is free, and fits its row's noise.
    smoothness : float
    n_landmarks, standardize, tol, max_iter
        As in `LDLSVR`.

    Attributes
    ----------
    rows_, distributions_, weights_, mixing_
        The distinct training rows in the coordinates of `kernel_`, with their r.
    dual_coef_, intercept_ : arrays (m, landmarks) and (m,)
    floor_, alpha_, objective_, n_iter_
    """

    method = Method(
        "rknn-ldl",
        "Wang, Feng, Lv & Geng, Residual k-Nearest Neighbors Label Distribution Learning, "
        "Pattern Recognition 2025",
        "aa-knn does well, and a smooth correction may do better.",
        "No row is its own neighbour, the kernel has landmarks and a width fixed in training, "
        "and each row's mixing is restrained and solved in closed form. Follows the model in "
        "PyLDL, with fixed weights on the neighbours; the paper's objective and settings are "
        "unverified.",
    )
    rules = {
        "n_neighbors": COUNT,
        "mixing": Number(below=1),
        "alpha_mixing": PENALTY,
        "smoothness": PENALTY,
        "n_landmarks": COUNT,
    }
    search_space = {"n_neighbors": [5, 10, 20, 40], "mixing": [0.25, 0.5, 0.75]}

    n_neighbors: int = 20
    _: KW_ONLY
    alpha: float | str = "auto"
    mixing: float = 0.5
    alpha_mixing: float = 10.0
    smoothness: float = 1e-3
    n_landmarks: int = 300
    standardize: bool = True
    tol: float = 1e-3
    max_iter: int = 1000

    @property
    def dual_coef_(self) -> Array:
        return self.coef_

    def _fit(self, data: TrainingSet) -> None:
        space = Space.of(data.X, data.spread, self.standardize)
        kernel = Kernel.of(data.X, space, self.n_landmarks)
        self.floor_, rows = floor_for(data.mean), space.place(data.X)
        first, kinds = number_copies(rows)
        members = sparse.csr_array((data.weights, (kinds, np.arange(len(data)))))
        weights = members.sum(axis=1)
        D = np.asfortranarray(members @ data.D / weights[:, None])
        self.rows_, self.distributions_, self.weights_ = rows[first], D, weights

        graph = averaging_graph(nearest_others(self.rows_, self.n_neighbors), weights)
        means, rest = graph @ D, 1 - self.mixing
        # While every r is the same, the kernel model simply fits what the neighbours leave over.
        left_over = np.asfortranarray(data.D - self.mixing * means[kinds]) / rest
        residual = data.with_target(shares=left_over, weights=data.weights * rest**2)
        penalty, link = Ridge(self.alpha, folds=quick_folds), _SoftmaxBySquares()
        engine = LinearEngine(Settings.of(self), penalty, link, SQUARED_ERROR, kernel=kernel)
        path = RidgePath(engine, residual)
        chosen, _ = path.tune()

        error = np.average(((means - D) ** 2).sum(axis=1), weights=weights)
        terms = self.mixing, self.alpha_mixing * error + 1e-12, self.smoothness
        loss, design = NeighbourMixture(D, weights, graph, *terms), path.design.take(first)
        solution = replace(path.problem(chosen.alpha), design=design).solve(
            through_softmax(loss), path.zeros, tol=self.tol, max_iter=self.max_iter
        )
        self.mixing_ = loss.best_mixing(softmax(design.scores(solution.x)))
        self.predictor_ = replace(path.model(chosen, solution), link=Softmax())

    def _distribution(self, X: Matrix) -> Array:
        count = min(self.n_neighbors, len(self.weights_))
        near = nearest_rows(self.kernel_.space.place(X), self.rows_, count)
        graph = averaging_graph(near, self.weights_)
        mixing = (graph @ self.mixing_)[:, None]
        mixed = mixing * (graph @ self.distributions_) + (1 - mixing) * super()._distribution(X)
        return clip(mixed, self.floor_)
