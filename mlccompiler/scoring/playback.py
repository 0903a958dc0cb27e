"""Playing clips to a simulated sensor that has long been running."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from ..program import Program
from ..simulator import to_inputs
from ..simulator.features import compute_features
from ..simulator.settling import lead_in
from ..simulator.signals import compute_signals
from ..support.arrays import FeatureMatrix
from ..support.kernels import fan_out
from ..tasks.clips import Clip

_CELLS_PER_CHUNK = 2**21


def _chunks(lengths: Sequence[int], size: int) -> Iterator[range]:
    first = filled = 0
    for stop, length in enumerate(lengths, start=1):
        filled += length
        if filled >= size or stop == len(lengths):
            yield range(first, stop)
            first, filled = stop, 0


def play(program: Program, clips: Sequence[Clip]) -> FeatureMatrix:
    """Compute the program's features in each window of the clips, after a lead-in that settles filters."""
    window, lead = program.window, lead_in(program)
    signals = list(dict.fromkeys(feature.signal for feature in program.features))
    sensors = program.sensors_read
    lengths = [lead + clip.windows * window for clip in clips]
    rows = [0, *accumulate(clip.windows for clip in clips)]
    values = np.empty((rows[-1], len(program.features)), np.float16)

    def fill(chunk: range) -> None:
        bounds = [0, *accumulate(lengths[number] for number in chunk)]
        samples = {sensor: np.empty((bounds[-1], 3), np.float32) for sensor in sensors}
        starts: list[int] = []
        for number, first, stop in zip(chunk, bounds, bounds[1:], strict=False):
            for sensor, tape in samples.items():
                clips[number].render(sensor, lead, tape[first:stop])
            starts += range(first + lead, stop, window)
        table = compute_signals(signals, program.filters, to_inputs(program, samples), bounds[:-1])
        values[rows[chunk.start] : rows[chunk.stop]] = compute_features(
            program.features, table, window, np.array(starts)
        )

    for _ in fan_out(fill, _chunks(lengths, _CELLS_PER_CHUNK // (len(signals) + 3 * len(sensors)))):
        pass
    return values
