"""Playing recordings to a sensor that has long been running, and saying what is true in each window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate

import numpy as np

from ..learn.augmentation import UNCHANGED, Change, Variation, draw, render
from ..program import Program
from ..simulator import to_inputs
from ..simulator.features import compute_features
from ..simulator.settling import lead_in
from ..simulator.signals import compute_signals
from ..support.arrays import FeatureMatrix, Floats, Indices, Mask
from ..support.kernels import fan_out
from ..tasks.task import Example, Examples

UNSCORED = -1
_CELLS_PER_CHUNK = 2**21
_LONGEST_TAKE = 2**18
# An event that peaks this near the end of a window belongs to the next, which sees what follows.
_LATE_PEAK = 0.18


@dataclass(frozen=True)
class Take:
    """Windows that follow each other from sample `first` of the example at `index`."""

    index: int
    example: Example
    first: float
    windows: int
    change: Change = UNCHANGED
    from_reset: bool = False

    def changed(self, change: Change, window: int) -> "Take":
        """About the same samples of an unchanged take."""
        stop = min(self.first + self.windows * window, len(self.example.recording))
        windows = self.windows if change.speed == 1 else int((stop - self.first) / (window * change.speed))
        return Take(self.index, self.example, self.first, max(windows, 1), change)


@dataclass(frozen=True)
class Windows:
    """A row per window: its example and take, where it starts and ends in the recording, and its class.

    Of the windows that an event reaches, all are `near` it, one has its class and the rest are UNSCORED.
    """

    example: Indices
    take: Indices
    starts: Floats
    ends: Floats
    truth: Indices
    near: Mask

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Indices | Mask) -> "Windows":
        return Windows(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def resets(self) -> Mask:
        """The first window of each take."""
        return np.asarray(np.diff(self.take, prepend=-1) != 0)


def anchor(example: Example, span: float) -> float:
    """The sample whose window is the event's."""
    event = example.event
    return min(event.peak + _LATE_PEAK * span, event.stop - 1) if event else 0


def cover(
    index: int, example: Example, window: int, phase: float, change: Change = UNCHANGED, longest: int = 0
) -> list[Take]:
    """All windows that fit in the example from sample `phase`, and its event's even if that does not."""
    span = window * change.speed
    first, stop = 0, int((len(example.recording) - phase) / span + 1e-9)
    if example.event:
        own = int((anchor(example, span) - phase) // span)
        first, stop = min(first, own), max(stop, own + 1)
    part = min(longest or _LONGEST_TAKE, _LONGEST_TAKE // window)
    return [
        Take(index, example, phase + at * span, min(part, stop - at), change)
        for at in range(first, stop, part)
    ]


def whole_takes(
    examples: Examples, window: int, phases: int = 1, variation: Variation | None = None, seed: int = 0
) -> list[Take]:
    """Every example from its first sample, and from further evenly spaced phases of the window."""
    random = np.random.default_rng(seed)
    phases = min(phases, window)
    changes = iter(draw(variation or Variation(), len(examples.items) * phases, random, is_flat(examples)))
    return [
        take
        for index, example in enumerate(examples.items)
        for phase in range(phases)
        for take in cover(index, example, window, phase * window // phases, next(changes))
    ]


def is_flat(examples: Examples) -> bool:
    return any(example.recording.acc_axes < 3 for example in examples.items)


def label_windows(examples: Examples, takes: Sequence[Take], window: int) -> Windows:
    counts = np.array([take.windows for take in takes], np.int64)

    def each(values: Iterator[float]) -> Floats:
        return np.repeat(np.fromiter(values, np.float64, len(takes)), counts)

    numbers = np.repeat(np.arange(len(takes)), counts)
    example = each(take.index for take in takes).astype(np.int64)
    spans = each(window * take.change.speed for take in takes)
    starts = (
        each(take.first for take in takes)
        + (np.arange(len(numbers)) - (counts.cumsum() - counts)[numbers]) * spans
    )
    ends, truth, near = starts + spans, examples.labels[example], np.zeros(len(numbers), bool)
    if examples.events:
        events = [take.example.event for take in takes]
        anchors = each(anchor(take.example, window * take.change.speed) for take in takes)
        onsets = each(event.start if event else np.inf for event in events)
        # Filters remember an event into the next window.
        over = each(event.stop if event else 0 for event in events) + spans
        near = (ends > onsets) & (starts < over)
        around = np.isin(truth, examples.events) & ~((starts <= anchors) & (anchors < ends))
        truth = np.where(around, np.where(near, UNSCORED, examples.background), truth)
    return Windows(example, numbers, starts, ends, truth, near)


def _chunks(takes: Sequence[Take], lengths: Sequence[int], size: int) -> Iterator[range]:
    first = filled = 0
    for stop, length in enumerate(lengths, start=1):
        filled += length
        if filled >= size or stop == len(takes):
            yield range(first, stop)
            first, filled = stop, 0


def play(program: Program, takes: Sequence[Take]) -> FeatureMatrix:
    """The program's features for each window of the takes. A lead-in settles the filters for each."""
    window, lead = program.window, lead_in(program)
    signals = list(dict.fromkeys(feature.signal for feature in program.features))
    sensors = program.sensors_read
    lengths = [lead + take.windows * window for take in takes]
    rows = [0, *accumulate(take.windows for take in takes)]
    values = np.empty((rows[-1], len(program.features)), np.float16)

    def fill(chunk: range) -> None:
        bounds = [0, *accumulate(lengths[number] for number in chunk)]
        samples = {sensor: np.empty((bounds[-1], 3), np.float32) for sensor in sensors}
        starts: list[int] = []
        for number, first, stop in zip(chunk, bounds, bounds[1:], strict=False):
            take = takes[number]
            for sensor, tape in samples.items():
                render(
                    take.example, sensor, take.first - lead * take.change.speed, take.change, tape[first:stop]
                )
                tape[first : first + lead * take.from_reset] = 0
            starts += range(first + lead, stop, window)
        table = compute_signals(signals, program.filters, to_inputs(program, samples), bounds[:-1])
        values[rows[chunk.start] : rows[chunk.stop]] = compute_features(
            program.features, table, window, np.array(starts)
        )

    for _ in fan_out(fill, _chunks(takes, lengths, _CELLS_PER_CHUNK // (len(signals) + 3 * len(sensors)))):
        pass
    return values
