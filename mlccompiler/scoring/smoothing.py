"""Scoring the output register over time, on windows arranged so that the class keeps changing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..logs import Recording
from ..program import Program
from ..support.arrays import Codes, Indices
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


def replay(runs: ClassRuns, predictions: Predictions) -> Codes:
    """Simulate the runs as one recording, in which the filters carry each class into the next."""
    program, items, windows = predictions.program, predictions.examples.items, predictions.windows
    order = runs.windows.ravel()
    places = list(
        zip(windows.example[order].tolist(), windows.starts[order].astype(int).tolist(), strict=True)
    )
    samples = {
        sensor: np.concatenate(
            [items[e].recording.samples[sensor][at : at + program.window] for e, at in places]
        )
        for sensor in program.sensors_read
    }
    joined = Example(Recording(samples, program.rate, fingerprint="joined"), label=0)
    values = play(program, cover(0, joined, program.window, phase=0))
    return results_of(program, predictions.trees, values)


def score_runs(runs: ClassRuns, output: Indices) -> OutputScore:
    """Score the class in the output register after each window. It shows during the next window."""
    truth = np.repeat(runs.truth, runs.windows.shape[1])
    false_changes = np.count_nonzero((output[1:] != output[:-1]) & (output[1:] != truth[1:]))
    right = (output == truth).reshape(runs.windows.shape)
    waits = right.argmax(axis=1)[right.any(axis=1)] + 1
    return OutputScore(
        float(np.mean(output[:-1] == truth[1:])),
        false_changes / (len(output) * runs.window_seconds / 60),
        float(waits.mean() if len(waits) else right.shape[1]) * runs.window_seconds,
    )


def worst_latency(program: Program) -> float:
    """Seconds from a change to its output: a window that holds both classes, then end counter + 1 hits."""
    slowest = max((counter for tree in program.trees for counter in tree.end_counters), default=0)
    return (slowest + 2) * program.window / program.rate
