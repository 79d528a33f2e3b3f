"""Label distribution learning forests."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, cast

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import COUNT, DistributionLearner, Method, Number, TrainingSet, register
from ldlkit.estimators.linear.engine import Link
from ldlkit.estimators.networks.hidden_layer import RULES, HiddenLayer, log_mean
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import forest_kl
from ldlkit.optim.losses.heads import ForestHead, Head
from ldlkit.optim.solvers.layered import Network


@storable("mean-of-trees-link", n_trees="n_trees")
@dataclass(frozen=True)
class MeanOfTrees(Link):
    """The outputs are the trees' own shares, side by side."""

    n_trees: int

    def shares(self, scores: Array) -> Array:
        return scores.reshape(len(scores), self.n_trees, -1).mean(axis=1)


@register
class LDLF(DistributionLearner):
    """Soft decision trees whose splits share the outputs of one linear layer.

    With G_ti the mixture of tree t's leaves that row i reaches, it minimises:

        mean_t sum_i KL(D_i, G_ti) + alpha/2 ||W||^2

    Stages of L-BFGS on the layer alternate with the paper's closed-form steps on the leaves.

    Parameters
    ----------
    n_trees : int
    depth : int
        Counted as in the paper: a tree has 2^(depth - 1) leaves, and one split less.
    n_hidden : int
        The layer's outputs; at least as many as a tree has splits.
    leaf_steps : int
        Updates of the leaves before each stage.
    alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : ForestHead
        Which output each split reads, and the leaves' distributions.
    objective_, n_iter_
    """

    method = Method(
        "ldlf",
        "Shen, Zhao, Guo & Yuille, Label Distribution Learning Forests, NeurIPS 2017",
        "Many rows, and distributions that fall into a few distinct shapes.",
        "The shallow model, with smaller trees by default. Full-batch L-BFGS with early stopping "
        "replaces 25,000 steps of SGD, whose rate is unverified.",
    )
    rules = RULES | {
        "n_trees": COUNT,
        "depth": Number(least=2, below=13, whole=True),
        "leaf_steps": COUNT,
    }
    search_space = {"depth": [3, 4, 5], "n_trees": [5, 10]}
    paper_settings = {
        "depth": 7,
        "n_hidden": 64,
        "early_stopping": False,
        "standardize": False,
        "max_iter": 100,
    }

    n_trees: int = 5
    _: KW_ONLY
    depth: int = 5
    n_hidden: int = 32
    leaf_steps: int = 20
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _check_combination(self) -> None:
        if self.n_hidden < (n_splits := 2 ** (self.depth - 1) - 1):
            raise ValueError(
                f"LDLF: a tree of depth {self.depth} has {n_splits} splits, so n_hidden must be "
                f"at least {n_splits}, not {self.n_hidden}."
            )

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        link = MeanOfTrees(self.n_trees)
        return HiddenLayer(self, self._head, self._loss, link, self._with_better_leaves)

    def _head(self, n_hidden: int, data: TrainingSet, random: np.random.RandomState) -> Head:
        n_leaves = 2 ** (self.depth - 1)
        splits = [random.permutation(n_hidden)[: n_leaves - 1] for _ in range(self.n_trees)]
        leaves = np.tile(np.exp(log_mean(data)), (self.n_trees, n_leaves, 1))
        return ForestHead(np.empty(0), np.array(splits), leaves)

    def _loss(self, data: TrainingSet) -> Loss:
        return forest_kl(data.D, data.weights, self.n_trees)

    def _with_better_leaves(self, network: Network, design: Design, data: TrainingSet) -> Network:
        forest = cast(ForestHead, network.head).with_better_leaves(
            network.inputs(design), data.D * data.weights[:, None], self.leaf_steps
        )
        return replace(network, head=forest)
