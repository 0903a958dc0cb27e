"""Summarising a data set class by class, for a user to check before training."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..program import Sensor
from .overlaps import find_overlaps
from .recording import Dataset, Recording

# A mean this long, in mg, is gravity in a steady direction.
_STEADY_MG = 500


@dataclass(frozen=True)
class ClassSummary:
    """The figures of one class, within one split if the data set has splits."""

    label: str
    split: str | None
    groups: list[str]
    logs: int
    samples: int
    seconds: float | None  # None if a log's rate is unknown
    rates: list[float]  # the slowest and the fastest known, in Hz
    peaks: dict[Sensor, float]  # the largest value on any axis, in g, dps or gauss
    gravity: list[float] | None  # the mean acceleration, in g
    direction: str | None  # the axis that points most nearly up, such as "+Z", or "varies"
    gaps: int
    skipped_rows: int
    duplicates: int  # how many logs repeat the samples of another


def find_copies(dataset: Dataset) -> list[list[str]]:
    """List the names of each set of logs that share samples."""
    marks, names = find_overlaps(dataset.recordings), defaultdict[str, dict[str, None]](dict)
    for recording in dataset.recordings:
        for mark in sorted(marks[recording.fingerprint]):
            names[mark][recording.name] = None
    return [list(each) for each in dict.fromkeys(map(tuple, names.values())) if len(each) > 1]


def summarise(dataset: Dataset, copies: Sequence[Sequence[str]]) -> list[ClassSummary]:
    """Summarise each class of a data set, with the test split last. `copies` are those of `find_copies`."""
    repeats = {name for names in copies for name in names[1:]}
    members = defaultdict(list)
    for recording in dataset.recordings:
        members[recording.split == "test", recording.split or "", recording.label].append(recording)
    return [_summary(members[key], repeats) for key in sorted(members)]


def _summary(recordings: Sequence[Recording], repeats: set[str]) -> ClassSummary:
    logs = {each.name: each for each in recordings}
    rates = [each.rate for each in recordings if each.rate]
    seconds = sum(len(each) / each.rate for each in recordings if each.rate)
    peaks = {
        sensor: round(float(max(max(each.max(), -each.min()) for each in arrays)) / 1000, 3)
        for sensor in Sensor
        if (arrays := [each.samples[sensor] for each in recordings if sensor in each.samples])
    }
    gravity = direction = None
    if acc := [each.samples[Sensor.ACC] for each in recordings if Sensor.ACC in each.samples]:
        mean = np.sum([each.sum(axis=0, dtype=np.float64) for each in acc], axis=0) / sum(map(len, acc))
        axis = int(np.abs(mean).argmax())
        gravity = [round(each / 1000, 3) + 0.0 for each in mean.tolist()]
        is_steady = np.linalg.norm(mean) > _STEADY_MG
        direction = f"{'+' if mean[axis] > 0 else '-'}{'XYZ'[axis]}" if is_steady else "varies"
        if not is_steady and recordings[0].acc_axes == 2:
            direction = None
    return ClassSummary(
        label=recordings[0].label or "",
        split=recordings[0].split,
        groups=sorted({each.group for each in recordings if each.group}),
        logs=len(logs),
        samples=sum(map(len, recordings)),
        seconds=round(seconds, 3) if len(rates) == len(recordings) else None,
        rates=[round(min(rates), 3), round(max(rates), 3)] if rates else [],
        peaks=peaks,
        gravity=gravity,
        direction=direction,
        gaps=sum(each.gaps for each in logs.values()),
        skipped_rows=sum(each.skipped_rows for each in logs.values()),
        duplicates=len(repeats & logs.keys()),
    )
