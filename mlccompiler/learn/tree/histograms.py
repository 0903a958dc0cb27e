"""The best split of every candidate at a node, from histograms of binned values.

Candidates lie in blocks of `LANES`, so that a block's histogram stays in the first-level cache and the
scan over its bins vectorises across candidates.
"""

from dataclasses import dataclass

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from ...support import float16
from ...support.arrays import Codes, FeatureMatrix, Floats, Indices
from ...support.kernels import in_parts, inlined, kernel

LANES = 64
BINS = 64
_EDGE_SAMPLE = 4096
_ROWS_PER_PART = 480
# A split that tells one person from another within a class will not hold for the next person.
_GROUP_PENALTY = 0.25
# In a decision list, one side of each split is a leaf for good, so its gain is scaled by that side's purity.
_PURITY_POWER = 8
_LEFT, _RIGHT, _TOP_LEFT, _TOP_RIGHT, _GAIN, _OWN, _BEST, _PLACE, _PASSED = range(0, 9 * LANES, LANES)

# Indexed by block, cell, bin and lane. A cell is one class of one group.
Histogram = NDArray[np.int32]


@dataclass(frozen=True)
class Binned:
    """Feature values with their bins.

    `codes` is indexed by block, row and lane. Bin b of a candidate ends at `edges[b, candidate]`.
    """

    values: FeatureMatrix
    codes: Codes
    edges: FeatureMatrix


