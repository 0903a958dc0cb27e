"""Tasks: the labelled logs that a tree must tell apart, as stated and as examples at the core's rate."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..devices import is_near
from ..logs import Dataset, Recording, find_overlaps
from ..support.arrays import Indices
from ..support.errors import MlcError, notes
from .events import Event, locate_events, with_surroundings

BACKGROUND = "background"


@dataclass(frozen=True)
class Task:
    """The logs of one tree.

    Attributes:
        events: The classes that are one event to a log.
        event_times: For a log's name, the second at which its event peaks, or its first and last second.
        codes: Result codes for some or all classes.
        retired_codes: Codes that firmware knows by other names, and that no new class gets.
        end_counters: The meta-classifier's, where they are not to be tuned.
        place: The index of its tree in the program.
        unlabelled: The fingerprints of recordings that are background of no one class.
    """

    dataset: Dataset
    name: str = ""
    events: tuple[str, ...] = ()
    event_times: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    codes: Mapping[str, int] = field(default_factory=dict)
    retired_codes: tuple[int, ...] = ()
    end_counters: tuple[int, ...] | None = None
    place: int = 0
    unlabelled: frozenset[str] = frozenset()

    @cached_property
    def overlaps(self) -> dict[str, set[str]]:
        """The marks of `find_overlaps` for these logs."""
        return find_overlaps(self.dataset.recordings)

    def part(self, split: str) -> "Task | None":
        """Keep the logs under train/ or under test/. Logs under neither are for training."""
        recordings = [each for each in self.dataset.recordings if (each.split or "train") == split]
        return replace(self, dataset=Dataset(recordings)) if recordings else None


@dataclass(frozen=True, eq=False)
class Example:
    """One segment of a log at the core's rate, with its class number, its event and its fold.

    An unlabelled one is background, and its `label` is only a lasting class to be sampled and counted with.
    """

    recording: Recording
    label: int
    event: Event | None = None
    is_unlabelled: bool = False
    fold: int = 0


@dataclass(frozen=True, eq=False)
class Examples:
    """A task at the core's rate. `events` has the numbers of the classes that are events."""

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
        """The numbers of the classes that are not events."""
        return tuple(label for label in range(len(self.classes)) if label not in self.events)

    @property
    def background(self) -> int:
        """The true class around an event: the one lasting class, or `len(classes)` for any of several."""
        return self.lasting[0] if len(self.lasting) == 1 else len(self.classes)

    @property
    def has_two_axes(self) -> bool:
        """Whether a log comes from an accelerometer without a Z axis."""
        return any(example.recording.acc_axes < 3 for example in self.items)

    def holding(self, items: Iterable[Example]) -> "Examples":
        """Make a copy with other examples."""
        return replace(self, items=tuple(items))


def classes_of(task: Task) -> tuple[str, ...]:
    """List a task's classes, sorted. Where all are events, `background` is added for the time between."""
    classes = task.dataset.classes
    if set(classes) <= set(task.events):
        if BACKGROUND in classes:
            raise MlcError(f"{BACKGROUND} cannot be an event", "Rename that class with --rename.")
        return tuple(sorted([*classes, BACKGROUND]))
    return classes


def class_named(name: str, classes: Sequence[str], where: str) -> str:
    """Find the class that a user's name means, in any letter case. `where` names the option."""
    matches = [name] if name in classes else [each for each in classes if each.casefold() == name.casefold()]
    if len(matches) != 1:
        raise MlcError(f"{where} names {name!r}, which is no class", f"Choose from: {', '.join(classes)}.")
    return matches[0]


def prepare(task: Task, recordings: Sequence[Recording], classes: Sequence[str]) -> Examples:
    """Number the classes and locate the events of a task's `recordings`, which are at the core's rate."""
    events: dict[Recording, Event] = {}
    for name in task.events:
        events |= locate_events([each for each in recordings if each.label == name], task.event_times)
    items = (
        Example(recording, classes.index(recording.label), event, recording.fingerprint in task.unlabelled)
        for recording, event in with_surroundings(recordings, events)
        if event or recording.label not in task.events
    )
    return Examples(task, tuple(classes), tuple(sorted(map(classes.index, set(task.events)))), tuple(items))


def log_key(example: Example) -> object:
    """Give a key that is equal for all segments of one log."""
    return example.recording.name or id(example.recording)


def longest_segments(examples: Examples) -> list[Example]:
    """Pick the longest segment of each log."""
    logs = defaultdict(list)
    for example in examples.items:
        logs[log_key(example)].append(example)
    return [max(segments, key=lambda each: len(each.recording)) for segments in logs.values()]


def too_short(recording: Recording, window: int) -> tuple[str, str]:
    """Word the cause and the cure for a recording, at the core's rate, that is shorter than the window."""
    rate, samples = recording.rate or 1.0, len(recording)
    has = f"it has {samples} samples at {rate:g} Hz"
    if recording.recorded_rate and not is_near(recording.recorded_rate, rate):
        recorded = round(samples * recording.recorded_rate / rate)
        has = f"about {recorded} samples at {recording.recorded_rate:.4g} Hz become {samples} at {rate:g} Hz"
    fault, how = "is too short", ""
    if recording.gaps:
        fault, how = f"has {recording.gaps} gaps that leave no whole window", " without a gap"
        has = f"between them {has} at most"
    cause = f"{recording.name or 'a recording'} {fault}: {has}, and the window needs {window}"
    return cause, f"Record for at least {window / rate:.2f} s{how}"


def note_short_logs(examples: Examples, window: int) -> None:
    """Say which logs and segments are passed over, because no window fits in them."""
    short = [
        each.recording
        for each in longest_segments(examples)
        if len(each.recording) < window and not each.event
    ]
    if short:
        others = f" and {len(short) - 1} more such are" if short[1:] else " is"
        notes.info("%s. It%s left out", too_short(short[0], window)[0], others)
    if more := sum(len(each.recording) < window and not each.event for each in examples.items) - len(short):
        notes.info("%d segments between gaps or changes of label are shorter than the window", more)
