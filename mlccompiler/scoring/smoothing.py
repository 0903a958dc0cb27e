"""Scoring the output register over time, on windows arranged so that the class keeps changing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..logs import Recording
from ..program import Sensor
from ..support.arrays import Codes, Float16s, Floats, Indices
from ..tasks.clips import cover
from ..tasks.task import Example
from .playback import play
from .predictions import Predictions, results_of

# How long each run of a class lasts. It sets what a second of delay costs.
RUN_SECONDS = 60.0
_MOST_RUNS = 64


@dataclass(frozen=True)
class ClassRuns:
    """A row per run of one class, in the order played: its class, and the indices of its windows."""

    truth: Indices
    windows: Indices
    window_seconds: float


@dataclass(frozen=True)
class OutputScore:
    """How the output follows changes of class.

    `accuracy` is the share of time that it is right, delay included. `mean_delay` is in seconds.
    """

    accuracy: float
    false_changes_per_minute: float
    mean_delay: float


def arrange_runs(truth: Indices, classes: Sequence[int], window_seconds: float) -> ClassRuns | None:
    """Arrange windows into runs of one class each, in shuffled order. None without two classes."""
    by_class = {label: np.flatnonzero(truth == label) for label in classes if (truth == label).any()}
    if len(by_class) < 2:
        return None
    length = max(round(RUN_SECONDS / window_seconds), 4)
    count = int(np.clip(max(map(len, by_class.values())) // length, 4, _MOST_RUNS))
    random = np.random.default_rng(0)
    order: list[int] = []
    for _ in range(count):
        turn = random.permutation(list(by_class)).tolist()
        order += turn[::-1] if order[-1:] == turn[:1] else turn
    firsts = (len(by_class[label]) * (n // len(by_class)) // count for n, label in enumerate(order))
    rows = [
        by_class[label].take(first + np.arange(length), mode="wrap")
        for label, first in zip(order, firsts, strict=True)
    ]
    return ClassRuns(np.array(order), np.array(rows), window_seconds)


def replay(predictions: Predictions) -> Iterator[tuple[ClassRuns, float, Codes]]:
    """Simulate runs of the classes as one recording, in which the filters carry each class into the next.

    Yields the runs, the phase of the window at which the class changes, and the trees' results.
    """
    program, items, windows = predictions.program, predictions.examples.items, predictions.windows
    runs = arrange_runs(windows.truth, predictions.examples.lasting, program.window / program.rate)
    if runs is None:
        return
    order, window = runs.windows.ravel(), program.window
    places = list(zip(windows.example[order], windows.starts[order].astype(int), strict=True))

    def joined(sensor: Sensor, late: int) -> Float16s:
        """Join the windows. Each run goes on, mirrored, for `late` samples into the next."""
        tape = np.concatenate([items[e].recording.samples[sensor][at : at + window] for e, at in places])
        by_run = tape.reshape(len(runs.truth), -1, 3)
        by_run[1:, :late] = by_run[:-1, -2 : -2 - late : -1]
        return tape

    for late in sorted({window // 4, 3 * window // 4}):
        samples = {sensor: joined(sensor, late) for sensor in program.sensors_read}
        example = Example(Recording(samples, program.rate, fingerprint="joined"), label=0)
        values = play(program, cover(0, example, window, phase=0))
        yield runs, late / window, results_of(program, predictions.trees, values)


def delays(runs: ClassRuns, output: Indices, phase: float = 0) -> Floats:
    """Measure the seconds from each change of class to its output, where that comes at all."""
    right = (output.reshape(runs.windows.shape) == runs.truth[:, None])[1:]
    waits = right.argmax(axis=1)[right.any(axis=1)] + 1 - phase
    return np.asarray((waits if len(waits) else np.array([right.shape[1]])) * runs.window_seconds)


def score_runs(runs: ClassRuns, output: Indices, phase: float = 0) -> OutputScore:
    """Score the class in the output register after each window, which shows during the next.

    Each run starts the share `phase` of the way into its first window.
    """
    truth = np.repeat(runs.truth, runs.windows.shape[1])
    false_changes = np.count_nonzero((output[1:] != output[:-1]) & (output[1:] != truth[1:]))
    return OutputScore(
        float((1 - phase) * np.mean(output[:-1] == truth[1:]) + phase * np.mean(output[:-1] == truth[:-1])),
        false_changes / (len(output) * runs.window_seconds / 60),
        float(delays(runs, output, phase).mean()),
    )


def typical_delay(predictions: Predictions) -> float | None:
    """Measure the median seconds from a change of class to its output. None without two lasting classes."""
    measured = [
        delays(runs, predictions.classify(results, smooth=True), phase)
        for runs, phase, results in replay(predictions)
    ]
    return float(np.median(np.concatenate(measured))) if measured else None
