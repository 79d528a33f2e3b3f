"""The penalty that splits coefficients into label-specific and common ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ldlkit._support.compiled import compiled, inlined
from ldlkit._support.types import Array


class Split(NamedTuple):
    """Coefficients Q (d x m), their specific part W, and the penalty on W and M = Q - W."""

    total: Array
    specific: Array
    penalty: float


@dataclass(frozen=True)
class SplitPenalty:
    """The least specific * ||W||_1 + common * ||M||_{2,1} with W + M = Q, for Q 1 = 0."""

    specific: float
    common: float
    up_to_shift: bool = False
    """Whether W + M may differ from Q by a number in each row, which a softmax does not see."""

    def scaled(self, factor: float) -> "SplitPenalty":
        return replace(self, specific=self.specific * factor, common=self.common * factor)

    def at(self, total: Array, specific: Array) -> float:
        common = np.linalg.norm(self.common_part(total, specific), axis=1).sum()
        return self.specific * np.abs(specific).sum() + self.common * common

    def common_part(self, total: Array, specific: Array) -> Array:
        """M, given Q and W."""
        rest = total - specific
        if not self.up_to_shift:
            return rest
        is_more_than_rounding = np.ptp(rest, axis=1) > 1e-12 * np.ptp(total, axis=1)
        return (rest - rest.mean(axis=1, keepdims=True)) * is_more_than_rounding[:, None]

    def prox(self, points: Array, step: float) -> Split:
        """Minimise step * penalty(Q) + ||Q - points||^2 / 2 over rows that sum to zero."""
        total, specific = np.empty(points.shape), np.empty(points.shape)
        limits = self.specific * step, self.common * step, self.up_to_shift
        value = _prox_rows(np.ascontiguousarray(points), *limits, total, specific)
        return Split(total, specific, value / step)

    def factor_that_selects_nothing(self, cross: Array) -> float:
        """Scaled by this or more, the penalty makes Q = 0 optimal; `cross` is X'D."""
        by_entry = np.abs(cross).max() / self.specific
        return float(max(by_entry, np.linalg.norm(cross, axis=1).max() / self.common))


@compiled
def _prox_rows(
    points: Array, box: float, ball: float, up_to_shift: bool, total: Array, specific: Array
) -> float:
    value = 0.0
    for k in range(len(points)):
        value += prox_row(points[k], box, ball, up_to_shift, total[k], specific[k])
    return value


@inlined
def prox_row(point: Array, box: float, ball: float, up_to_shift: bool, q: Array, w: Array) -> float:
    """Fill in one row of Q and of W, and give its penalty.

    q is x minus its projection on a box cut by a ball, x being the point less a shift. That
    projection is clip(shrink * x). Newton's method finds the shift at which q sums to zero.
    If `up_to_shift`, it is the projection that must sum to zero, and q is centred afterwards.
    """
    m = len(point)
    shift, low, high = 0.0, point[0], point[0]
    for j in range(m):
        shift += point[j]
        low, high = min(low, point[j]), max(high, point[j])
    shift /= m
    squares = 0.0
    for j in range(m):
        squares += (point[j] - shift) ** 2
    length = np.sqrt(squares)
    shrink = ball / length if length > ball else 1.0
    if shrink * max(high - shift, shift - low) <= box:  # the usual case: the ball alone acts
        for j in range(m):
            q[j], w[j] = (1 - shrink) * (point[j] - shift), 0.0
        return ball * (length - ball) if length > ball else 0.0

    negligible = 1e-13 * (high - low)
    for _ in range(60):
        # Entries join the clipped set as shrink grows, so this ends within m rounds.
        shrink, n_clipped = 0.0, -1
        while True:
            count, free_squares, free_sum = 0, 0.0, 0.0
            for j in range(m):
                x = point[j] - shift
                if abs(shrink * x) > box:
                    count += 1
                else:
                    free_squares += x * x
                    free_sum += x
            if count <= n_clipped:
                break
            n_clipped = count
            room = max(ball * ball - (count * box * box if count else 0.0), 0.0)
            shrink = np.sqrt(room / free_squares) if room < free_squares else 1.0

        excess = 0.0
        for j in range(m):
            x = point[j] - shift
            projected = min(max(shrink * x, -box), box)
            q[j] = x - projected
            excess += projected if up_to_shift else q[j]
        if abs(excess) <= negligible:
            break
        low, high = (shift, high) if excess > 0 else (low, shift)
        bend = free_sum * free_sum / free_squares if shrink < 1 else 0.0
        slope = shrink * (m - n_clipped - bend)
        newton = shift + excess / (slope if up_to_shift else m - slope)
        shift = newton if low < newton < high else (low + high) / 2

    largest, absolute_sum, common_squares = 0.0, 0.0, 0.0
    for j in range(m):
        x = point[j] - shift
        w[j] = x - np.sign(x) * box / shrink if abs(shrink * x) > box else 0.0
        w[j] = q[j] if shrink == 1 else w[j]
        largest = max(largest, abs(q[j]))
        absolute_sum += abs(w[j])
        common_squares += (q[j] - w[j]) ** 2
    if largest <= 100 * negligible:
        for j in range(m):
            q[j] = w[j] = 0.0
        return 0.0
    if up_to_shift:
        mean = q.sum() / m
        for j in range(m):
            q[j] -= mean
    return (box * absolute_sum if absolute_sum else 0.0) + (
        ball * np.sqrt(common_squares) if common_squares else 0.0
    )