def _choose_edges(values: FeatureMatrix) -> FeatureMatrix:
    """Put bin edges near the quantiles, each in the widest gap around it, since classes part at gaps."""
    step = -(-len(values) // _EDGE_SAMPLE)
    ordered = np.sort(np.ascontiguousarray(values[::step].T, float32))
    ordered = np.nan_to_num(ordered, nan=float16.MAX, posinf=float16.MAX, neginf=-float16.MAX)
    per_bin = -(-ordered.shape[1] // (BINS - 1))
    ordered = np.pad(ordered, ((0, 0), (0, per_bin * (BINS - 1) + 1 - ordered.shape[1])), mode="edge")
    gaps = np.diff(ordered)
    below = gaps.reshape(len(gaps), BINS - 1, per_bin).argmax(axis=2) + np.arange(BINS - 1) * per_bin
    # A candidate with few distinct values gets a bin for each.
    for candidate in np.flatnonzero(np.count_nonzero(gaps, axis=1) < BINS):
        steps = np.flatnonzero(gaps[candidate])
        below[candidate] = np.pad(steps, (0, BINS - 1 - len(steps)), constant_values=gaps.shape[1] - 1)
    lower, upper = (np.take_along_axis(ordered, below + side, axis=1) for side in (0, 1))
    return between(lower, upper).T


def between(lower: NDArray[np.floating], upper: NDArray[np.floating]) -> FeatureMatrix:
    """Find the float16 in the middle of each gap: at or above `lower`, and below `upper` if they differ."""
    middle = ((np.asarray(lower, np.float64) + upper) / 2).astype(np.float16)
    return np.where(middle < upper, middle, lower).astype(np.float16) + np.float16(0)


@inlined
def _rank(pattern: np.int16) -> np.int16:
    """Map the bits of a float16 to an integer that sorts as the number does."""
    return np.int16(-(pattern & 0x7FFF) if pattern < 0 else pattern)


@kernel
def _encode(patterns: NDArray[np.int16], edges: NDArray[np.int16], first: int, codes: Codes) -> None:
    ranks = np.zeros((codes.shape[0] * LANES, patterns.shape[0]), np.int16)
    for row in range(patterns.shape[0]):
        for column in range(patterns.shape[1]):
            ranks[column, row] = _rank(patterns[row, column])
    passed = np.empty(patterns.shape[0], np.int16)
    for column in range(ranks.shape[0]):
        passed[:] = 0
        for edge in range(BINS - 1 if column < patterns.shape[1] else 0):
            limit = _rank(edges[edge, column])
            for row in range(passed.size):
                passed[row] += ranks[column, row] > limit
        for row in range(passed.size):
            codes[column // LANES, np.uint64(first + row), column % LANES] = passed[row]


def bin_values(values: FeatureMatrix) -> Binned:
    values = np.ascontiguousarray(values)
    edges = np.ascontiguousarray(_choose_edges(values))
    codes = np.empty((-(-values.shape[1] // LANES), len(values), LANES), np.uint8)

    def encode(first: int, stop: int) -> None:
        _encode(values[first:stop].view(np.int16), edges.view(np.int16), first, codes)

    in_parts(encode, len(values), _ROWS_PER_PART)
    return Binned(values, codes, edges)


@kernel
def _count(codes: Codes, blocks: Indices, rows: Indices, cells: Indices, out: Histogram) -> None:
    for place in range(blocks.size):
        source, counts = codes[blocks[place]].reshape(-1), out[place].reshape(-1)
        for row in rows:
            first, base = np.uint64(row * LANES), np.uint64(cells[row] * BINS * LANES)
            for lane in range(LANES):
                at = np.uint64(lane)
                counts[base + np.uint64(source[first + at]) * np.uint64(LANES) + at] += int32(1)


def count(binned: Binned, blocks: Indices, rows: Indices, cells: Indices, size: int) -> Histogram:
    histogram = np.zeros((len(blocks), size, BINS, LANES), int32)
    _count(binned.codes, blocks, rows, cells, histogram)
    return histogram


@inlined
def _x_log_x(x: float32) -> float32:
    """Compute x ln x in plain arithmetic, which vectorises and gives the same bits on every processor."""
    bits = float32(x).view(int32)
    exponent = int32(int32(bits - 0x3F3504F3) >> 23)  # the mantissa then lies within 1/√2 and √2
    mantissa = int32(bits - (exponent << 23)).view(float32)
    s = (mantissa - float32(1)) / (mantissa + float32(1))
    s2 = s * s
    series = s * (float32(2) + s2 * (float32(2 / 3) + s2 * (float32(2 / 5) + s2 * float32(2 / 7))))
    return x * (series + float32(exponent) * float32(0.6931471805599453))


@inlined
def _parted(part: float32, whole: float32) -> float32:
    """Compute minus the entropy of taking `part` from `whole`, times the weight of `whole`."""
    return _x_log_x(part) + _x_log_x(max(whole - part, float32(0))) - _x_log_x(whole)


@kernel
def _scan(
    histogram: Histogram,
    totals: NDArray[float32],
    shares: NDArray[float32],
    as_list: bool,
    gains: NDArray[float32],
    bins: Indices,
) -> None:
    """Find each candidate's best gain, and the bin after which that split lies.

    The gain is what the side tells of the class, less a share of what it tells of the group within a class.
    """
    classes, groups = totals.shape
    penalty = float32(_GROUP_PENALTY if groups > 1 else 0)
    state = np.empty(_PASSED + totals.size * LANES, float32)
    for block in range(histogram.shape[0]):
        state[:] = 0
        state[_BEST:_PLACE] = -np.inf
        for edge in range(BINS - 1):
            state[:_OWN] = 0
            for label in range(classes):
                state[_OWN:_BEST] = 0
                in_class, share = float32(0), shares[label]
                for cell in range(label * groups, (label + 1) * groups):
                    in_cell = totals[label, cell - label * groups]
                    if in_cell == 0:
                        continue
                    in_class += in_cell
                    counts, passed = histogram[block, cell, edge], state[_PASSED + cell * LANES :]
                    for lane in range(LANES):
                        passed[lane] += float32(counts[lane])
                    for lane in range(LANES):
                        state[_OWN + lane] += passed[lane]
                    for lane in range(LANES if penalty else 0):
                        state[_GAIN + lane] -= penalty * _parted(passed[lane] * share, in_cell * share)
                if in_class:
                    for lane in range(LANES):
                        below = state[_OWN + lane]
                        state[_LEFT + lane] += below * share
                        state[_RIGHT + lane] += (in_class - below) * share
                        state[_GAIN + lane] += (float32(1) + penalty) * _parted(
                            below * share, in_class * share
                        )
                    for lane in range(LANES if as_list else 0):
                        below = state[_OWN + lane]
                        state[_TOP_LEFT + lane] = max(state[_TOP_LEFT + lane], below * share)
                        state[_TOP_RIGHT + lane] = max(state[_TOP_RIGHT + lane], (in_class - below) * share)
            for lane in range(LANES):
                below, above = state[_LEFT + lane], state[_RIGHT + lane]
                gain = state[_GAIN + lane] - _parted(below, below + above)
                if as_list:
                    purity = max(state[_TOP_LEFT + lane] / below, state[_TOP_RIGHT + lane] / above)
                    gain *= purity**_PURITY_POWER
                better = (gain > state[_BEST + lane]) & (below > 0) & (above > 0)
                state[_BEST + lane] = gain if better else state[_BEST + lane]
                state[_PLACE + lane] = float32(edge) if better else state[_PLACE + lane]
        for lane in range(LANES):
            gains[block * LANES + lane] = state[_BEST + lane]
            bins[block * LANES + lane] = int(state[_PLACE + lane])


def entropy(weights: Floats) -> Floats:
    """Compute the entropy over the last axis, in nats, times the total weight."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(-(weights * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1))


def best_splits(
    histogram: Histogram, totals: Indices, weights: Floats, as_list: bool
) -> tuple[Floats, Indices]:
    """Find the gain and bin of each lane's best split. `totals` is by class and group, `weights` by class."""
    gains = np.empty(len(histogram) * LANES, float32)
    bins = np.empty(len(gains), np.int64)
    weight = (totals.sum(axis=1) * weights).sum()
    _scan(histogram, totals.astype(float32), (weights / weight).astype(float32), as_list, gains, bins)
    return weight * gains.astype(np.float64), bins
