"""Finding recordings that share samples, however they were trimmed, cut, rounded or named."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Indices
from .recording import Recording

_EXCERPT_ROWS = 16
# An excerpt in which fewer of its 48 values change could be alike in two logs by chance.
_FEWEST_CHANGES = 24
# Logs overlap if they have this share of the shorter one in common.
_LEAST_SHARE = 0.05
_MOST_EXCERPTS = 2**20
# Values are hashed in steps of these many mg or mdps. The coarse ones find copies with fewer digits.
_GRIDS = (1, 5, 30)
_COARSEST_STEP = 11.0
# A copy in m/s² may have taken g as 9.81.
_UNIT_ERROR = 5e-4
_AXIS_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)

_Values = NDArray[np.float32]


def _moving_sum(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    sums = values.cumsum(dtype=np.uint64)
    return np.asarray(sums[_EXCERPT_ROWS:] - sums[:-_EXCERPT_ROWS])


def _excerpts(samples: _Values, grid: int, stride: int) -> tuple[NDArray[np.uint64], Indices]:
    """Hash runs of rows, and give their first rows. One in `stride` is kept by value, as in any copy."""
    rows = np.rint(samples / grid).astype(np.int64).view(np.uint64)
    words = rows @ _AXIS_FACTORS
    pairs = (words[1:] ^ (words[1:] >> np.uint64(29))) * (words[:-1] | np.uint64(1))
    hashes = _moving_sum(pairs ^ (pairs >> np.uint64(32)))
    changes = _moving_sum((rows[1:] != rows[:-1]).view(np.uint8) @ np.ones(3, np.uint8))
    starts = np.flatnonzero((changes >= _FEWEST_CHANGES) & (hashes % stride == 0))
    kept, firsts, counts = np.unique(hashes[starts], return_index=True, return_counts=True)
    # What repeats within one log is a pattern, and no sign of a copy.
    return kept[counts == 1], starts[firsts[counts == 1]] + 1


def _step(samples: _Values) -> float:
    """Estimate the value of a log's last digit."""
    return float(np.diff(np.unique(samples[:512])).min(initial=_COARSEST_STEP))


def _common_rows(one: _Values, other: _Values, step: float) -> int:
    """Count the rows that start a whole excerpt in which the two differ only by rounding to `step`."""
    alike = (abs(one - other) <= 0.55 * max(step, 1) + _UNIT_ERROR * abs(one)).all(axis=1)
    return int(np.count_nonzero(_moving_sum(np.array(alike, np.uint64)) == _EXCERPT_ROWS))


def _overlapping(logs: Sequence[_Values], steps: Sequence[float], grid: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of logs that have an excerpt alike on the `grid`, and overlap at that offset."""
    stride = 1 + sum(map(len, logs)) // _MOST_EXCERPTS
    hashes, starts = zip(*(_excerpts(each, grid, stride) for each in logs), strict=True)
    owners, rows = np.repeat(np.arange(len(logs)), [*map(len, hashes)]), np.concatenate(starts)
    _, firsts, places = np.unique(np.concatenate(hashes), return_index=True, return_inverse=True)
    originals = firsts[places]
    copies = np.flatnonzero(owners[originals] != owners)
    copies = copies[np.lexsort((owners[originals[copies]], owners[copies]))]
    pairs = owners[copies] * len(logs) + owners[originals[copies]]
    for shared in np.split(copies, np.flatnonzero(np.diff(pairs)) + 1) if len(copies) else ():
        later, first = int(owners[shared[0]]), int(owners[originals[shared[0]]])
        offsets, votes = np.unique(rows[shared] - rows[originals[shared]], return_counts=True)
        offset = offsets[votes.argmax()]
        one, other = logs[later][max(offset, 0) :], logs[first][max(-offset, 0) :]
        share = _LEAST_SHARE * min(len(logs[later]), len(logs[first]))
        if _common_rows(one[: len(other)], other[: len(one)], max(steps[later], steps[first])) >= share:
            yield later, first


def find_overlaps(recordings: Iterable[Recording]) -> dict[str, set[str]]:
    """Map each fingerprint to a set of marks. Recordings that share samples have a mark in common."""
    distinct = {each.fingerprint: each.samples[min(each.samples)] for each in recordings}
    names, logs, marks = list(distinct), list(distinct.values()), {name: {name} for name in distinct}
    steps = [_step(each) for each in logs]
    for grid in _GRIDS[: None if max(steps) > 1.01 * min(steps) and max(steps) > 0.05 else 1]:
        for later, first in _overlapping(logs, steps, grid):
            marks[names[later]].add(names[first])
    return marks
