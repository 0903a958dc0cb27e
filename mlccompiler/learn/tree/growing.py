"""Growing trees, best split first, within one shared budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...support.arrays import Floats, Indices, Mask
from .budget import Budget
from .histograms import BINS, LANES, Binned, Histogram, best_splits, between, count, entropy

LEAF = -1
# Gains closer than this, relative to a node's weight, are equal within the scan's rounding.
_TIE = 2e-6
_TIE_ROWS = 1024
_TIES_COMPARED = 128
_SMALL_NODE = 0.01


@dataclass(frozen=True)
class Problem:
    """What one tree learns from. `weights` has that of a row of each class.

    `cells` has, for every row of the table, its class times `groups` plus its group.
    """

    rows: Indices
    cells: Indices
    weights: Floats
    groups: int = 1


@dataclass
class Grown:
    """One tree. A parent comes before its children, and a node's `gt` child follows its `le` child."""

    tested: list[int] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    le: list[int] = field(default_factory=list)
    counts: list[Indices] = field(default_factory=list)

    def add_leaf(self, counts: Indices) -> int:
        self.tested.append(LEAF)
        self.thresholds.append(0.0)
        self.le.append(LEAF)
        self.counts.append(counts)
        return len(self.counts) - 1


@dataclass(frozen=True)
class _Bud:
    """A leaf that may yet be split, with the best gain and bin of each lane."""

    tree: Grown
    problem: Problem
    node: int
    rows: Indices
    histogram: Histogram | None
    gains: Floats
    bins: Indices


