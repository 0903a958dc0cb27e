"""Counting found events and false alarms. Each clip is one pass over a recording, at one phase."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Indices, Mask
from ..tasks.clips import Windows
from ..tasks.task import Examples


@dataclass(frozen=True)
class Detection:
    """The counts for one event class, which add up over folds."""

    events: float = 0.0
    found: float = 0.0
    others: float = 0.0
    quiet: float = 0.0
    false_alarms: float = 0.0
    background_seconds: float = 0.0
    delay_seconds: float = 0.0


def hits_and_rejections(examples: Examples, windows: Windows, label: int, fired: Mask) -> tuple[Mask, Mask]:
    """Mark the clips of the event's class that fire near the event, and the other clips that never fire.

    `fired` has windows on its last axis, and the two results have clips there.
    """
    firsts = np.flatnonzero(windows.resets)
    is_own = examples.labels[windows.example[firsts]] == label
    has_event = np.logical_or.reduceat(windows.truth == label, firsts)
    counted = fired & (windows.near | (examples.labels[windows.example] != label))
    ever = np.logical_or.reduceat(counted, firsts, axis=-1)
    return ever[..., has_event], ~ever[..., ~is_own]


def detect(examples: Examples, windows: Windows, smoothed: Indices, label: int, rate: float) -> Detection:
    """Count the hits, false alarms and delays of one event class in the smoothed output."""
    if not len(windows):
        return Detection()
    fired, own = smoothed == label, windows.near & (examples.labels[windows.example] == label)
    found, quiet = hits_and_rejections(examples, windows, label, fired)
    raised = fired & (windows.resets | ~np.roll(fired, 1))
    hits = np.flatnonzero(fired & own)
    hits = hits[np.unique(windows.clip[hits], return_index=True)[1]]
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
