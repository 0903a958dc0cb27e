"""Tables of the candidates' values in training and validation windows, shared by all tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from ...program import Program
from ...scoring.playback import play
from ...support.arrays import FeatureMatrix, Indices, Mask
from ...tasks.clips import UNSCORED, Clip, Windows, label_windows
from ...tasks.task import Examples
from ..candidates import far_from_overflow, largest_values
from ..tree.histograms import Binned, bin_values


@dataclass(frozen=True)
class Part:
    """The rows of a table that belong to one task."""

    examples: Examples
    windows: Windows
    first_row: int

    def in_folds(self, folds: frozenset[int]) -> Indices:
        """Find the indices of `windows` that lie in these folds."""
        return np.flatnonzero(np.isin(self.examples.folds[self.windows.example], list(folds)))

    def groups(self, rows: Indices) -> Indices:
        """Number the groups of these table rows, from 0."""
        names = np.array([each.recording.group or "" for each in self.examples.items])
        return np.unique(names[self.windows.example[rows - self.first_row]], return_inverse=True)[1]

    def scored_rows(self, folds: frozenset[int]) -> Indices:
        """Find the table rows that lie in these folds and have a class."""
        own = self.in_folds(folds)
        return np.asarray(own[self.windows.truth[own] != UNSCORED] + self.first_row)


@dataclass(frozen=True)
class Table:
    """A row per window. `truth` has its class, and `safe` marks the candidates far from overflow."""

    window: int
    values: FeatureMatrix
    parts: tuple[Part, ...]
    truth: Indices
    safe: Mask

    @cached_property
    def binned(self) -> Binned:
        return bin_values(self.values)


def tabulate(bank: Program, window: int, tasks: Sequence[Examples], clips: Sequence[Sequence[Clip]]) -> Table:
    """Compute the candidates' values in the clips, which come in a list for each task."""
    bank = replace(bank, window=window)
    windows = [label_windows(examples, own, window) for examples, own in zip(tasks, clips, strict=True)]
    parts = tuple(map(Part, tasks, windows, accumulate(map(len, windows), initial=0)))
    values = play(bank, [clip for own in clips for clip in own])
    truth = np.concatenate([each.truth for each in windows])
    return Table(window, values, parts, truth, far_from_overflow(bank, largest_values(values)))