class _Grower:
    def __init__(self, binned: Binned, allowed: Mask, budget: Budget, min_gain: float) -> None:
        self.binned, self.min_gain = binned, min_gain
        self.blocks = np.unique(np.flatnonzero(allowed) // LANES)
        # The candidate in each lane of those blocks.
        lanes = (self.blocks[:, None] * LANES + np.arange(LANES)).ravel()
        self.candidates = lanes[lanes < len(allowed)]
        self.allowed = allowed[self.candidates]
        self.merit = budget.prices.merit[self.candidates]
        self.charges = np.zeros(len(self.candidates))
        # Each bud, and its best gain after the charges.
        self.buds: list[_Bud] = []
        self.offers: list[float] = []

    def histogram(self, problem: Problem, rows: Indices) -> Histogram:
        return count(self.binned, self.blocks, rows, problem.cells, len(problem.weights) * problem.groups)

    def offer(self, bud: _Bud) -> float:
        best = float((bud.gains - self.charges).max())
        # Every tree needs a node, so roots come first, whatever they gain.
        return np.inf if bud.node == 0 and best > -np.inf else best

    def sprout(
        self, tree: Grown, problem: Problem, rows: Indices, histogram: Histogram | None = None
    ) -> None:
        cells = len(problem.weights) * problem.groups
        totals = np.bincount(problem.cells[rows], minlength=cells).reshape(-1, problem.groups)
        node = tree.add_leaf(totals.sum(axis=1))
        if entropy(tree.counts[node] * problem.weights) <= self.min_gain:
            return
        histogram = self.histogram(problem, rows) if histogram is None else histogram
        gains, bins = best_splits(histogram, totals, problem.weights)
        gains = np.where(self.allowed, gains[: len(self.allowed)] * self.merit, -np.inf)
        # Subtracting from it saves counting the larger child, unless that has fewer rows than it has bins.
        kept = histogram if len(rows) > cells * BINS else None
        self.buds.append(_Bud(tree, problem, node, rows, kept, gains, bins))
        self.offers.append(self.offer(self.buds[-1]))

    def widest(self, bud: _Bud, lanes: Indices) -> int:
        """Of equally good splits, the one whose gap is widest against the spread on its two sides."""
        rows = bud.rows[:: -(-len(bud.rows) // _TIE_ROWS)]
        columns = self.candidates[lanes]
        values = self.binned.values[np.ix_(rows, columns)].astype(np.float32)
        le = values <= self.binned.edges[bud.bins[lanes], columns]
        lows, highs = (np.ma.array(values, mask=side) for side in (~le, le))
        gaps = highs.min(axis=0) - lows.max(axis=0)
        margins = gaps / (np.ma.ptp(lows, axis=0) + np.ma.ptp(highs, axis=0) + gaps)
        return int(lanes[margins.filled(0).argmax()])

    def threshold(self, bud: _Bud, lane: int, values: Floats) -> float:
        """The middle of the best gap between the node's values, in the filled bins beside the chosen edge."""
        weights, labels = bud.problem.weights, bud.problem.cells[bud.rows] // bud.problem.groups
        edges = np.r_[-np.inf, self.binned.edges[:, self.candidates[lane]], np.inf]
        le = values <= edges[bud.bins[lane] + 1]
        low, high = edges[np.searchsorted(edges, [values[le].max(), values[~le].min()]) - [1, 0]]
        near = np.flatnonzero((values > low) & (values <= high))
        near = near[np.argsort(values[near], kind="stable")]
        gaps = np.flatnonzero(np.diff(values[near]))
        passed = np.eye(len(weights))[labels[near]].cumsum(axis=0)[gaps]
        passed += np.bincount(labels[values <= low], minlength=len(weights))
        left = entropy(passed * weights) + entropy((bud.tree.counts[bud.node] - passed) * weights)
        best = gaps[left.astype(np.float32).argmin()]
        return float(between(values[near[best]], values[near[best + 1]]))

    def split(self, index: int, lane: int) -> int:
        bud, candidate = self.buds.pop(index), int(self.candidates[lane])
        del self.offers[index]
        values = self.binned.values[bud.rows, candidate].astype(np.float64)
        tree, threshold = bud.tree, self.threshold(bud, lane, values)
        tree.tested[bud.node], tree.thresholds[bud.node] = candidate, threshold
        tree.le[bud.node] = len(tree.le)
        sides = [bud.rows[values <= threshold], bud.rows[values > threshold]]
        known: list[Histogram | None] = [None, None]
        if bud.histogram is not None:
            smaller = int(len(sides[1]) < len(sides[0]))
            known[smaller] = counted = self.histogram(bud.problem, sides[smaller])
            known[1 - smaller] = np.subtract(bud.histogram, counted, out=bud.histogram)
        for rows, histogram in zip(sides, known, strict=True):
            self.sprout(tree, bud.problem, rows, histogram)
        return candidate

    def step(self, affordable: Mask, charges: Floats) -> int | None:
        """Make the split that gains most after its charge, and give the candidate that it tests."""
        charges = np.where(affordable, charges, np.inf)[self.candidates]
        if not np.array_equal(charges, self.charges):
            self.charges = charges
            self.offers = [self.offer(bud) for bud in self.buds]
        if max(self.offers, default=-np.inf) <= self.min_gain:
            return None
        index = self.offers.index(max(self.offers))
        bud = self.buds[index]
        net, weight = bud.gains - charges, (bud.tree.counts[bud.node] * bud.problem.weights).sum()
        ties = np.flatnonzero(net >= net.max() - _TIE * weight)
        if len(ties) > 1 and weight > _SMALL_NODE:
            return self.split(index, self.widest(bud, ties[:_TIES_COMPARED]))
        return self.split(index, int(ties[0]))


def grow(
    binned: Binned,
    problems: Sequence[Problem],
    budget: Budget,
    allowed: Mask,
    min_gain: float = 1e-9,
    overgrowth: float = 1.0,
) -> list[Grown]:
    """A tree for each problem. With `overgrowth`, that many nodes count as one, for pruning to settle."""
    grower = _Grower(binned, allowed, budget, min_gain)
    trees = [Grown() for _ in problems]
    for tree, problem in zip(trees, problems, strict=True):
        grower.sprout(tree, problem, problem.rows)
    tested: list[int] = []
    while (candidate := grower.step(*budget.offer(tested, int(len(tested) / overgrowth)))) is not None:
        tested.append(candidate)
    return trees
