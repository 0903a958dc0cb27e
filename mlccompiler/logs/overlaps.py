"""Finding recordings that share samples, however they were trimmed, cut or named."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .recording import Recording

_EXCERPT_ROWS = 16
# An excerpt in which fewer of its 48 values change could be alike in two logs by chance.
_FEWEST_CHANGES = 24
# Logs overlap if they have this share of the shorter one in common.
_LEAST_SHARE = 0.05
_MOST_EXCERPTS = 2**20
_AXIS_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _moving_sum(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    sums = values.cumsum(dtype=np.uint64)
    return np.asarray(sums[_EXCERPT_ROWS:] - sums[:-_EXCERPT_ROWS])


def _excerpts(recording: Recording, stride: int) -> NDArray[np.uint64]:
    """Hash each run of rows, and keep one in `stride`. The choice is by value, so copies keep the same."""
    samples = recording.samples[min(recording.samples)]
    # Whole mg or mdps, so that a copy in another unit is found too.
    rows = np.rint(samples).astype(np.int64).view(np.uint64)
    words = rows @ _AXIS_FACTORS
    pairs = (words[1:] ^ (words[1:] >> np.uint64(29))) * (words[:-1] | np.uint64(1))
    hashes = _moving_sum(pairs ^ (pairs >> np.uint64(32)))
    changes = _moving_sum((rows[1:] != rows[:-1]).view(np.uint8) @ np.ones(3, np.uint8))
    kept, counts = np.unique(
        hashes[(changes >= _FEWEST_CHANGES) & (hashes % stride == 0)], return_counts=True
    )
    return np.asarray(kept[counts == 1])  # what repeats within one log is a pattern, and no sign of a copy


def find_overlaps(recordings: Iterable[Recording]) -> dict[str, set[str]]:
    """Map each fingerprint to a set of marks. Recordings that share samples have a mark in common."""
    distinct = {each.fingerprint: each for each in recordings}
    names, marks = list(distinct), {fingerprint: {fingerprint} for fingerprint in distinct}
    stride = 1 + sum(map(len, distinct.values())) // _MOST_EXCERPTS
    excerpts = [_excerpts(each, stride) for each in distinct.values()]
    owners = np.repeat(np.arange(len(names)), [len(each) for each in excerpts])
    _, firsts, places = np.unique(np.concatenate(excerpts), return_index=True, return_inverse=True)
    shared = owners[firsts][places] != owners
    pairs = np.unique(owners[shared] * len(names) + owners[firsts][places][shared], return_counts=True)
    for pair, count in zip(*pairs, strict=True):
        later, first = divmod(pair, len(names))
        if count >= _LEAST_SHARE * min(len(excerpts[later]), len(excerpts[first])):
            marks[names[later]].add(names[first])
    return marks
