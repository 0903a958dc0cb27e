"""What a tree must tell apart, as a user states it and as labelled samples at the core's rate."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..devices import is_near
from ..logs import Dataset, Recording
from ..support.arrays import Indices
from ..support.errors import MlcError, notes
from .events import Event, locate_events

BACKGROUND = "background"


@dataclass(frozen=True)
class Task:
    """The logs of one tree.

    Attributes:
        events: The classes that are one event to a log.
        event_times: For a log's name, the second at which its event peaks, or its first and last second.
        codes: Result codes for some or all classes.
        end_counters: The meta-classifier's, where they are not to be tuned.
    """

    dataset: Dataset
    name: str = ""
    events: tuple[str, ...] = ()
    event_times: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    codes: Mapping[str, int] = field(default_factory=dict)
    end_counters: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False)
class Example:
    recording: Recording
    label: int
    event: Event | None = None
    fold: int = 0


@dataclass(frozen=True, eq=False)
class Examples:
    """A task at the core's rate. `events` numbers the classes that are events."""

    task: Task
    classes: tuple[str, ...]
    events: tuple[int, ...]
    items: tuple[Example, ...]

    @cached_property
    def labels(self) -> Indices:
        return np.array([example.label for example in self.items], np.int64)

    @cached_property
    def folds(self) -> Indices:
        return np.array([example.fold for example in self.items], np.int64)

    @property
    def lasting(self) -> tuple[int, ...]:
        """The classes that are not events."""
        return tuple(label for label in range(len(self.classes)) if label not in self.events)

    @property
    def background(self) -> int:
        """The truth around an event: the one lasting class, or a number past all that stands for any."""
        return self.lasting[0] if len(self.lasting) == 1 else len(self.classes)

    def holding(self, items: Iterable[Example]) -> "Examples":
        return replace(self, items=tuple(items))


def classes_of(task: Task) -> tuple[str, ...]:
    """Sorted. Where every class is an event, one more stands for the time between."""
    classes = task.dataset.classes
    if set(classes) <= set(task.events):
        if BACKGROUND in classes:
            raise MlcError(f"{BACKGROUND} cannot be an event", "Rename that class with --rename.")
        return tuple(sorted([*classes, BACKGROUND]))
    return classes


def class_named(name: str, classes: Sequence[str], where: str) -> str:
    """The class that a user means, in whatever letter case."""
    matches = [name] if name in classes else [each for each in classes if each.casefold() == name.casefold()]
    if len(matches) != 1:
        raise MlcError(f"{where} names {name!r}, which is no class", f"Choose from: {', '.join(classes)}.")
    return matches[0]


def prepare(task: Task, recordings: Sequence[Recording], classes: Sequence[str]) -> Examples:
    """The task's `recordings`, already at the core's rate, with their classes numbered and events found."""
    events: dict[Recording, Event] = {}
    for name in task.events:
        events |= locate_events([each for each in recordings if each.label == name], task.event_times)
    items = (
        Example(recording, classes.index(recording.label), events.get(recording))
        for recording in recordings
        if recording in events or recording.label not in task.events
    )
    return Examples(task, tuple(classes), tuple(sorted(map(classes.index, set(task.events)))), tuple(items))


def log_key(example: Example) -> object:
    """Equal for the stretches of one log."""
    return example.recording.name or id(example.recording)


def longest_stretches(examples: Examples) -> list[Example]:
    """Of each log, the stretch that holds the longest window."""
    logs = defaultdict(list)
    for example in examples.items:
        logs[log_key(example)].append(example)
    return [max(stretches, key=lambda each: len(each.recording)) for stretches in logs.values()]


def too_short(recording: Recording, window: int) -> tuple[str, str]:
    """The cause and the cure, for a recording at the core's rate."""
    rate, samples = recording.rate or 1.0, len(recording)
    has = f"it has {samples} samples at {rate:g} Hz"
    if recording.recorded_rate and not is_near(recording.recorded_rate, rate):
        recorded = round(samples * recording.recorded_rate / rate)
        has = f"about {recorded} samples at {recording.recorded_rate:.4g} Hz become {samples} at {rate:g} Hz"
    cause = f"{recording.name or 'a recording'} is too short: {has}, and the window needs {window}"
    return cause, f"Record for at least {window / rate:.2f} s"


def require_window(examples: Examples, window: int, adjustable: bool = False) -> None:
    """Refuse a log, or a class, in which no window fits."""
    by_class = (
        max((each for each in examples.items if each.label == label), key=lambda each: len(each.recording))
        for label in set(examples.labels.tolist())
    )
    shortest = min([*longest_stretches(examples), *by_class], key=lambda each: len(each.recording)).recording
    if len(shortest) < window:
        cause, cure = too_short(shortest, window)
        other = f"use --window {len(shortest)} or less" if adjustable else "leave that log out"
        raise MlcError(cause, f"{cure}, or {other}.")
    if left_out := sum(len(example.recording) < window for example in examples.items):
        notes.info("%d stretches between gaps or changes of label are shorter than the window", left_out)
