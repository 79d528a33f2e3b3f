"""The search for the maximum of the likelihood, which separation must not lead astray."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.classical.aliasing import Aliasing, Features
from ldlkit.estimators.linear.classical.families import Family
from ldlkit.estimators.linear.classical.problem import Coordinates, Problem, among
from ldlkit.estimators.linear.engine import Choices, LinearModel
from ldlkit.optim.losses.likelihoods import Likelihood
from ldlkit.optim.solvers import newton
from ldlkit.optim.solvers.newton import Expansion

PRIOR_SCALE = 2.5
"""Of a separated term's effect: for a flag, or for two standard deviations of an amount."""
_COLLAPSE = 1e6
_TOL = 1e-10


class Search:
    """Where it stands, in the parameters of `Regressors`. Only the `free` ones ever move."""

    def __init__(self, data: TrainingSet, family: Family, choices: Choices | None) -> None:
        self.data, self.coordinates = data, Coordinates.of(data, family, choices)
        self.features = Features.of(data, self.coordinates)
        self.problem = Problem(data, self.coordinates)
        self.likelihood: Likelihood = family.likelihood
        shares = data.mean + self.problem.half_vote * (data.mean == 0)
        start = np.append(np.zeros(self.coordinates.n_slopes), family.start(shares / shares.sum()))
        first = self.problem.expansion(self.likelihood, start)
        self.aliasing = Aliasing(first.hessian, self.coordinates, self.features)
        self.parameters, self.free, self.n_iter = start, self.aliasing.free, 0
        self.prior = np.zeros(len(start))
        """The precision of a normal prior on each parameter: zero unless it is separated."""
        self._bound_separation(self._restricted(first, start))

    def go_on(self, likelihood: Likelihood, unit: float) -> None:
        """Under another likelihood. The tolerance grows with `unit`."""
        self.likelihood = likelihood
        self._solve(self._objective(self.parameters[self.free]), unit)

    def add_intercept(self, start: float) -> None:
        self.free = np.append(self.free, len(self.parameters))
        self.parameters, self.prior = np.append(self.parameters, start), np.append(self.prior, 0)

    def hold(self, scores: Array) -> None:
        """From now on, the weights and intercepts of the scores in this mask stay as they are."""
        shared = np.zeros(len(self.coordinates.shared_factor), bool)
        held = np.concatenate([np.tile(scores, len(self.coordinates.columns)), shared, scores])
        self.free = self.free[~held[self.free]]

    @property
    def log_likelihood(self) -> float:
        return float(self.prior @ self.parameters**2 / 2 - self.here.value)

    def inverse_hessian(self) -> Array:
        floor = 1e-14 * self.data.spread.total_weight * np.eye(len(self.free))
        return np.linalg.inv(self.here.hessian + floor)

    def model(self) -> LinearModel:
        """In the user's units."""
        coordinates, family = self.coordinates, self.coordinates.family
        values = coordinates.to_user_units(len(self.parameters)) @ self.parameters
        r, end = family.n_sloped, coordinates.n_slopes
        n_weights, weights = r * len(coordinates.columns), np.zeros((r, self.data.X.shape[1]))
        weights[:, coordinates.columns] = values[:n_weights].reshape(-1, r).T
        return LinearModel(
            *family.for_link(weights, values[end:]),
            family.link,
            None,
            {"alpha": 0.0},
            max(self.n_iter, 1),
            float(self.here.value),
            choices=coordinates.choices,
            shared_coef=values[n_weights:end],
        )

    def _bound_separation(self, first: Expansion) -> None:
        """A term that runs off to infinity loses all its information. It then gets the prior."""
        start, here, before = self.parameters, first, np.linalg.inv(first.hessian)
        while True:
            self._solve(here)
            after = self.inverse_hessian()
            collapse = _COLLAPSE if self.solution.converged else _COLLAPSE**0.5  # still on its way
            lost = self.free[abs(after.diagonal()) > collapse * before.diagonal()]
            lost = lost[self.prior[lost] == 0]
            if not len(lost):
                return
            slopes = lost[lost < self.coordinates.n_slopes]  # an intercept mostly just goes along
            lost = slopes if len(slopes) else lost
            self.prior[lost] = self.problem.unit * self._spans()[lost] ** 2 / PRIOR_SCALE**2
            self.parameters, here = start, self._objective(start[self.free])

    def _spans(self) -> Array:
        """For each parameter, the change in its standardised feature that the prior is about."""
        spans = np.where(self.features.is_flag, self.coordinates.factor, 2)
        spans = spans.repeat(self.coordinates.family.n_sloped)
        return np.pad(spans, (0, len(self.parameters) - len(spans)), constant_values=2)

    def _solve(self, here: Expansion, unit: float = 1) -> None:
        tol = _TOL * unit * self.problem.unit
        self.solution, self.here = newton.minimize(
            self._objective, self.parameters[self.free], here, tol=tol
        )
        self.parameters = self._filled(self.solution.x)
        self.n_iter += self.solution.n_iter

    def _filled(self, free: Array) -> Array:
        parameters = self.parameters.copy()
        parameters[self.free] = free
        return parameters

    def _objective(self, free: Array) -> Expansion:
        parameters = self._filled(free)
        return self._restricted(self.problem.expansion(self.likelihood, parameters), parameters)

    def _restricted(self, whole: Expansion, parameters: Array) -> Expansion:
        """With the prior, and in the free parameters."""
        pull, free = self.prior * parameters, self.free
        hessian = among(whole.hessian + np.diag(self.prior), free)
        return Expansion(
            whole.value + float(pull @ parameters) / 2, (whole.gradient + pull)[free], hessian
        )
