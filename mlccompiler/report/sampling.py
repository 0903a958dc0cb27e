"""A bounded sample of labelled windows, so that the report's cost does not grow with the data."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

import numpy as np

from ..program import Program
from ..scoring.playback import play
from ..support import float16
from ..support.arrays import FeatureMatrix, Floats, Indices
from ..tasks.clips import Clip, anchor, label_windows
from ..tasks.task import Examples

T = TypeVar("T")

_ROWS = 6000
_CLIP = 4
_EVENT_PHASES = 8


@dataclass(frozen=True)
class WindowSample:
    """A row per window: its true class, and the program's values with overflow held at float16's limit."""

    classes: tuple[str, ...]
    values: FeatureMatrix
    truth: Indices

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.truth, minlength=len(self.classes))

    @property
    def weights(self) -> Floats:
        """The weight of one row of each class, so that classes weigh the same and all rows add up to 1."""
        return np.asarray(1 / np.maximum(self.counts, 1) / np.count_nonzero(self.counts))


def evenly(items: Sequence[T], most: float) -> list[T]:
    """Pick at most this many items, evenly spaced."""
    count = min(len(items), math.ceil(most))
    return [items[(2 * place + 1) * len(items) // (2 * count)] for place in range(count)]


def _clips(examples: Examples, window: int) -> Iterator[Clip]:
    labels = np.unique(examples.labels).tolist()
    share = _ROWS / len(labels)
    for label in labels:
        own = [(index, each) for index, each in enumerate(examples.items) if each.label == label]
        own = evenly(
            [(index, each) for index, each in own if each.event or len(each.recording) >= window], share
        )
        counts = [len(each.recording) // window for _, each in own]
        firsts = [0, *accumulate(-(-count // _CLIP) for count in counts)]
        for run in evenly(range(firsts[-1]), share / _CLIP):
            place = bisect_right(firsts, run) - 1
            skipped = (run - firsts[place]) * _CLIP
            yield Clip(*own[place], skipped * window, min(_CLIP, counts[place] - skipped))
        if label in examples.events:
            events = [
                Clip(index, each, int(anchor(each, window)) - phase * window // _EVENT_PHASES, 1)
                for index, each in own
                for phase in range(_EVENT_PHASES)
            ]
            yield from evenly(events, share)


def sample_windows(program: Program, examples: Examples) -> WindowSample:
    """Sample windows, as recorded, from all over each class's logs."""
    clips = list(_clips(examples, program.window))
    windows = label_windows(examples, clips, program.window)
    scored = (windows.truth >= 0) & (windows.truth < len(examples.classes))
    values = np.nan_to_num(play(program, clips)[scored], nan=float16.MAX)
    return WindowSample(examples.classes, values, windows.truth[scored])
