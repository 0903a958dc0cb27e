"""Which samples made a window's values: flatten a few at a time, and simulate again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..logs import Recording
from ..program import Program
from ..scoring.playback import play
from ..support.arrays import Float16s, Floats
from ..tasks.clips import Clip
from ..tasks.task import Example

_WIDTHS = (1, 3, 9, 27, 81)


def _running_median(samples: Float16s, reach: int) -> Float16s:
    """Flatten what is narrower than `reach`, without the steps that a fixed level would bring."""
    padded = np.pad(samples, ((reach, reach), (0, 0)), mode="reflect")
    return np.asarray(np.median(sliding_window_view(padded, 2 * reach + 1, axis=0), axis=-1))


def influences(program: Program, excerpt: Recording, shown: int, values: Sequence[int]) -> Floats:
    """Measure how far each of the last `shown` samples of the excerpt moves each of `values`."""
    stop = len(excerpt)
    versions, spans = [excerpt], []
    for width in (width for width in _WIDTHS if width <= max(program.window // 3, 1)):
        flat = {s: _running_median(excerpt.samples[s], 2 * width) for s in program.sensors_read}
        for last in range(stop + width - 1, stop - shown, -max(width // 3, 1)):
            span = slice(max(last - width, stop - shown), last)
            samples = {sensor: excerpt.samples[sensor].copy() for sensor in flat}
            for sensor, changed in samples.items():
                changed[span] = flat[sensor][span]
            versions.append(replace(excerpt, samples=samples))
            spans.append((span, width))
    tested = replace(program, features=tuple(program.features[value] for value in values), trees=())
    clips = [Clip(0, Example(version, 0), stop - program.window, 1) for version in versions]
    table = np.nan_to_num(play(tested, clips)).astype(np.float64)
    moved = np.zeros((len(values), stop))
    for (span, width), change in zip(spans, np.abs(table[1:] - table[0]), strict=True):
        # Three spans of each greater width overlap on a sample.
        moved[:, span] += change[:, None] / width / min(width, 3)
    return moved[:, stop - shown :]
