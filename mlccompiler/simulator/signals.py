"""Computing the signals that features read: axes, norms and filter outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..program import XYZ, Axis, Filter, Signal
from ..support.arrays import Float16s, Indices
from ..support.kernels import in_parts, kernel
from .arithmetic import add, mul, sqrt, sub
from .inputs import Inputs

# Feedback makes a filter serial in time, so the vector runs across filters.
_LANES = 64
_B1, _B2, _B3, _A2, _A3, _GAIN, _S1, _S2, _SAMPLE = range(0, 9 * _LANES, _LANES)
_PART = 2**16


@dataclass(frozen=True)
class Signals:
    """A `table` of shape (samples, signals), and the column of each signal."""

    table: Float16s
    columns: dict[Signal, int]


@kernel
def _norms(xyz: Float16s, squared: bool, out: Float16s) -> None:
    # The two norms add their terms in opposite orders.
    if squared:
        for t in range(out.size):
            x, y, z = xyz[3 * t], xyz[3 * t + 1], xyz[3 * t + 2]
            out[t] = add(add(mul(x, x), mul(y, y)), mul(z, z))
    else:
        for t in range(out.size):
            x, y, z = xyz[3 * t], xyz[3 * t + 1], xyz[3 * t + 2]
            out[t] = sqrt(add(add(mul(z, z), mul(y, y)), mul(x, x)))


@kernel
def _filter(table: Float16s, sources: Indices, first_column: int, resets: Indices, lanes: Float16s) -> None:
    """Run filters in transposed direct form II. Coefficients and state share an array, so none overlap."""
    # Whole vectors. A constant count would be unrolled, and then not vectorised.
    width, next_reset = min((sources.size + 7) // 8 * 8, _LANES), 0
    for t in range(table.shape[0]):
        if next_reset < resets.size and t == resets[next_reset]:
            lanes[_S1:_SAMPLE] = 0
            next_reset += 1
        for lane in range(sources.size):
            lanes[_SAMPLE + lane] = table[t, np.uint64(sources[lane])]
        for lane in range(width):
            x = lanes[_SAMPLE + lane]
            y = add(mul(lanes[_B1 + lane], x), lanes[_S1 + lane])
            forward = add(mul(lanes[_B2 + lane], x), lanes[_S2 + lane])
            lanes[_S1 + lane] = sub(forward, mul(lanes[_A2 + lane], y))
            lanes[_S2 + lane] = sub(mul(lanes[_B3 + lane], x), mul(lanes[_A3 + lane], y))
            lanes[_SAMPLE + lane] = mul(y, lanes[_GAIN + lane])
        for lane in range(sources.size):
            table[t, np.uint64(first_column + lane)] = lanes[_SAMPLE + lane]


def _raw_signal(xyz: Float16s, axis: Axis) -> Float16s:
    if axis in XYZ:
        return xyz[:, XYZ.index(axis)]
    norms = np.empty(len(xyz), np.float32)
    _norms(np.ascontiguousarray(xyz).ravel(), axis == Axis.V2, norms)
    return norms


def compute_signals(
    wanted: Iterable[Signal], filters: Sequence[Filter], inputs: Inputs, resets: Sequence[int] = ()
) -> Signals:
    """Compute signals over the whole of `inputs`. Filters start from zero, and again at `resets`."""
    wanted = list(dict.fromkeys(wanted))
    raw = list(dict.fromkeys(replace(signal, filter=None) for signal in wanted))
    filtered = [(signal, filters[signal.filter]) for signal in wanted if signal.filter is not None]
    columns = {signal: column for column, signal in enumerate(raw + [signal for signal, _ in filtered])}
    table = np.empty((min(map(len, inputs.values()), default=0), len(columns)), np.float32)

    def fill_raw(first: int, stop: int) -> None:
        for column, signal in enumerate(raw):
            table[first:stop, column] = _raw_signal(inputs[signal.sensor][first:stop], signal.axis)

    def fill_filtered(first: int, stop: int) -> None:
        batch = filtered[first:stop]
        lanes = np.zeros((_SAMPLE // _LANES + 1, _LANES), np.float32)
        lanes[:6, : len(batch)] = np.transpose([list(f.transfer.values()) for _, f in batch])
        sources = np.array([columns[replace(signal, filter=None)] for signal, _ in batch])
        _filter(table, sources, len(raw) + first, np.array(resets, np.int64), lanes.ravel())

    in_parts(fill_raw, len(table), _PART)
    # On one thread: two would fight over the cache lines of each row.
    for first in range(0, len(filtered), _LANES):
        fill_filtered(first, first + _LANES)
    return Signals(table, columns)
