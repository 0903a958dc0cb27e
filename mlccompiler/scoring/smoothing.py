"""Scoring the meta-classifier, on windows strung into sequences that change class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..devices import Device
from ..logs import Recording
from ..program import Program
from ..simulator.decisions import reach_leaves, smooth_codes
from ..support.arrays import Codes, Indices
from ..tasks.task import Example
from .playback import cover, play
from .predictions import Outcome

# How long a class lasts in a sequence. It sets what a second of delay costs.
SPELL_SECONDS = 60.0
_MOST_SPELLS = 64


@dataclass(frozen=True)
class Spells:
    """A row per spell of one class, in the order played: its class, and the numbers of its windows."""

    truth: Indices
    windows: Indices
    window_seconds: float


@dataclass(frozen=True)
class Smoothed:
    """`accuracy` is the share of time that the output is right, delay included. Delays are in seconds."""

    accuracy: float
    false_changes_per_minute: float
    mean_delay: float


def string_spells(truth: Indices, classes: Sequence[int], window_seconds: float) -> Spells | None:
    """As many spells of each class, from its windows in their order. None without two classes."""
    runs = {label: np.flatnonzero(truth == label) for label in classes if (truth == label).any()}
    if len(runs) < 2:
        return None
    length = max(round(SPELL_SECONDS / window_seconds), 4)
    count = int(np.clip(max(map(len, runs.values())) // length, 4, _MOST_SPELLS))
    random = np.random.default_rng(0)
    order: list[int] = []
    for _ in range(count):
        turn = random.permutation(list(runs)).tolist()
        order += turn[::-1] if order[-1:] == turn[:1] else turn
    rows = [
        runs[label].take(len(runs[label]) * (number // len(runs)) // count + np.arange(length), mode="wrap")
        for number, label in enumerate(order)
    ]
    return Spells(np.array(order), np.array(rows), window_seconds)


def replay(spells: Spells, outcome: Outcome) -> Codes:
    """The tree's results on the joined samples, in which filters carry one class into the next."""
    program, items, windows = outcome.program, outcome.examples.items, outcome.windows
    order = spells.windows.ravel()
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
    return reach_leaves(outcome.tree.nodes, values.astype(np.float32)).astype(np.uint8)


def score_spells(
    spells: Spells, results: Codes, device: Device, end_counters: Sequence[int], classes: Indices
) -> Smoothed:
    """`classes` gives the class of each code. An output shows during the window after its own."""
    shown = classes[smooth_codes(device, end_counters, results)]
    truth = np.repeat(spells.truth, spells.windows.shape[1])
    false_changes = np.count_nonzero((shown[1:] != shown[:-1]) & (shown[1:] != truth[1:]))
    right = (shown == truth).reshape(spells.windows.shape)
    waits = right.argmax(axis=1)[right.any(axis=1)] + 1
    return Smoothed(
        float(np.mean(shown[:-1] == truth[1:])),
        false_changes / (len(shown) * spells.window_seconds / 60),
        float(waits.mean() if len(waits) else right.shape[1]) * spells.window_seconds,
    )


def worst_latency(program: Program) -> float:
    """Seconds from a change to its output: a window that holds both classes, then end counter + 1 hits."""
    slowest = max((counter for tree in program.trees for counter in tree.end_counters), default=0)
    return (slowest + 2) * program.window / program.rate
