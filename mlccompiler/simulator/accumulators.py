"""Kernels that walk through windows, sample by sample.

Sums cannot be reordered, so the vector runs across lanes: a lane is one signal in one window. All the
state of a block of lanes sits in one array, which proves to the compiler that nothing overlaps.
"""

import numpy as np
from numpy import float32

from ..support.arrays import Float16s, Indices
from ..support.kernels import inlined, kernel
from .arithmetic import INFINITY, add, mul, product_is_negative, reciprocal, sub

LANES = 64
_ROWS = 8
_SAMPLE, _PREVIOUS, _A, _B, _C, _D, _RISING, _FALLING = range(0, _ROWS * LANES, LANES)
_ZERO, _ONE = float32(0), float32(1)


@inlined
def _aim(places: Indices, first: int, starts: Indices, columns: Indices, width: int) -> int:
    """Point each lane at the first sample of its window. Return how many lanes have work."""
    used = min(LANES, starts.size * columns.size - first)
    window, column = divmod(first, columns.size)
    for lane in range(used):
        places[lane] = starts[window] * width + columns[column]
        column += 1
        if column == columns.size:
            window, column = window + 1, 0
    return used


@inlined
def _load(state: Float16s, flat: Float16s, places: Indices, offset: int) -> None:
    for lane in range(LANES):
        state[_SAMPLE + lane] = flat[np.uint64(places[lane] + offset)]


@inlined
def _earlier(flat: Float16s, place: int, at_reset: float32) -> float32:
    return flat[place] if place >= 0 else at_reset


@kernel
def statistics(table: Float16s, columns: Indices, starts: Indices, length: int, out: Float16s) -> None:
    """Fill a row of `out` per lane: mean, variance, energy, peak-to-peak, minimum, maximum."""
    flat, width = table.reshape(-1), table.shape[1]
    state, places = np.empty(_ROWS * LANES, float32), np.zeros(LANES, np.int64)
    per_sample = reciprocal(length)
    for first in range(0, out.shape[0], LANES):
        used = _aim(places, first, starts, columns, width)
        for lane in range(LANES):
            state[_A + lane] = state[_B + lane] = _ZERO
            state[_C + lane], state[_D + lane] = INFINITY, -INFINITY
        for t in range(length):
            _load(state, flat, places, t * width)
            for lane in range(LANES):
                x, low, high = state[_SAMPLE + lane], state[_C + lane], state[_D + lane]
                state[_A + lane] = add(state[_A + lane], x)
                state[_B + lane] = add(state[_B + lane], mul(x, x))
                state[_C + lane] = x if x < low else low
                state[_D + lane] = x if x > high else high
        for lane in range(used):
            energy, low, high = state[_B + lane], state[_C + lane], state[_D + lane]
            mean = mul(state[_A + lane], per_sample)
            variance = sub(mul(energy, per_sample), mul(mean, mean))
            row = first + lane
            out[row, 0], out[row, 1], out[row, 2] = mean, _ZERO if variance < 0 else variance, energy
            out[row, 3], out[row, 4], out[row, 5] = sub(high, low), low, high


@inlined
def _store_counts(state: Float16s, first: int, used: int, out: Float16s) -> None:
    for lane in range(used):
        rising, falling = state[_RISING + lane], state[_FALLING + lane]
        out[first + lane, 0], out[first + lane, 1], out[first + lane, 2] = rising + falling, rising, falling
        state[_RISING + lane] = state[_FALLING + lane] = _ZERO


@kernel
def crossings(
    table: Float16s,
    columns: Indices,
    starts: Indices,
    length: int,
    offsets: Float16s,
    means: Float16s,
    out: Float16s,
) -> None:
    """Fill a row of `out` per lane: all, positive and negative crossings of its mean plus its offset."""
    flat, width = table.reshape(-1), table.shape[1]
    state, places = np.zeros(_ROWS * LANES, float32), np.zeros(LANES, np.int64)
    for first in range(0, out.shape[0], LANES):
        used = _aim(places, first, starts, columns, width)
        for lane in range(used):
            previous = state[_PREVIOUS + lane] = _earlier(flat, places[lane] - width, _ZERO)
            state[_A + lane] = add(means[first + lane], offsets[(first + lane) % columns.size])
            state[_B + lane] = sub(previous, state[_A + lane])
        for t in range(length):
            _load(state, flat, places, t * width)
            for lane in range(LANES):
                x = state[_SAMPLE + lane]
                over = sub(x, state[_A + lane])
                crossed = _ONE if product_is_negative(over, state[_B + lane]) else _ZERO
                rising = crossed if x > state[_PREVIOUS + lane] else _ZERO
                state[_RISING + lane] += rising
                state[_FALLING + lane] += crossed - rising
                state[_PREVIOUS + lane], state[_B + lane] = x, over
        _store_counts(state, first, used, out)


@kernel
def peaks(
    table: Float16s, columns: Indices, starts: Indices, length: int, thresholds: Float16s, out: Float16s
) -> None:
    """Fill a row of `out` per lane: all, positive and negative peaks."""
    flat, width = table.reshape(-1), table.shape[1]
    state, places = np.zeros(_ROWS * LANES, float32), np.zeros(LANES, np.int64)
    absent = float32(np.nan)  # fails every comparison, so the first two samples count nothing
    for first in range(0, out.shape[0], LANES):
        used = _aim(places, first, starts, columns, width)
        for lane in range(used):
            previous = state[_PREVIOUS + lane] = _earlier(flat, places[lane] - width, absent)
            state[_A + lane] = thresholds[(first + lane) % columns.size]
            state[_B + lane] = sub(_earlier(flat, places[lane] - 2 * width, absent), previous)
        for t in range(length):
            _load(state, flat, places, t * width)
            for lane in range(LANES):
                x, threshold, last_drop = state[_SAMPLE + lane], state[_A + lane], state[_B + lane]
                drop = sub(state[_PREVIOUS + lane], x)
                state[_RISING + lane] += _ONE if (last_drop < -threshold) & (drop >= threshold) else _ZERO
                state[_FALLING + lane] += _ONE if (last_drop >= threshold) & (drop < -threshold) else _ZERO
                state[_PREVIOUS + lane], state[_B + lane] = x, drop
        _store_counts(state, first, used, out)
