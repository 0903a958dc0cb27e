"""What one tree of a program answers on labelled examples."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..devices import get_device
from ..learn.augmentation import Variation
from ..program import Program, Tree
from ..simulator.decisions import reach_leaves, smooth_codes
from ..support.arrays import Codes, FeatureMatrix, Indices
from ..tasks.task import Examples
from .playback import Windows, label_windows, play, whole_takes

# An event can fall anywhere in a window, so it is scored at this many phases.
EVENT_PHASES = 16
NO_CLASS = -1


@dataclass(frozen=True)
class Outcome:
    """A row of `values` and an entry of `results` for each of `windows`. `index` numbers the tree."""

    program: Program
    index: int
    examples: Examples
    windows: Windows
    values: FeatureMatrix
    results: Codes

    @property
    def tree(self) -> Tree:
        return self.program.trees[self.index]

    def classes_of(self, codes: Codes | Indices) -> Indices:
        return class_numbers(dict(self.tree.labels), self.examples)[codes]

    @property
    def given(self) -> Indices:
        """The class of the tree's result."""
        return self.classes_of(self.results)

    @property
    def shown(self) -> Indices:
        """The class in the output register, with the meta-classifier starting afresh in each take."""
        device = get_device(self.program.device)
        return self.classes_of(
            smooth_codes(device, self.tree.end_counters, self.results, self.windows.resets)
        )


def class_numbers(labels: Mapping[int, str], examples: Examples) -> Indices:
    """For each result code, and last for UNDECIDED."""
    numbers = np.full(257, NO_CLASS)
    for code, label in labels.items():
        numbers[code] = examples.classes.index(label)
    return numbers


def observe(
    program: Program,
    index: int,
    examples: Examples,
    variation: Variation | None = None,
    phases: int | None = None,
    seed: int = 0,
) -> Outcome:
    """Simulate the examples as a sensor that has long been running sees them."""
    phases = phases or (EVENT_PHASES if examples.events else 1)
    takes = whole_takes(examples, program.window, phases, variation, seed)
    values = play(program, takes)
    results = reach_leaves(program.trees[index].nodes, values.astype(np.float32)).astype(np.uint8)
    return Outcome(program, index, examples, label_windows(examples, takes, program.window), values, results)
