"""The scores of one task, pooled over the predictions of one program or of each fold's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from ..program import Tree
from ..support.arrays import Indices
from .detection import Detection, detect
from .predictions import EVENT_PHASES, Predictions
from .smoothing import OutputScore, replay, score_runs

_WORST_LOGS = 10


@dataclass(frozen=True)
class EventScore:
    """How one event class is detected, over all phases of the window. None where the logs cannot tell.

    `found` is the recall of the events. `quiet` is the specificity: the share of other logs with no alarm.
    `mean_delay` is in seconds from the event's peak. `count` is the number of events.
    """

    found: float | None
    quiet: float | None
    false_alarms_per_hour: float | None
    mean_delay: float | None
    count: int = 0
    background_hours: float = 0.0

    def summary(self, name: str) -> str:
        """Word the figures, as in "3 of 229 falls missed, 1.6 false alarms an hour"."""
        missed = (1 - (self.found or 0)) * self.count
        plural = name if name.endswith("s") else f"{name}s"
        misses = f"{round(missed)} of {self.count} {plural} missed"
        if 1e-9 < missed <= 0.5:  # at some phases of the window only
            misses = f"on average {missed:.1g} of {self.count} {plural} missed"
        if self.found is None:
            misses = f"the logs have no {name}"
        elif not self.count:  # format version 1 has neither count nor hours
            misses = f"{1 - self.found:.1%} of {plural} missed"
        if self.false_alarms_per_hour is None:
            return f"{misses}; the logs have no background in which to count false alarms"
        hours, alarms = self.background_hours, self.false_alarms_per_hour
        time = f"{hours:.1f} h" if hours >= 1 else f"{hours * 60:.2g} min"
        measured = f" (in {time} of background)" if hours else ""
        return f"{misses}, {alarms:.{1 + (0 < alarms < 0.1)}f} false alarms an hour{measured}"


@dataclass(frozen=True)
class LogScore:
    """How many of one log's windows are wrong, and the class that most of those get."""

    name: str
    label: str
    windows: int
    errors: int
    mostly_taken_for: str


@dataclass(frozen=True)
class Score:
    """The scores of one tree. `confusion[true][predicted]` counts windows, in the order of `classes`.

    `balanced_accuracy` is None where only events have windows, since it would then hide false alarms.
    `groups` has it for each group. `unsmoothed` and `smoothed` score the output over time, without the
    meta-classifier and, if there is one, with it. `overflowed` counts windows that left the float16 range.
    """

    balanced_accuracy: float | None
    classes: tuple[str, ...]
    confusion: tuple[tuple[int, ...], ...]
    recall: dict[str, float | None]
    precision: dict[str, float | None]
    groups: dict[str, float]
    worst_logs: tuple[LogScore, ...]
    unsmoothed: OutputScore | None
    smoothed: OutputScore | None
    events: dict[str, EventScore]
    overflowed: int


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def balanced_accuracy(confusion: Indices) -> float:
    """Compute the mean recall of the classes that occur."""
    totals = confusion.sum(axis=1)
    return float(np.mean(confusion.diagonal()[totals > 0] / totals[totals > 0]))


def _confusions(predictions: Predictions) -> Indices:
    """Count a confusion matrix per example, without windows beside an event or of no one class."""
    classes, windows = len(predictions.examples.classes), predictions.windows
    scored = (windows.truth >= 0) & (windows.truth < classes)
    cells = (windows.example * classes + windows.truth) * classes + predictions.predicted
    counts = np.bincount(cells[scored], minlength=len(predictions.examples.items) * classes**2)
    return counts.reshape(-1, classes, classes)


def lowest_accuracy(scores: Iterable[Score | None]) -> float | None:
    return min(
        (each.balanced_accuracy for each in scores if each and each.balanced_accuracy is not None),
        default=None,
    )


def accuracy_of(folds: Sequence[Predictions]) -> float:
    return balanced_accuracy(np.sum([_confusions(predictions).sum(axis=0) for predictions in folds], axis=0))


