"""Training the reference models on the folds of a build, and scoring them on its windows."""

import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from ...devices import get_device
from ...image.sizes import node_bytes
from ...learn.augmentation import ANY_ANGLE, Variation, render
from ...learn.clips import training_takes
from ...learn.search.trainer import VARIATIONS
from ...logs import Dataset
from ...pipeline.compiling import Build, compile_project
from ...pipeline.options import BuildOptions
from ...pipeline.project import open_project
from ...program import Program, Sensor
from ...scoring.playback import Take, label_windows
from ...scoring.predictions import Outcome
from ...scoring.scores import balanced_accuracy
from ...simulator import run, to_inputs
from ...support.arrays import Indices
from ...support.errors import MlcError
from ...support.files import StrPath
from ...support.kernels import fan_out
from ...support.progress import track
from ...tasks.task import Examples
from .models import Model, fit_models
from .rich_features import Block, rich_features

_TRAINING_ROWS = {"fast": 4_000, "normal": 12_000, "thorough": 40_000}
# The most that one recorded window is drawn for training.
_COPIES = 16
_MOST_SCORED = 20_000  # of one class in one fold
_TAKES_PER_PART = 256
_TIMED_WINDOWS = 256


@dataclass(frozen=True)
class Contender:
    """Balanced accuracy per window on `held_out` folds, and on the logs under test/ where there are any.

    `size` is in bytes. `seconds` is for one window's features and class, on one core of this computer.
    """

    name: str
    held_out: float
    test: float | None
    size: int
    seconds: float


@dataclass(frozen=True)
class Comparison:
    """For tree number `tree`, from 1. The first of `contenders` is the sensor's. `windows` were held out."""

    tree: int
    name: str
    split: str
    folds: int
    windows: int
    contenders: tuple[Contender, ...]


def _samples(takes: Sequence[Take], window: int, sensors: Sequence[Sensor]) -> Block:
    """Indexed by window, sensor, time and axis."""
    tapes = np.empty((len(sensors), sum(take.windows for take in takes) * window, 3), np.float32)
    first = 0
    for take in takes:
        stop = first + take.windows * window
        for sensor, tape in zip(sensors, tapes, strict=True):
            render(take.example, sensor, take.first, take.change, tape[first:stop])
        first = stop
    return tapes.reshape(len(sensors), -1, window, 3).swapaxes(0, 1)


def _features(takes: Sequence[Take], window: int, sensors: Sequence[Sensor]) -> Block:
    parts = [takes[first : first + _TAKES_PER_PART] for first in range(0, len(takes), _TAKES_PER_PART)]
    return np.concatenate([*fan_out(lambda part: rich_features(_samples(part, window, sensors)), parts)])


def _is_class(truth: Indices, examples: Examples) -> Indices:
    return np.flatnonzero((truth >= 0) & (truth < len(examples.classes)))


