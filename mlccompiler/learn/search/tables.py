"""The candidates' values in training and validation windows, for all trees in one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ...program import Program
from ...scoring.playback import UNSCORED, Take, Windows, label_windows, play
from ...support.arrays import FeatureMatrix, Indices, Mask
from ...tasks.task import Examples
from ..candidates import far_from_overflow, largest_values
from ..tree.histograms import Binned, bin_values


@dataclass(frozen=True)
class Part:
    """The rows of one tree's examples."""

    examples: Examples
    windows: Windows
    first_row: int

    def in_folds(self, folds: frozenset[int]) -> Indices:
        """Indices of `windows`."""
        return np.flatnonzero(np.isin(self.examples.folds[self.windows.example], list(folds)))

    def groups(self, rows: Indices) -> Indices:
        """For these rows of the table, their groups, numbered from 0."""
        names = np.unique([each.recording.group or "" for each in self.examples.items], return_inverse=True)[
            1
        ]
        return np.unique(names[self.windows.example[rows - self.first_row]], return_inverse=True)[1]

    def scored_rows(self, folds: frozenset[int]) -> Indices:
        """Rows of the table."""
        own = self.in_folds(folds)
        return np.asarray(own[self.windows.truth[own] != UNSCORED] + self.first_row)


@dataclass(frozen=True)
class Sample:
    """`truth` has the class of each row, and `safe` marks the candidates that stay far from overflow."""

    window: int
    values: FeatureMatrix
    parts: tuple[Part, ...]
    truth: Indices
    safe: Mask


@dataclass(frozen=True)
class Training(Sample):
    binned: Binned


def sample(bank: Program, window: int, tasks: Sequence[Examples], takes: Sequence[Sequence[Take]]) -> Sample:
    """`takes` has a list for each task."""
    bank = replace(bank, window=window)
    windows = [label_windows(examples, own, window) for examples, own in zip(tasks, takes, strict=True)]
    parts = tuple(map(Part, tasks, windows, accumulate(map(len, windows), initial=0)))
    values = play(bank, [take for own in takes for take in own])
    truth = np.concatenate([each.truth for each in windows])
    return Sample(window, values, parts, truth, far_from_overflow(bank, largest_values(values)))


def for_training(plain: Sample) -> Training:
    return Training(**vars(plain), binned=bin_values(plain.values))
