"""Where a tree fails: the logs that look mislabelled, and those that are worth a look."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ..scoring.predictions import Predictions
from ..support.arrays import Indices, Mask
from ..tasks.task import Example

# A suspect is taken for one other class this often, and this many times as often as the rest of its class.
# The passes over one log repeat one event, so they must all but agree.
_SUSPECT_WINDOWS, _SUSPECT_PASSES = 0.4, 0.9
_CONTRAST = 8
_FEWEST_ERRORS = 3


@dataclass(frozen=True)
class Suspect:
    """A log that is taken for another class far more often than the other logs of its own.

    `errors` of its `trials` went to `taken_for`. Three in four of its class stay within the share `usual`.
    A trial is a window or, with `by_pass`, one pass over the log in which an event is missed or raised.
    """

    name: str
    label: str
    taken_for: str
    errors: int
    trials: int
    usual: float
    by_pass: bool


@dataclass(frozen=True)
class Pass:
    """One run over an example: the `rows` of its windows, and those among them that are `wrong`."""

    predictions: Predictions = field(repr=False)
    rows: range
    wrong: Indices

    @property
    def agreement(self) -> float:
        """The share of the windows with the example's class that get it."""
        own = self.predictions.windows.truth[self.rows] == self.example.label
        return (
            float(np.mean(self.predictions.predicted[self.rows][own] == self.example.label))
            if own.any()
            else 0.0
        )

    @property
    def example(self) -> Example:
        return self.predictions.examples.items[int(self.predictions.windows.example[self.rows.start])]


def _wrong(predictions: Predictions) -> Mask:
    """Mark the wrong windows: with events, only misses and false alarms. Any near window finds an event."""
    windows, events, predicted = predictions.windows, predictions.examples.events, predictions.predicted
    if not events:
        return np.asarray(predicted != windows.truth)
    hit = windows.near & (predicted == predictions.examples.labels[windows.example])
    found = np.bincount(windows.clip, hit)[windows.clip] > 0
    return np.asarray((np.isin(windows.truth, events) & ~found) | (np.isin(predicted, events) & ~hit))


def passes_of(folds: Sequence[Predictions]) -> list[Pass]:
    passes = []
    for predictions in (each for each in folds if len(each.windows)):
        wrong = np.flatnonzero(_wrong(predictions))
        firsts = np.flatnonzero(predictions.windows.resets).tolist()
        parts = np.split(wrong, np.searchsorted(wrong, firsts[1:]))
        passes += [
            Pass(predictions, range(first, stop), part)
            for first, stop, part in zip(firsts, [*firsts[1:], len(predictions.windows)], parts, strict=True)
        ]
    return passes


@dataclass
class Tally:
    """One log's trials, and its errors by predicted class."""

    name: str
    label: int
    group: str | None
    passes: list[Pass] = field(default_factory=list)
    trials: int = 0
    errors: Counter[int] = field(default_factory=Counter)

    @property
    def error_rate(self) -> float:
        return self.errors.total() / self.trials

    @property
    def worst_pass(self) -> Pass:
        return max(self.passes, key=lambda each: len(each.wrong))

    @property
    def typical_pass(self) -> Pass:
        return sorted(self.passes, key=lambda each: len(each.wrong))[(len(self.passes) - 1) // 2]


def tally_logs(passes: Sequence[Pass]) -> list[Tally]:
    logs: dict[tuple[str, int], Tally] = {}
    for each in passes:
        example, by_pass = each.example, bool(each.predictions.examples.events)
        key = example.recording.name or f"unnamed log {example.recording.fingerprint[:8]}", example.label
        tally = logs.setdefault(key, Tally(*key, example.recording.group))
        tally.passes.append(each)
        tally.trials += 1 if by_pass else len(each.rows)
        predicted = each.predictions.predicted[each.wrong[: 1 if by_pass else None]].tolist()
        tally.errors.update(label for label in predicted if label != example.label)
    return [logs[key] for key in sorted(logs)]


def _usual(logs: Sequence[Tally], other: int) -> float:
    """Measure how often these logs are taken for a class, as the upper quartile, to ignore outliers."""
    return float(np.quantile([log.errors[other] / log.trials for log in logs], 0.75, method="lower"))


def find_suspects(logs: Sequence[Tally], classes: Sequence[str], by_pass: bool) -> list[Suspect]:
    """Find the logs that look mislabelled, the most errors first. A class's only log is never one."""
    fellows = defaultdict[tuple[int, str | None], list[Tally]](list)
    for log in logs:
        for group in {None, log.group}:
            fellows[log.label, group].append(log)
    usual = cache(lambda label, group, other: _usual(fellows[label, group], other))
    suspects = []
    for log in (log for log in logs if log.errors):
        ((other, count),) = log.errors.most_common(1)
        # Where a group's other logs fail alike, the person is unusual and the label likely right.
        in_group = usual(log.label, log.group, other) if len(fellows[log.label, log.group]) > 1 else 0
        in_class = usual(log.label, None, other)
        least = max(_SUSPECT_PASSES if by_pass else _SUSPECT_WINDOWS, max(in_class, in_group) * _CONTRAST)
        if count >= _FEWEST_ERRORS and count / log.trials >= least:
            suspects.append(
                Suspect(log.name, classes[log.label], classes[other], count, log.trials, in_class, by_pass)
            )
    return sorted(suspects, key=lambda suspect: -suspect.errors)


def worst_logs(logs: Sequence[Tally], suspects: Sequence[Suspect], most: int) -> list[Tally]:
    """Pick failing logs: suspects first, and one of each class before a second of any."""
    named, seen = {suspect.name for suspect in suspects}, Counter[int]()
    ranks = {}
    failing = sorted((log for log in logs if log.errors), key=lambda log: -log.errors.total())
    for log in sorted(failing, key=lambda log: log.name not in named):
        ranks[id(log)] = (log.name not in named, seen[log.label])
        seen[log.label] += 1
    return sorted(failing, key=lambda log: ranks[id(log)])[:most]


def typical_logs(logs: Sequence[Tally]) -> list[Tally]:
    """Pick, for each class, the middle one of the logs that are mostly right."""
    by_class = defaultdict(list)
    for log in logs:
        if log.error_rate < 0.5 and (agreement := log.typical_pass.agreement) >= 0.5:
            by_class[log.label].append((log.error_rate, -agreement, log))
    ranked = (sorted(by_class[label], key=lambda each: each[:2]) for label in sorted(by_class))
    return [own[(len(own) - 1) // 2][-1] for own in ranked]