def _scored(outcome: Outcome) -> tuple[Indices, list[Take]]:
    """The rows that our tree's score counts, thinned where a class has very many, and their samples."""
    windows = outcome.windows
    by_class = (np.flatnonzero(windows.truth == label) for label in range(len(outcome.examples.classes)))
    rows = np.concatenate([own[:: len(own) // _MOST_SCORED + 1] for own in by_class])
    places = zip(windows.example[rows].tolist(), windows.starts[rows].tolist(), strict=True)
    return rows, [Take(index, outcome.examples.items[index], first, 1) for index, first in places]


def _confusions(outcome: Outcome, models: Sequence[Model], sensors: Sequence[Sensor]) -> Indices:
    """Our tree's, and then each model's."""
    (rows, takes), classes = _scored(outcome), len(outcome.examples.classes)
    features = _features(takes, outcome.program.window, sensors)
    answers = [outcome.given[rows], *(model.predict(features) for model in models)]
    cells = (outcome.windows.truth[rows] * classes + given for given in answers)
    return np.array([np.bincount(each, minlength=classes**2).reshape(classes, classes) for each in cells])


def _seconds(
    program: Program, models: Sequence[Model], windows: Block, sensors: Sequence[Sensor]
) -> list[float]:
    """From the same samples to their classes: the best of five runs over one batch."""
    samples = {sensor: windows[:, place].reshape(-1, 3) for place, sensor in enumerate(sensors)}

    def classify(model: Model | None) -> object:
        return model.predict(rich_features(windows)) if model else run(program, to_inputs(program, samples))

    def best(model: Model | None) -> float:
        return min(timeit.repeat(lambda: classify(model), number=1, repeat=5)) / len(windows)

    with threadpool_limits(1):
        return [best(model) for model in (None, *models)]


def _program_bytes(built: Build) -> int:
    """In the sensor, for all trees."""
    device, used = get_device(built.program.device), {use.name: use.used for use in built.metrics.usage}
    return used["memory"] + used["nodes"] * (device.layout.node_size - node_bytes(device))


def _trainer(
    examples: Examples, sensors: Sequence[Sensor], variation: Variation, options: BuildOptions
) -> Callable[[int, int | None], list[Model]]:
    """Fits the models for a window, on all but one fold."""

    @cache
    def table(window: int) -> tuple[Block, Indices, Indices]:
        recorded = sum(len(each.recording) // window for each in examples.items)
        count = min(_TRAINING_ROWS[options.effort], _COPIES * recorded)
        takes = training_takes(examples, window, count, variation, np.random.default_rng(options.seed))
        windows = label_windows(examples, takes, window)
        rows = _is_class(windows.truth, examples)
        return (
            _features(takes, window, sensors)[rows],
            windows.truth[rows],
            examples.folds[windows.example[rows]],
        )

    def fit(window: int, without: int | None) -> list[Model]:
        features, truth, folds = table(window)
        return fit_models(features[folds != without], truth[folds != without], options.seed)

    return fit


def _compare_tree(built: Build, index: int, options: BuildOptions) -> Comparison:
    program, tree, search = built.program, built.metrics.trees[index], built.metrics.search
    outcomes = [outcome for outcome in built.held_out[index] if len(outcome.windows)]
    examples = outcomes[0].examples.holding(each for outcome in outcomes for each in outcome.examples.items)
    tested = built.tested[index] if built.tested else None
    offered = {sensor for step in search for sensor in step.sensors}
    sensors = [
        sensor
        for sensor in Sensor
        if sensor in offered and (not tested or sensor in tested.examples.task.dataset.sensors)
    ]
    variation = VARIATIONS[next(step.variation for step in search if step.chosen)]
    fit = _trainer(
        examples, sensors, variation.tilted(ANY_ANGLE if options.any_orientation else options.tilt), options
    )
    held_out = np.sum(
        [
            _confusions(outcome, fit(outcome.program.window, outcome.examples.items[0].fold), sensors)
            for outcome in track(outcomes, "comparing")
        ],
        axis=0,
    )
    models = fit(program.window, None)
    tests = map(balanced_accuracy, _confusions(tested, models, sensors)) if tested else [None] * len(held_out)
    takes = _scored(outcomes[0])[1]
    batch = [takes[place * len(takes) // _TIMED_WINDOWS] for place in range(_TIMED_WINDOWS)]
    contenders = map(
        Contender,
        ["the sensor's tree", *(model.name for model in models)],
        map(balanced_accuracy, held_out),
        tests,
        [_program_bytes(built), *(model.size for model in models)],
        _seconds(program, models, _samples(batch, program.window, sensors), sensors),
    )
    assert tree.split
    return Comparison(
        index + 1, tree.name, tree.split.by, tree.split.folds, int(held_out[0].sum()), tuple(contenders)
    )


def compare(data: StrPath | Dataset, options: BuildOptions | None = None) -> list[Comparison]:
    """Build from `data`, and train the reference models on the same folds. One for each trained tree."""
    project = open_project(data, options)
    built = compile_project(project)
    if not any(built.held_out):
        raise MlcError(f"{data} has nothing to train", "Give a data folder or a project.")
    return [_compare_tree(built, index, project.options) for index, own in enumerate(built.held_out) if own]
