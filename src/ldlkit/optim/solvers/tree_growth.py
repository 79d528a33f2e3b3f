"""Growing extremely randomised trees (Geurts, Ernst & Wehenkel 2006) with a vector target.

Boosting grows a thousand small trees, and scikit-learn's would take most of its time.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import by_column
from ldlkit._support.compiled import compiled, inlined
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.solvers.trees import Trees

_MOST_TARGETS = 12
_LEAST_RANGE = 1e-7

Draw: TypeAlias = tuple[Array | None, int]


@dataclass
class Grower:
    """Grows trees on changing targets and weights over the same rows."""

    rows: Matrix
    random: np.random.RandomState
    max_depth: int | None
    min_samples_leaf: int
    max_features: int

    def __post_init__(self) -> None:
        self._columns = by_column(self.rows.tocsc() if sparse.issparse(self.rows) else self.rows)

    def draw(self, n_targets: int) -> Draw:
        """All that is random in one tree, so that threads can grow trees in any order."""
        many = n_targets > _MOST_TARGETS  # a random projection finds much the same splits
        projection = self.random.normal(size=(n_targets, _MOST_TARGETS)) if many else None
        return projection, self.random.randint(2**31)

    def grow(self, targets: Array, weights: Array, draw: Draw | None = None) -> tuple[Trees, Array]:
        """A tree whose `values` are still to be set, and the leaf of every row.

        Rows of weight zero take no part in growing it.
        """
        projection, seed = draw or self.draw(targets.shape[1])
        targets = targets if projection is None else targets @ projection
        masses = np.ones((targets.shape[1] + 1, len(weights)))
        # Rounded, so that noise in the last digits cannot break a tie between splits.
        np.rint(targets.T * (2**12 / (np.abs(targets).max() or 1)), out=masses[1:])
        # A power of two brings the weights near 1 without rounding, so that gains cannot overflow.
        masses *= np.ldexp(weights, -np.frexp(weights.max())[1])
        unseen = weights == 0
        seen = np.flatnonzero(~unseen)
        order = np.concatenate([seen, np.flatnonzero(unseen)]).view(np.uintp)
        depth = int(self.max_depth or len(seen))
        limits = depth, int(self.min_samples_leaf), self.max_features, len(seen)
        links, cuts = np.zeros((3, 2 * len(seen)), int), np.zeros(2 * len(seen))
        leaves = np.empty(len(order), int)
        n_nodes = _grow(*self._columns, masses, order, limits, seed, links, cuts, leaves)
        feature, left, right = links[:, :n_nodes].copy()
        no_values = np.empty((n_nodes // 2 + 1, 0))
        tree = Trees(np.zeros(1, int), feature, cuts[:n_nodes].copy(), left, right, no_values)
        return tree, leaves


@compiled
def _grow(
    cells: Array,
    starts: Array,
    rows: Array | None,
    masses: Array,
    order: Array,
    limits: tuple[int, int, int, int],
    seed: int,
    links: Array,
    cuts: Array,
    leaves: Array,
) -> int:
    """Fill in each node's feature, children and threshold, and each row's leaf; count the nodes.

    `masses` holds the rows' weights, and then their weighted targets. A node owns two stretches of
    `order`: the rows that shape the tree, and the rows that only follow it.
    """
    max_depth, least, max_features, n_seen = limits
    np.random.seed(seed)  # noqa: NPY002 (Numba's own generator, not NumPy's)
    n_rows, n_features = len(order), len(starts) - 1
    features, totals, side = np.arange(n_features), np.empty(len(masses)), np.empty(len(masses))
    found, values = np.empty(n_rows, np.uintp), np.empty(n_rows, np.float32)
    position, spare = np.empty(n_rows, np.intp), np.empty(2 * n_rows, np.uintp)
    goes_left = np.empty(n_rows, np.bool_)
    for i in range(n_rows):
        position[order[i]] = i

    stack, n_nodes, n_leaves = [(0, 0, 0, n_seen, n_seen, n_rows)], 1, 0
    while stack:
        node, depth, start, end, other_start, other_end = stack.pop()
        size, best, most, any_varies = end - start, -1, 0.0, False
        n_candidates = n_features if depth < max_depth and size >= 2 * least else 0
        _add_up(masses, order, start, end if n_candidates else start, totals)
        for tried in range(n_candidates):
            if tried >= max_features and any_varies:
                break
            drawn = tried + int(np.random.random() * (n_features - tried))  # noqa: NPY002
            k, features[drawn] = features[drawn], features[tried]
            features[tried] = k
            count = _gather(cells, starts, rows, k, order, position, start, end, found, values)
            low, high = _range_of(values, count, count < size)
            if high - low <= _LEAST_RANGE:
                continue
            cut, any_varies = low + np.random.random() * (high - low), True  # noqa: NPY002
            first, last = _one_side(found, values, count, size, cut, spare)
            if least <= last - first <= size - least:
                _add_up(masses, spare, first, last, side)
                gain = _gain(side, totals)
                if gain > most * (1 + 1e-9):
                    most, best, cuts[node] = gain, k, cut

        links[0, node] = best
        if best < 0:
            for first, last in (start, end), (other_start, other_end):
                for i in range(first, last):
                    leaves[order[i]] = n_leaves
            links[1, node], n_leaves = n_leaves, n_leaves + 1
            continue
        middle = other_middle = 0
        for first, last in (start, end), (other_start, other_end):
            count = _gather(cells, starts, rows, best, order, position, first, last, found, values)
            for i in range(first, last if count < last - first else first):
                goes_left[order[i]] = cuts[node] >= 0
            for i in range(count):
                goes_left[found[i]] = values[i] <= cuts[node]
            middle = other_middle
            other_middle = _partition(order, position, first, last, goes_left, spare)
        links[1, node], links[2, node], n_nodes = n_nodes, n_nodes + 1, n_nodes + 2
        stack.append((n_nodes - 1, depth + 1, middle, end, other_middle, other_end))
        stack.append((n_nodes - 2, depth + 1, start, middle, other_start, other_middle))
    return n_nodes


@inlined
def _range_of(values: Array, count: int, with_zero: bool) -> tuple[float, float]:
    low = high = np.float32(0) if with_zero else values[0]
    for i in range(count):
        low, high = min(low, values[i]), max(high, values[i])
    return float(low), float(high)


@inlined
def _one_side(
    found: Array, values: Array, count: int, size: int, cut: float, sides: Array
) -> tuple[int, int]:
    """Sort rows by the cut, and give the stretch of `sides` that is cheapest to add up.

    That is the smaller side, or the one that holds none of the zeros which were not listed.
    """
    n_low = 0
    for i in range(count):  # without a branch, which would be a coin toss
        sides[np.uintp(n_low)] = sides[np.uintp(count + i - n_low)] = found[i]
        n_low += values[i] <= cut
    take_low = 2 * n_low < size if count == size else cut < 0
    return (0, n_low) if take_low else (count, 2 * count - n_low)


@inlined
def _add_up(masses: Array, rows: Array, start: int, end: int, sums: Array) -> None:
    for j in range(len(masses)):
        total = 0.0
        for i in range(np.uintp(start), np.uintp(end)):
            total += masses[j, rows[i]]
        sums[j] = total


@inlined
def _gain(side: Array, totals: Array) -> float:
    """In proportion to the fall in squared error, among the splits of one node."""
    gaps = 0.0
    for j in range(1, len(side)):
        gaps += (side[j] * totals[0] - totals[j] * side[0]) ** 2
    return gaps / (side[0] * (totals[0] - side[0]) + 1e-12 * totals[0] ** 2)


@inlined
def _gather(
    cells: Array,
    starts: Array,
    rows: Array | None,
    feature: int,
    order: Array,
    position: Array,
    start: int,
    end: int,
    found: Array,
    values: Array,
) -> int:
    """List the stored cells of one feature among the rows order[start:end], and count them."""
    first, last, count = np.uintp(starts[feature]), np.uintp(starts[feature + 1]), 0
    if rows is None:
        for i in range(np.uintp(end - start)):
            found[i] = row = order[np.uintp(start) + i]
            values[i] = cells[first + row]
        return end - start
    if last - first < 16 * (end - start):
        for cell in range(first, last):
            if start <= position[rows[cell]] < end:
                found[count], values[count], count = rows[cell], cells[cell], count + 1
        return count
    for i in range(start, end):
        at = first + np.uintp(np.searchsorted(rows[first:last], order[i]))
        if at < last and rows[at] == order[i]:
            found[count], values[count], count = order[i], cells[at], count + 1
    return count


@inlined
def _partition(
    order: Array, position: Array, start: int, end: int, goes_left: Array, spare: Array
) -> int:
    """Move the rows that go left to the front of order[start:end]; gives where the rest begin."""
    middle = start
    for i in range(start, end):
        order[np.uintp(middle)] = spare[np.uintp(i - middle)] = row = order[i]
        middle += goes_left[row]
    for i in range(start, end):
        if i >= middle:
            order[i] = spare[i - middle]
        position[order[i]] = i
    return middle
