"""Scoring events: each take is one pass over a recording, at one phase of the window."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..tasks.task import Examples
from .playback import Windows


@dataclass(frozen=True)
class Detection:
    """Tallies for one event class. They add up over folds."""

    events: float = 0.0
    found: float = 0.0
    others: float = 0.0
    quiet: float = 0.0
    false_alarms: float = 0.0
    background_seconds: float = 0.0
    delay_seconds: float = 0.0


def own_windows(examples: Examples, windows: Windows, label: int) -> Mask:
    """Those in which it is right to show this event."""
    return np.asarray(windows.near & (examples.labels[windows.example] == label))


def found_and_quiet(examples: Examples, windows: Windows, label: int, fired: Mask) -> tuple[Mask, Mask]:
    """For each take of the event's class whether it fired near the event, and for each other whether never.

    `fired` has windows on its last axis, and so have the results takes.
    """
    firsts = np.flatnonzero(windows.resets)
    is_own = examples.labels[windows.example[firsts]] == label
    has_event = np.logical_or.reduceat(windows.truth == label, firsts)
    counted = fired & (windows.near | (examples.labels[windows.example] != label))
    ever = np.logical_or.reduceat(counted, firsts, axis=-1)
    return ever[..., has_event], ~ever[..., ~is_own]


def detect(examples: Examples, windows: Windows, shown: Indices, label: int, rate: float) -> Detection:
    if not len(windows):
        return Detection()
    fired, own = shown == label, own_windows(examples, windows, label)
    found, quiet = found_and_quiet(examples, windows, label, fired)
    raised = fired & (windows.resets | ~np.roll(fired, 1))
    hits = np.flatnonzero(fired & own)
    hits = hits[np.unique(windows.take[hits], return_index=True)[1]]
    peaks: Floats = np.array([example.event.peak if example.event else 0.0 for example in examples.items])
    return Detection(
        events=len(found),
        found=int(found.sum()),
        others=len(quiet),
        quiet=int(quiet.sum()),
        false_alarms=int((raised & ~own).sum()),
        background_seconds=float((windows.ends - windows.starts)[~own].sum()) / rate,
        delay_seconds=float((windows.ends[hits] - peaks[windows.example[hits]]).sum()) / rate,
    )
