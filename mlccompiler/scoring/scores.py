"""The figures for one tree, pooled over the outcomes of one or more programs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from ..devices import get_device
from ..support.arrays import Indices
from .detection import Detection, detect
from .predictions import Outcome, class_numbers
from .smoothing import Smoothed, replay, score_spells, string_spells

_WORST_LOGS = 10


@dataclass(frozen=True)
class EventScore:
    """Over all phases of the window, after the meta-classifier. None where the logs cannot tell.

    `found` is a share of the class's logs and `quiet` of the others. `mean_delay` is in seconds from
    the event's peak.
    """

    found: float | None
    quiet: float | None
    false_alarms_per_hour: float | None
    mean_delay: float | None


@dataclass(frozen=True)
class LogScore:
    name: str
    label: str
    windows: int
    errors: int
    mostly_taken_for: str


@dataclass(frozen=True)
class Score:
    """One tree's results per window. `confusion[true][given]` follows `classes`.

    `groups` holds the balanced accuracy of each group. `unsmoothed` and `smoothed` are without and with the
    meta-classifier, on sequences that change class. `overflowed` counts windows that left the 16-bit format.
    """

    balanced_accuracy: float
    classes: tuple[str, ...]
    confusion: tuple[tuple[int, ...], ...]
    recall: dict[str, float | None]
    precision: dict[str, float | None]
    groups: dict[str, float]
    worst_logs: tuple[LogScore, ...]
    unsmoothed: Smoothed | None
    smoothed: Smoothed | None
    events: dict[str, EventScore]
    overflowed: int


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def balanced_accuracy(confusion: Indices) -> float:
    """The mean recall of the classes that occur."""
    totals = confusion.sum(axis=1)
    return float(np.mean(confusion.diagonal()[totals > 0] / totals[totals > 0]))


def _confusions(outcome: Outcome) -> Indices:
    """A matrix per example. Windows beside an event, and background of no one class, count in none."""
    classes, windows = len(outcome.examples.classes), outcome.windows
    scored = (windows.truth >= 0) & (windows.truth < classes)
    cells = (windows.example * classes + windows.truth) * classes + outcome.given
    counts = np.bincount(cells[scored], minlength=len(outcome.examples.items) * classes**2)
    return counts.reshape(-1, classes, classes)


def accuracy_of(outcomes: Sequence[Outcome]) -> float:
    return balanced_accuracy(np.sum([_confusions(outcome).sum(axis=0) for outcome in outcomes], axis=0))


def _log_score(name: str, label: str, confusion: Indices, classes: Sequence[str]) -> LogScore:
    wrong = confusion.sum(axis=0) - confusion.diagonal()
    return LogScore(name, label, int(confusion.sum()), int(wrong.sum()), classes[wrong.argmax()])


def _smoothed(outcomes: Sequence[Outcome]) -> list[Smoothed | None]:
    """Without the meta-classifier and with it."""
    scores, weights = [], []
    for outcome in outcomes:
        program, examples, tree = outcome.program, outcome.examples, outcome.tree
        seconds, device = program.window / program.rate, get_device(program.device)
        if spells := string_spells(outcome.windows.truth, examples.lasting, seconds):
            results, classes = replay(spells, outcome), class_numbers(dict(tree.labels), examples)
            both = (score_spells(spells, results, device, ends, classes) for ends in ((), tree.end_counters))
            scores.append([astuple(each) for each in both])
            weights.append(len(outcome.windows) * seconds)
    if not scores:
        return [None, None]
    return [Smoothed(*each) for each in np.average(scores, axis=0, weights=weights).tolist()]


def _event_score(outcomes: Sequence[Outcome], label: int) -> EventScore:
    tallies = (detect(o.examples, o.windows, o.shown, label, o.program.rate) for o in outcomes)
    total = Detection(*np.sum([astuple(tally) for tally in tallies], axis=0))
    return EventScore(
        _share(total.found, total.events),
        _share(total.quiet, total.others),
        _share(total.false_alarms, total.background_seconds / 3600),
        _share(total.delay_seconds, total.found),
    )


def score(outcomes: Sequence[Outcome]) -> Score:
    classes = outcomes[0].examples.classes
    by_group: dict[str, Indices] = defaultdict(lambda: np.zeros((len(classes),) * 2, np.int64))
    by_log: dict[tuple[str, str], Indices] = defaultdict(by_group.default_factory)  # type: ignore[attr-defined]
    for outcome in outcomes:
        for example, counts in zip(outcome.examples.items, _confusions(outcome), strict=True):
            by_group[example.recording.group or ""] += counts
            by_log[example.recording.name, classes[example.label]] += counts
    confusion = np.sum(list(by_group.values()), axis=0)
    logs = [_log_score(*key, counts, classes) for key, counts in sorted(by_log.items())]
    unsmoothed, smoothed = _smoothed(outcomes)
    return Score(
        balanced_accuracy(confusion),
        classes,
        tuple(map(tuple, confusion.tolist())),
        dict(zip(classes, map(_share, confusion.diagonal(), confusion.sum(axis=1)), strict=True)),
        dict(zip(classes, map(_share, confusion.diagonal(), confusion.sum(axis=0)), strict=True)),
        {
            name: balanced_accuracy(counts)
            for name, counts in sorted(by_group.items())
            if name and counts.any()
        },
        tuple(sorted((log for log in logs if log.errors), key=lambda log: -log.errors)[:_WORST_LOGS]),
        unsmoothed,
        smoothed,
        {classes[label]: _event_score(outcomes, label) for label in outcomes[0].examples.events},
        sum(int((~np.isfinite(outcome.values)).any(axis=1).sum()) for outcome in outcomes),
    )
