"""Quick trees on the program's features: what fewer of them, or another window or size, would score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..devices import get_device
from ..learn.tree.budget import Budget, Prices
from ..learn.tree.growing import Problem, grow
from ..learn.tree.histograms import Binned, bin_values
from ..learn.tree.pruning import descend, prune
from ..pipeline.metrics import Tried
from ..program import Program, Sensor
from ..scoring.scores import balanced_accuracy
from ..support.arrays import Floats
from ..tasks.task import Examples
from .sampling import Sample, sample_windows

# What a node must save of the error: for one tree, and for a range of sizes.
_PRICE = np.array([1e-3])
_PRICES = np.array([0.3, 0.1, 0.03, 0.01, 4e-3, 2e-3, 1e-3, 4e-4, 0])
_MOST_NODES = 64
_WINDOW_FACTORS = (0.25, 0.5, 1, 2)
_TOP = 3


@dataclass(frozen=True)
class Curve:
    """Scores against seconds or nodes, rising. The search's own where `searched`, else quick trees'."""

    points: list[tuple[float, float]]
    searched: bool


@dataclass(frozen=True)
class Subset:
    """`searched` is the search's score with and without these inputs, when free to replace them."""

    name: str
    features: int
    accuracy: float | None
    searched: tuple[float, float] | None


@dataclass(frozen=True)
class Experiments:
    subsets: list[Subset]
    windows: Curve
    sizes: Curve


def can_validate(sample: Sample, classes: int) -> bool:
    """Whether this many classes, two or more, each have windows in two folds."""
    spread = [len(np.unique(sample.folds[sample.truth == label])) for label in np.unique(sample.truth)]
    return len(spread) == classes > 1 and min(spread) > 1


def _validate(
    sample: Sample, binned: Binned, columns: Sequence[int], prices: Floats = _PRICE
) -> list[tuple[float, float]]:
    """For each price, the mean size of the folds' trees and their pooled balanced accuracy."""
    classes, width = len(sample.classes), sample.values.shape[1]
    budget = Budget(Prices.uniform(width), max(_MOST_NODES, 2 * classes), width)
    costs = sample.weights[:, None] * (1 - np.eye(classes))
    confusions, sizes = np.zeros((len(prices), classes, classes), np.int64), []
    for fold in np.unique(sample.folds):
        held, rows = np.flatnonzero(sample.folds == fold), np.flatnonzero(sample.folds != fold)
        problem = Problem(rows, sample.truth, sample.weights)
        (tree,) = grow(binned, [problem], budget, np.isin(np.arange(width), columns), float(prices.min()))
        pruned = prune(tree, costs, prices)
        trees = [pruned.nodes(price) for price in range(len(prices))]
        sizes.append([len(nodes) for nodes in trees])
        for confusion, nodes in zip(confusions, trees, strict=True):
            np.add.at(confusion, (sample.truth[held], descend(nodes, sample.values, held)), 1)
    return list(zip(np.mean(sizes, axis=0).tolist(), map(balanced_accuracy, confusions), strict=True))


def _searched_without(search: Sequence[Tried], gyro: bool) -> tuple[float, float] | None:
    """Two steps that differ only in the gyroscope, or else only in the filters."""
    scores = {(step.window, step.variation, step.sensors, step.filters): step.accuracy for step in search}
    for step in reversed(search):
        sensors = tuple(sensor for sensor in step.sensors if not gyro or sensor != Sensor.GYRO)
        without = (step.window, step.variation, sensors, step.filters and gyro)
        if (sensors, without[-1]) != (step.sensors, step.filters) and without in scores:
            return step.accuracy, scores[without]
    return None


def _subsets(
    program: Program, sample: Sample, binned: Binned, ranked: Sequence[int], search: Sequence[Tried]
) -> list[Subset]:
    signals = [feature.signal for feature in program.features]
    unfiltered = [value for value in ranked if signals[value].filter is None]
    without_gyro = [value for value in ranked if signals[value].sensor != Sensor.GYRO]
    smaller = [
        ("the top three", ranked[:_TOP], None),
        ("without filters", unfiltered, _searched_without(search, gyro=False)),
        ("without the gyroscope", without_gyro, _searched_without(search, gyro=True)),
    ]
    return [
        Subset(name, len(columns), _validate(sample, binned, columns)[0][1] if columns else None, searched)
        for name, columns, searched in [
            ("all that the tree tests", ranked, None),
            *(each for each in smaller if len(each[1]) < len(ranked)),
        ]
    ]


def _searched_windows(search: Sequence[Tried], rate: float) -> list[tuple[float, float]]:
    """The most steps that differ in nothing but the window."""
    lines: dict[object, list[tuple[float, float]]] = {}
    for step in search:
        line = lines.setdefault((step.variation, step.sensors, step.filters), [])
        line.append((step.window / rate, step.accuracy))
    longest = max(lines.values(), key=len) if lines else []
    return sorted(longest)


def _other_windows(
    program: Program, examples: Examples, ranked: Sequence[int], classes: int
) -> list[tuple[float, float]]:
    longest = get_device(program.device).max_window
    points = []
    for window in sorted({min(max(round(program.window * by), 1), longest) for by in _WINDOW_FACTORS}):
        sample = sample_windows(replace(program, window=window), examples)
        if can_validate(sample, classes):
            points.append((window / program.rate, _validate(sample, bin_values(sample.values), ranked)[0][1]))
    return points


def experiment(
    program: Program, examples: Examples, sample: Sample, ranked: Sequence[int], search: Sequence[Tried]
) -> Experiments | None:
    """`ranked` has the values that the tree tests, the most important first. None with too few logs."""
    classes = int(np.count_nonzero(sample.counts))
    if not can_validate(sample, classes):
        return None
    binned = bin_values(sample.values)
    windows = Curve(_searched_windows(search, program.rate), True)
    if len(windows.points) < 2:
        windows = Curve(_other_windows(program, examples, ranked, classes), False)
    if chosen := next((step for step in search if step.chosen), None):
        points = [(max(size.nodes, 1), size.accuracy) for size in chosen.sizes]
    else:
        points = _validate(sample, binned, ranked, _PRICES)
    return Experiments(
        _subsets(program, sample, binned, ranked, search),
        windows,
        Curve(sorted(dict(points).items()), chosen is not None),
    )
