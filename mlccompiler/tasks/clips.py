"""Clips, which are runs of windows in an example, and the true class of each window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..program import Sensor
from ..support.arrays import Float16s, Floats, Indices, Mask
from ..support.kernels import inlined, kernel
from .task import Example, Examples

UNSCORED = -1
_LONGEST_CLIP = 2**18
# An event that peaks this near the end of a window belongs to the next, which sees what follows.
_LATE_PEAK = 0.18


@inlined
def _folded(distance: int, room: int) -> int:
    """Find how far from an end a walk of `distance` stops, if it turns back within `room` samples."""
    period = max(2 * room - 2, 1)
    step = distance % period
    return min(step, period - step)


@inlined
def mirrored(index: int, length: int, head: int, tail: int) -> int:
    """Map any index into a recording of `length`, mirroring its first `head` and last `tail` samples."""
    if index < 0:
        return _folded(-index, head)
    return index if index < length else length - 1 - _folded(index - length + 1, tail)


@kernel
def _copy_mirrored(source: Float16s, head: int, tail: int, first: int, out: Float16s) -> None:
    for t in range(out.shape[0]):
        row = mirrored(first + t, source.shape[0], head, tail)
        out[t, 0], out[t, 1], out[t, 2] = source[row, 0], source[row, 1], source[row, 2]


@dataclass(frozen=True)
class Clip:
    """A number of consecutive `windows`, from sample `first` of the example at `index`."""

    index: int
    example: Example
    first: float
    windows: int

    @property
    def speed(self) -> float:
        """Samples of the recording for each sample that is played."""
        return 1.0

    def source(self, sensor: Sensor) -> tuple[Float16s, int, int]:
        """The samples, and how many at the head and the tail may be mirrored. An event is never mirrored."""
        recording, event = self.example.recording, self.example.event
        head, tail = (event.start, len(recording) - event.stop) if event else (len(recording),) * 2
        return np.ascontiguousarray(recording.samples[sensor], np.float32), head, tail

    def render(self, sensor: Sensor, lead_in: int, out: Float16s) -> None:
        """Fill `out` with `lead_in` samples and then the clip. Past its ends the recording is mirrored."""
        _copy_mirrored(*self.source(sensor), int(self.first) - lead_in, out)


@dataclass(frozen=True)
class Windows:
    """A row per window: its example and clip, its start and end in the recording, and its true class.

    All windows that an event reaches are `near` it. One has the event's class, and the rest are UNSCORED.
    """

    example: Indices
    clip: Indices
    starts: Floats
    ends: Floats
    truth: Indices
    near: Mask

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Indices | Mask) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def resets(self) -> Mask:
        """Marks the first window of each clip."""
        return np.asarray(np.diff(self.clip, prepend=-1) != 0)


def anchor(example: Example, span: float) -> float:
    """Find the sample whose window counts as the event's, for windows of `span` samples."""
    event = example.event
    return min(event.peak + _LATE_PEAK * span, event.stop - 1) if event else 0


def cover(
    index: int, example: Example, window: int, phase: float, longest: int = 0, speed: float = 1
) -> list[Clip]:
    """Cut an example into clips of at most `longest` windows, from sample `phase`.

    They hold every window that fits, and the event's window even if it hangs over an end.
    """
    span = window * speed
    first, stop = 0, int((len(example.recording) - phase) / span + 1e-9)
    if example.event:
        own = int((anchor(example, span) - phase) // span)
        first, stop = min(first, own), max(stop, own + 1)
    part = min(longest or _LONGEST_CLIP, _LONGEST_CLIP // window)
    return [Clip(index, example, phase + at * span, min(part, stop - at)) for at in range(first, stop, part)]


def starting_points(examples: Examples, window: int, phases: int) -> list[tuple[int, Example, int]]:
    """Each example with its index, once for each of `phases` evenly spaced offsets into the window."""
    phases = min(phases, window)
    return [
        (i, each, phase * window // phases)
        for i, each in enumerate(examples.items)
        for phase in range(phases)
    ]


def whole_clips(examples: Examples, window: int, phases: int = 1) -> list[Clip]:
    """Cover every example, once from each of `phases` offsets."""
    starts = starting_points(examples, window, phases)
    return [clip for index, example, first in starts for clip in cover(index, example, window, first)]


def label_windows(examples: Examples, clips: Sequence[Clip], window: int) -> Windows:
    """List the windows of the clips, with the true class of each."""
    counts = np.array([clip.windows for clip in clips], np.int64)

    def each(values: Iterator[float]) -> Floats:
        return np.repeat(np.fromiter(values, np.float64, len(clips)), counts)

    numbers = np.repeat(np.arange(len(clips)), counts)
    example = each(clip.index for clip in clips).astype(np.int64)
    spans = each(window * clip.speed for clip in clips)
    starts = (
        each(clip.first for clip in clips)
        + (np.arange(len(numbers)) - (counts.cumsum() - counts)[numbers]) * spans
    )
    ends, truth, near = starts + spans, examples.labels[example], np.zeros(len(numbers), bool)
    if examples.events:
        events = [clip.example.event for clip in clips]
        anchors = each(anchor(clip.example, window * clip.speed) for clip in clips)
        onsets = each(event.start if event else np.inf for event in events)
        # Filters remember an event into the next window.
        over = each(event.stop if event else 0 for event in events) + spans
        near = (ends > onsets) & (starts < over)
        around = np.isin(truth, examples.events) & ~((starts <= anchors) & (anchors < ends))
        around |= each(clip.example.is_unlabelled for clip in clips) > 0
        truth = np.where(around, np.where(near, UNSCORED, examples.background), truth)
    return Windows(example, numbers, starts, ends, truth, near)
