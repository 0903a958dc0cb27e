"""Trees for one choice of window, variation and inputs, trained on some of the folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...devices import get_device
from ...image.evidence import CONFIRMED_FEATURE_COUNT
from ...image.sizes import memory_budget, node_bytes, usage
from ...pipeline.options import BuildOptions
from ...program import Program, Sensor
from ...program.limits import SLOTS_PER_SENSOR
from ...support.arrays import Floats, Indices, Mask
from ...support.errors import MlcError
from ...tasks.task import Examples
from ..augmentation import ANY_ANGLE, Variation
from ..candidates import prices_of
from ..clips import training_takes, validation_takes
from ..tree.budget import Budget, Prices
from ..tree.growing import Grown, Problem, grow
from ..tree.pruning import Pruned, descend, prune, prune_within
from .objective import row_costs
from .tables import Part, Sample, Training, for_training, sample

# From the logs as they are, over other units of the sensor, to other people and mountings.
VARIATIONS = {
    "none": Variation(),
    "unit": Variation(unit=True),
    "mild": Variation(unit=True, turn=(0, 10), pace=1.12, strength=1.1, stretch=1.15),
    "strong": Variation(unit=True, turn=(0, 22), pace=1.35, strength=1.2, stretch=1.5),
}
# What a node must save of the error, falling, so that the trees grow along the list.
NODE_PRICES = np.array([0.1, 0.03, 0.01, 5e-3, 2.5e-3, 1.2e-3, 6e-4, 3e-4, 1.5e-4])
_BYTE_PRICE = 3e-5
_MIN_GAIN = 1e-4
_OVERGROWTH = 1.5
# More nodes would leave too little memory for features.
_NODE_SHARE_OF_MEMORY = 0.55
_TEACHER_NODES = 24
# Classes times groups. Further groups are joined with the first.
_MOST_CELLS = 72

Folds = frozenset[int]


@dataclass(frozen=True)
class Choice:
    """`sensors` are those that the trees may read, and `variation` is a key of VARIATIONS."""

    window: int
    variation: str
    sensors: tuple[Sensor, ...]
    filters: bool


@dataclass(frozen=True)
class Trial:
    """A tree for each task, grown in full."""

    trainer: "Trainer"
    choice: Choice
    folds: Folds
    trees: list[Grown]

    def pruned(self, bias: float) -> list[Pruned]:
        """At each of NODE_PRICES. `bias` multiplies the cost of a missed event."""
        weight = self.trainer.options.miss_weight * bias
        costs = [
            row_costs(examples, self.folds, tree.counts[0], self.choice.window, weight)
            for examples, tree in zip(self.trainer.tasks, self.trees, strict=True)
        ]
        return prune_within(self.trees, costs, NODE_PRICES, self.trainer.budget(self.choice))


class Trainer:
    """With `pinned`, every feature of `bank` stays in the program, and only the trees are trained."""

    def __init__(self, bank: Program, tasks: Sequence[Examples], options: BuildOptions, pinned: bool) -> None:
        self.bank, self.tasks, self.options, self.pinned = bank, tasks, options, pinned
        self.prices = Prices.uniform(len(bank.features)) if pinned else prices_of(bank)
        self.tilt = ANY_ANGLE if options.any_orientation else options.tilt

    def training(self, window: int, variation: str, rows: int) -> Training:
        random = np.random.default_rng([self.options.seed, window, rows])
        varied = VARIATIONS[variation].tilted(self.tilt)
        takes = [training_takes(each, window, rows // len(self.tasks), varied, random) for each in self.tasks]
        return for_training(sample(self.bank, window, self.tasks, takes))

    def validation(self, window: int, rows: int) -> Sample:
        random = np.random.default_rng([self.options.seed, window])
        mounting = Variation().tilted(self.tilt)
        takes = [
            validation_takes(each, window, rows // len(self.tasks), mounting, random) for each in self.tasks
        ]
        return sample(self.bank, window, self.tasks, takes)

    def budget(self, choice: Choice) -> Budget:
        device = get_device(self.bank.device)
        # In a node memory of its own, each tree but the last may waste a place.
        padding = (len(self.tasks) - 1) * device.layout.separate_nodes
        nodes = min(self.options.max_nodes or device.max_nodes, device.max_nodes - padding)
        if self.pinned:
            memory = usage(self.bank)[-1]
            free = (memory.limit - memory.used - 10 * len(self.tasks)) // max(node_bytes(device), 1)
            # Pinned features may fill the addresses that ST's files write, and the build then says so.
            fitting = max(free, 8 * len(self.tasks)) if node_bytes(device) else nodes
            return Budget(self.prices, min(nodes, fitting), len(self.bank.features))
        sensors = {Sensor.ACC, *choice.sensors}
        size = memory_budget(device, sensors, len(self.tasks))
        if node_bytes(device):
            nodes = min(nodes, int(size * _NODE_SHARE_OF_MEMORY) // node_bytes(device))
        slots = device.max_slots - SLOTS_PER_SENSOR * len(sensors)
        return Budget(
            self.prices, nodes, CONFIRMED_FEATURE_COUNT, slots, size, node_bytes(device), _BYTE_PRICE
        )

    def allowed(self, choice: Choice, samples: Sequence[Sample]) -> Mask:
        signals = [feature.signal for feature in self.bank.features]
        chosen = [s.sensor in choice.sensors and (choice.filters or s.filter is None) for s in signals]
        allowed = np.all([each.safe for each in samples], axis=0) & np.array(chosen)
        if not allowed.any():
            raise MlcError(
                "every feature comes near the largest number of the sensor's 16-bit format",
                "Check the units of the logs, or use a shorter window or other features.",
            )
        return np.asarray(allowed)

    def _labels(self, training: Training, part: Part, rows: Indices, allowed: Mask) -> Indices:
        """Time around an event takes the lasting class that a small tree sees in it."""
        labels, classes = training.truth.copy(), len(part.examples.classes)
        unknown = rows[labels[rows] == classes]
        known = rows[np.isin(labels[rows], part.examples.lasting)]
        labels[unknown] = part.examples.lasting[0]
        if len(unknown) and len(known):
            weights = np.full(classes, 1 / len(known))
            budget = Budget(Prices.uniform(len(allowed)), _TEACHER_NODES, _TEACHER_NODES)
            (teacher,) = grow(training.binned, [Problem(known, labels, weights)], budget, allowed, _MIN_GAIN)
            nodes = prune(teacher, 1 - np.eye(classes), np.zeros(1)).nodes(0)
            labels[unknown] = descend(nodes, training.values, unknown)
        return labels

    def _problem(
        self, training: Training, part: Part, folds: Folds, allowed: Mask, by_group: bool
    ) -> Problem:
        rows, classes = part.scored_rows(folds), len(part.examples.classes)
        labels = self._labels(training, part, rows, allowed)
        counts = np.bincount(labels[rows], minlength=classes)
        costs = row_costs(part.examples, folds, counts, training.window, self.options.miss_weight)
        weights: Floats = costs.max(axis=1)
        groups = part.groups(rows) % max(_MOST_CELLS // classes, 1) * by_group
        count = int(groups.max(initial=0)) + 1
        labels[rows] = labels[rows] * count + groups
        return Problem(rows, labels, weights / max((weights * counts).sum(), 1e-12), count)

    def trial(
        self, choice: Choice, folds: Folds, training: Training, allowed: Mask, by_group: bool = False
    ) -> Trial:
        """`by_group` favours splits that hold for every group, and takes several times as long."""
        problems = [self._problem(training, part, folds, allowed, by_group) for part in training.parts]
        budget = self.budget(choice)
        # A small tree is best cut from a much larger one.
        overgrowth = _OVERGROWTH if budget.nodes > 16 else 2 * _OVERGROWTH
        return Trial(
            self, choice, folds, grow(training.binned, problems, budget, allowed, _MIN_GAIN, overgrowth)
        )
