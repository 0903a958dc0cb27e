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
from ..scoring.playback import Take, anchor, label_windows, play
from ..support import float16
from ..support.arrays import FeatureMatrix, Floats, Indices
from ..tasks.task import Examples

T = TypeVar("T")

_ROWS = 6000
_TAKE = 4
_EVENT_PHASES = 8


@dataclass(frozen=True)
class Sample:
    """A row per window: the program's values, with overflow held at the largest half; its class; its fold."""

    classes: tuple[str, ...]
    values: FeatureMatrix
    truth: Indices
    folds: Indices

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.truth, minlength=len(self.classes))

    @property
    def weights(self) -> Floats:
        """For one row of each class, such that the classes weigh the same and all rows add up to 1."""
        return np.asarray(1 / np.maximum(self.counts, 1) / np.count_nonzero(self.counts))


def evenly(items: Sequence[T], most: float) -> list[T]:
    """At most this many, evenly spaced."""
    count = min(len(items), math.ceil(most))
    return [items[(2 * place + 1) * len(items) // (2 * count)] for place in range(count)]


def _takes(examples: Examples, window: int) -> Iterator[Take]:
    labels = np.unique(examples.labels).tolist()
    share = _ROWS / len(labels)
    for label in labels:
        own = [(index, each) for index, each in enumerate(examples.items) if each.label == label]
        own = evenly([(index, each) for index, each in own if len(each.recording) >= window], share)
        counts = [len(each.recording) // window for _, each in own]
        firsts = [0, *accumulate(-(-count // _TAKE) for count in counts)]
        for run in evenly(range(firsts[-1]), share / _TAKE):
            place = bisect_right(firsts, run) - 1
            skipped = (run - firsts[place]) * _TAKE
            yield Take(*own[place], skipped * window, min(_TAKE, counts[place] - skipped))
        if label in examples.events:
            events = [
                Take(index, each, int(anchor(each, window)) - phase * window // _EVENT_PHASES, 1)
                for index, each in own
                for phase in range(_EVENT_PHASES)
            ]
            yield from evenly(events, share)


def sample_windows(program: Program, examples: Examples) -> Sample:
    """From all over each class's logs, as recorded."""
    takes = list(_takes(examples, program.window))
    windows = label_windows(examples, takes, program.window)
    scored = (windows.truth >= 0) & (windows.truth < len(examples.classes))
    values = np.nan_to_num(play(program, takes)[scored], nan=float16.MAX)
    return Sample(examples.classes, values, windows.truth[scored], examples.folds[windows.example[scored]])
