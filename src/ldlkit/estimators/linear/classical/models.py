"""The logit, the ordered logit and Dirichlet regression."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import DistributionLearner, Learner, Method, TrainingSet, register
from ldlkit.estimators.linear.classical.estimates import Estimates, Summary
from ldlkit.estimators.linear.classical.families import Contrasts, Scale
from ldlkit.estimators.linear.classical.fitting import DEPARTURES, engine_for
from ldlkit.estimators.linear.classical.votes import as_dirichlet, by_trust
from ldlkit.estimators.linear.engine import LinearEngine


def _summary(model: Any, errors: str | None = None) -> Summary:
    """The coefficients, with "classical", "robust" or "clustered" standard `errors`.

    By default they are clustered if the fit had groups, and else robust.
    """
    return _estimates_of(model).summary(model.title, errors)


def _mean_gradient(model: Any, X: Data, weights: Data) -> Array:
    """For each label, the gradient of ``weights @ predict(X)`` in the terms of the summary.

    With ``covariance_``, it gives the standard error of any total or average effect.
    """
    estimates, rows = _estimates_of(model), model._checked(X)
    return estimates.mean_gradient(model.predictor_, rows, model._shares(rows), np.asarray(weights))


def _estimates_of(model: Learner) -> Estimates:
    check_is_fitted(model)
    if model.predictor_.estimates is None:
        raise ValueError(f"This {type(model).__name__} is penalised, so it has no standard errors.")
    return model.predictor_.estimates


@register
class Logit(DistributionLearner):
    """The fractional multinomial logit: P = softmax(XW + b) over the labels on offer.

    It maximises sum_i w_i sum_j D_ij log P_ij. A per-label feature has one effect for all labels,
    as in a conditional logit. Given `votes`, w_i includes n_i / (1 + rho (n_i - 1)).

    Parameters
    ----------
    alpha : float or "auto"
        A ridge penalty, as in `SABFGS`. Only without one are there standard errors.
    reference : label or None
        The label whose coefficients are zero. By default the first; but the most common one, if
        the first is not always on offer or has no vote.

    Attributes
    ----------
    coef_ : array (m, d)
    intercept_ : array (m,)
    shared_coef_ : dict, the effect of each per-label feature
    covariance_ : array, of the terms in `summary`
    log_likelihood_, n_iter_

    Notes
    -----
    A coefficient is the change in a label's log odds against the reference label, for one unit of
    the feature. A column's reference level is its most common one. Rare levels, which have no flag,
    join it if they have under 30 rows together, and are else the reference themselves. The previous
    result enters as log(share + 0.15 / m).

    Counts get Williams' quasi-likelihood, with rho from the fit's own residuals. With shares,
    weights or a rho above 0, the log-likelihood is unfit for likelihood-ratio tests. It has no
    multinomial coefficients.

    The summary has a note on each of these cases:

    - A constant, a flag that follows from other features, and a term that the offers leave unknown
      are dropped. So is, with a warning, an amount that follows from earlier ones; a table's
      features come in the order of their names.
    - Terms with a variance inflation above 1,000 all stay.
    - Separated terms get a warning, no standard error, and a normal prior of scale 2.5 for a flag
      or for two standard deviations of an amount.
    - A label without any vote gets a warning, and half a vote that is spread over the rows.

    Sparse features of over 100 million cells are fitted under a tuned ridge. In a streamed fit the
    errors come from all rows, and rho from the sample.

    ``summary(errors)`` has a `title`, `facts`, `notes`, and a `table` by label and term. Its errors
    are of one of three kinds:

    - "robust", the default, assumes independent rows. It is the sandwich HC0, which is too narrow
      with only a few rows for each term.
    - "clustered", the default with groups, assumes G independent ones. It is scaled by G / (G - 1)
      and (n - 1) / (n - terms), and read as t with G - 1 degrees of freedom.
    - "classical" assumes that the likelihood is true, and that a weight of 2 is a repeated row. A
      row without `votes` is one vote.

    The first two take weights as survey weights, whose scale does not matter. In them, a flag that
    under 5 rows or groups have (or lack) gets at least its classical error, scaled by the mean
    ratio of the two kinds. With ``J = mean_gradient(X, weights)``, the variance of ``weights @
    predict(X)`` is ``J @ covariance_ @ J.T``, and ``critical_value_`` makes a 95% interval of it.

    Examples
    --------
    >>> model = Logit().fit([[0], [0], [1], [1]], [[3, 1], [1, 1], [1, 1], [1, 3]])
    >>> model.summary().table["estimate"].round(2).tolist()
    [-0.51, 1.02]
    """

    method = Method(
        "logit",
        "",
        "For coefficients with standard errors, and for choices among options with prices.",
        DEPARTURES,
    )
    title = "Multinomial logit"
    takes_votes = takes_offers = True
    summary, mean_gradient = _summary, _mean_gradient

    alpha: float | str = 0.0
    _: KW_ONLY
    reference: str | int | None = None

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return engine_for(self, data, Contrasts.of(data, self.reference), by_trust, self.alpha)


@register
class OrderedLogit(DistributionLearner):
    """The proportional odds model: the share of the labels up to j is sigmoid(c_j - x w).

    The labels are a scale in the order of D's columns, and a positive coefficient moves shares
    to the later ones. Weights and votes count as in `Logit`.

    Parameters
    ----------
    alpha : float or "auto"
        A ridge penalty on w. Only without one are there standard errors.

    Attributes
    ----------
    coef_ : array (d,)
    cut_points_ : array (m - 1,)
    covariance_ : array, of the terms in `summary`
    log_likelihood_, n_iter_

    Notes
    -----
    Labels that are not on offer are filled in, which the errors ignore, and per-label features are
    taken as ordinary ones. The notes on `Logit` apply too.
    """

    method = Method(
        "ordered-logit",
        "",
        "For ratings and other scales: one coefficient for each feature, with standard errors.",
        DEPARTURES,
    )
    title = "Ordered logit (proportional odds)"
    takes_votes = uses_label_order = True
    summary, mean_gradient = _summary, _mean_gradient

    alpha: float | str = 0.0

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return engine_for(self, data, Scale(np.arange(data.n_labels)), by_trust, self.alpha)


@register
class Dirichlet(DistributionLearner):
    """Dirichlet regression: a row's shares are Dirichlet(precision * P), with P as in `Logit`.

    Given `votes`, they are drawn from those shares, and the likelihood is Dirichlet-multinomial.
    Without, a share of zero is read as one below half the smallest that was seen.

    Parameters
    ----------
    reference : label or None
        As in `Logit`.

    Attributes
    ----------
    coef_, intercept_, shared_coef_, covariance_, log_likelihood_, n_iter_
        As in `Logit`. The precision is in the `summary`.

    Notes
    -----
    The bound for a zero is at most 0.1 / m, and the summary gives it. One vote says nothing of the
    precision, so single answers are fitted as a logit. The notes on `Logit` apply too.
    """

    method = Method(
        "dirichlet",
        "",
        "For compositions and overdispersed counts: a full likelihood, with standard errors.",
        "It has a mean and one precision for all rows. " + DEPARTURES,
    )
    title = "Dirichlet regression"
    takes_votes = takes_offers = True
    summary, mean_gradient = _summary, _mean_gradient

    reference: str | int | None = None

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return engine_for(self, data, Contrasts.of(data, self.reference), as_dirichlet)