def standard_error(folds: Sequence[Predictions]) -> float:
    """Estimate the noise in the balanced accuracy. A log's windows are alike, so each log counts once."""
    counts, variances = np.concatenate([_confusions(each) for each in folds]), []
    for label in np.flatnonzero(counts.sum(axis=(0, 2))):
        windows, right = counts[:, label].sum(axis=1), counts[:, label, label]
        shortfalls = (right - windows * right.sum() / windows.sum()) / windows.sum()
        variances.append(np.square(shortfalls).sum())
    return float(np.sqrt(sum(variances)) / len(variances))


def _log_score(name: str, label: str, confusion: Indices, classes: Sequence[str]) -> LogScore:
    wrong = confusion.sum(axis=0) - confusion.diagonal()
    return LogScore(name, label, int(confusion.sum()), int(wrong.sum()), classes[wrong.argmax()])


def _output_scores(folds: Sequence[Predictions], smooths: bool) -> list[OutputScore | None]:
    """Score the output over time without the meta-classifier and, if the program `smooths`, with it."""
    scores, weights = [], []
    for fold in folds:
        for runs, phase, results in replay(fold):
            scores.append(
                [astuple(score_runs(runs, fold.classify(results, smooth=on), phase)) for on in (False, True)]
            )
            weights.append(len(fold.windows) * runs.window_seconds)
    if not scores:
        return [None, None]
    plain, smoothed = (OutputScore(*each) for each in np.average(scores, axis=0, weights=weights).tolist())
    return [plain, smoothed if smooths else None]


def _event_score(folds: Sequence[Predictions], label: int) -> EventScore:
    tallies = (detect(f.examples, f.windows, f.smoothed, label, f.program.rate) for f in folds)
    total = Detection(*np.sum([astuple(tally) for tally in tallies], axis=0))
    return EventScore(
        _share(total.found, total.events),
        _share(total.quiet, total.others),
        _share(total.false_alarms, total.background_seconds / 3600),
        _share(total.delay_seconds, total.found),
        sum(each.label == label for fold in folds for each in fold.examples.items),
        float(total.background_seconds) / min(EVENT_PHASES, folds[0].program.window) / 3600,
    )


def score(folds: Sequence[Predictions], shipped: Tree | None = None) -> Score:
    """Pool the predictions into one score, of their own tree or as an estimate for the `shipped` one."""
    classes = folds[0].examples.classes
    empty = np.zeros((len(classes), len(classes)), np.int64).copy
    by_group: dict[str, Indices] = defaultdict(empty)
    by_log: dict[tuple[str, str], Indices] = defaultdict(empty)
    for predictions in folds:
        for example, counts in zip(predictions.examples.items, _confusions(predictions), strict=True):
            by_group[example.recording.group or ""] += counts
            by_log[example.recording.name, classes[example.label]] += counts
    confusion = np.sum(list(by_group.values()), axis=0)
    logs = [_log_score(*key, counts, classes) for key, counts in sorted(by_log.items())]
    unsmoothed, smoothed = _output_scores(folds, bool((shipped or folds[0].tree).end_counters))
    has_negatives = confusion[list(folds[0].examples.lasting)].any()
    return Score(
        balanced_accuracy(confusion) if has_negatives else None,
        classes,
        tuple(map(tuple, confusion.tolist())),
        dict(zip(classes, map(_share, confusion.diagonal(), confusion.sum(axis=1)), strict=True)),
        dict(zip(classes, map(_share, confusion.diagonal(), confusion.sum(axis=0)), strict=True)),
        {
            name: balanced_accuracy(counts)
            for name, counts in sorted(by_group.items())
            if name and counts.any() and has_negatives
        },
        tuple(sorted((log for log in logs if log.errors), key=lambda log: -log.errors)[:_WORST_LOGS]),
        unsmoothed,
        smoothed,
        {classes[label]: _event_score(folds, label) for label in folds[0].examples.events},
        sum(int((~np.isfinite(predictions.values)).any(axis=1).sum()) for predictions in folds),
    )
