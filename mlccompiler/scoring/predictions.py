"""What a program predicts on labelled examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..devices import get_device
from ..image import decode, encode
from ..program import Program, Tree
from ..simulator.decisions import reach_leaves, smooth_codes
from ..support.arrays import Codes, FeatureMatrix, Indices, Mask
from ..tasks.clips import Clip, Windows, label_windows, whole_clips
from ..tasks.task import Examples
from .playback import play

# An event can fall anywhere in a window, so it is scored at this many phases.
EVENT_PHASES = 16
NO_CLASS = -1


@dataclass(frozen=True)
class Predictions:
    """The answers of the trees that serve one task. `trees` has their indices in the program.

    `values` has a row per window. `results` has a row per tree, with its result code for each window.
    """

    program: Program
    trees: Sequence[int]
    examples: Examples
    windows: Windows
    values: FeatureMatrix
    results: Codes

    @property
    def tree(self) -> Tree:
        """The first of the trees."""
        return self.program.trees[self.trees[0]]

    def classify(self, results: Codes, resets: Mask | None = None, smooth: bool = False) -> Indices:
        """Turn the trees' result codes into the class that most of them give. The earlier tree wins a tie."""
        device, votes = get_device(self.program.device), []
        for tree, codes in zip((self.program.trees[index] for index in self.trees), results, strict=True):
            outputs = smooth_codes(device, tree.end_counters * smooth, codes, resets)
            votes.append(class_numbers(dict(tree.labels), self.examples)[outputs])
        winners = np.argmax([np.equal(votes, vote).sum(axis=0) for vote in votes], axis=0)
        return np.asarray(np.choose(winners, votes))

    @cached_property
    def predicted(self) -> Indices:
        """The class of each window, before the meta-classifier."""
        return self.classify(self.results)

    @cached_property
    def smoothed(self) -> Indices:
        """The class in the output register, with the meta-classifier starting afresh in each clip."""
        return self.classify(self.results, self.windows.resets, smooth=True)


def class_numbers(labels: Mapping[int, str], examples: Examples) -> Indices:
    """Make a table from each result code, and last from UNDECIDED, to its class number."""
    numbers = np.full(257, NO_CLASS)
    for code, label in labels.items():
        numbers[code] = examples.classes.index(label)
    return numbers


def as_loaded(program: Program) -> Program:
    """Decode the program from its register writes, so that a score describes what a sensor would run."""
    return decode(encode(program))


def results_of(program: Program, trees: Sequence[int], values: FeatureMatrix) -> Codes:
    """Run these trees on each row of feature values."""
    rows = values.astype(np.float32)
    return np.array([reach_leaves(program.trees[index].nodes, rows) for index in trees], np.uint8)


def predict(
    program: Program, trees: Sequence[int], examples: Examples, clips: Sequence[Clip] | None = None
) -> Predictions:
    """Simulate the `clips`, by default all of the examples, on a sensor that has long been running."""
    if clips is None:
        clips = whole_clips(examples, program.window, EVENT_PHASES if examples.events else 1)
    values, windows = play(program, clips), label_windows(examples, clips, program.window)
    return Predictions(program, trees, examples, windows, values, results_of(program, trees, values))


def all_examples(folds: Sequence[Predictions]) -> Examples:
    """Join the examples of each fold's predictions."""
    return folds[0].examples.holding(example for fold in folds for example in fold.examples.items)
