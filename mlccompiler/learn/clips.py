"""Which windows a tree is trained and validated on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..scoring.playback import Take, anchor, cover, is_flat
from ..tasks.task import Example, Examples
from .augmentation import Change, Variation, draw

# More would share the cost of a lead-in better, and fewer would vary more.
_TRAINING_TAKE = 6
_VALIDATION_TAKE = 32
_MOST_PHASES = 8
# An event must not fire at power-up, so this share of the time between events is also played from reset.
_FROM_RESET = 0.05


def _around(example: Example, place: float, span: float) -> tuple[int, int]:
    """The first sample and count of a few windows. `place`, from 0 to 1, draws every moment equally often."""
    last_start = max(len(example.recording) - span, 0)
    starts = place * (last_start + _TRAINING_TAKE * span) - span * (np.arange(_TRAINING_TAKE)[::-1] + 0.5)
    # Up to half a window may hang over an end, and is then drawn in.
    inside = starts[(starts >= -span / 2) & (starts <= last_start + span / 2)].tolist() or [0]
    count = min(len(inside), int(last_start // span) + 1)
    return math.floor(min(max(inside[0], 0), last_start - (count - 1) * span)), count


def _spread(
    items: Sequence[int], weights: Sequence[int], count: float, random: np.random.Generator
) -> list[int]:
    """About `count` picks in proportion to the weights, as evenly as can be."""
    ends, count = np.cumsum(weights), math.ceil(count)
    marks = (np.arange(count) + random.random()) / count * ends[-1]
    return [items[index] for index in np.searchsorted(ends, marks, side="right")]


def _members(examples: Examples, window: int) -> Iterator[tuple[int, list[int]]]:
    """Each class with its examples that hold a window."""
    for label in np.unique(examples.labels).tolist():
        own = np.flatnonzero(examples.labels == label).tolist()
        if long_enough := [index for index in own if len(examples.items[index].recording) >= window]:
            yield label, long_enough


def training_takes(
    examples: Examples, window: int, rows: int, variation: Variation, random: np.random.Generator
) -> list[Take]:
    """About `rows` windows: as many of each class, at every phase, each few with a change of their own."""

    def varied(picks: list[int]) -> Iterator[tuple[int, Example, Change, float]]:
        for index, change in zip(picks, draw(variation, len(picks), random, is_flat(examples)), strict=True):
            yield index, examples.items[index], change, window * change.speed

    takes = []
    classes = list(_members(examples, window))
    for label, members in classes:
        share = rows / len(classes) / (2 if label in examples.events else 1)
        if label in examples.events:
            for index, example, change, span in varied(_spread(members, [1] * len(members), share, random)):
                takes.append(Take(index, example, anchor(example, span) - random.random() * span, 1, change))
        lengths = [len(examples.items[index].recording) for index in members]
        weights = [length + (_TRAINING_TAKE - 1) * window for length in lengths]
        count = share / _TRAINING_TAKE * sum(weights) / sum(lengths)
        for index, example, change, span in varied(_spread(members, weights, count, random)):
            from_reset = bool(examples.events) and random.random() < _FROM_RESET
            takes.append(Take(index, example, *_around(example, random.random(), span), change, from_reset))
    return takes


def validation_takes(
    examples: Examples, window: int, rows: int, mounting: Variation, random: np.random.Generator
) -> list[Take]:
    """At most about `rows` windows in their order, every other take as from another unit of the sensor."""
    takes = []
    classes = list(_members(examples, window))
    for _, members in classes:
        windows = sum(len(examples.items[index].recording) // window for index in members)
        share = rows / len(classes)
        phases = int(np.clip(share // windows, 1, min(_MOST_PHASES, window)))
        # An event's score is by the log, so there a take is a whole log.
        longest = 2**31 if examples.events else _VALIDATION_TAKE
        runs = [
            part
            for index in members
            for phase in range(phases)
            for part in cover(
                index,
                examples.items[index],
                window,
                (phase + random.random()) * window // phases * (phases > 1),
                longest=longest,
            )
        ]
        kept = np.linspace(0, len(runs) - 1, math.ceil(len(runs) * min(share / windows, 1)), dtype=int)
        draws = (
            draw(replace(mounting, unit=unit), len(kept), random, is_flat(examples)) for unit in (False, True)
        )
        changes = chain.from_iterable(zip(*draws, strict=True))
        takes += [runs[number].changed(next(changes), window) for number in kept]
    return takes
