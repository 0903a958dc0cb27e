"""Dealing examples into folds: by group, else by log, else by blocks of time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..support.arrays import Floats
from ..support.errors import MlcError, notes
from ..tasks.task import Example, Examples, log_key

_Key = Callable[[Example], Hashable]


@dataclass(frozen=True)
class CrossValidation:
    """How the examples were split. `by` is "group", "log" or "time"."""

    by: str
    folds: int


def _units(items: Sequence[Example], key: _Key, overlaps: Mapping[str, set[str]]) -> list[int]:
    """Number the examples, giving one number to those with the same key and to those that share samples."""
    units, firsts = DisjointSet(range(len(items))), dict[Hashable, int]()
    for index, example in enumerate(items):
        fingerprint = example.recording.fingerprint
        for mark in (("key", key(example)), *sorted(overlaps.get(fingerprint, [fingerprint]))):
            units.merge(firsts.setdefault(mark, index), index)
    return [units[index] for index in range(len(items))]


def _usable(example: Example, window: int) -> int:
    """Count an example's samples, or 0 if it is too short to give a window."""
    return len(example.recording) if example.event or len(example.recording) >= window else 0


def _units_per_class(items: Sequence[Example], units: Sequence[int], window: int) -> dict[int, int]:
    usable = {(each.label, unit) for each, unit in zip(items, units, strict=True) if _usable(each, window)}
    counts = Counter(label for label, _ in usable)
    return {label: counts[label] for label in sorted({each.label for each in items})}


def _deal(
    items: Sequence[Example], units: Sequence[int], folds: int, window: int, seed: int
) -> list[Example]:
    """Give each unit, the largest first, to the fold that has least of its classes."""
    classes = max(example.label for example in items) + 1
    shares: dict[int, Floats] = defaultdict(lambda: np.zeros(classes))
    for example, unit in zip(items, units, strict=True):
        shares[unit][example.label] += _usable(example, window)
    totals = np.maximum(sum(shares.values()), 1)
    order = np.random.default_rng(seed).permutation(list(shares)).tolist()
    held, places = np.zeros((folds, classes)), {}
    for unit in sorted(order, key=lambda unit: -round((shares[unit] / totals).max() * folds * 2)):
        share = shares[unit] / totals
        places[unit] = min(range(folds), key=lambda fold: ((held[fold] * share).sum(), held[fold].sum()))
        held[places[unit]] += share
    return [replace(example, fold=places[unit]) for example, unit in zip(items, units, strict=True)]


def _blocks(example: Example, count: int) -> list[Example]:
    whole, bounds = example.recording, [len(example.recording) * n // count for n in range(count + 1)]
    blocks = {first: whole.sliced(slice(first, stop)) for first, stop in pairwise(bounds)}
    return [
        replace(example, recording=replace(block, fingerprint=f"{whole.fingerprint}:{first}"))
        for first, block in blocks.items()
    ]


def _by_time(
    examples: Examples, lonely: set[int], folds: int, window: int, overlaps: Mapping[str, set[str]]
) -> list[Example]:
    """Cut the segments of the `lonely` classes into blocks that each hold a window, leaving out copies."""
    seen, copies = set[tuple[int, str]](), set[Example]()
    for each in sorted(examples.items, key=lambda each: -len(each.recording)):
        marks = {(each.label, mark) for mark in overlaps.get(each.recording.fingerprint, ())}
        if each.label in lonely and marks & seen:
            copies.add(each)
        else:
            seen |= marks
    if copies:
        notes.info("left out %d segments whose samples are in longer ones too", len(copies))
    kept = [each for each in examples.items if each not in copies]
    segments = Counter(each.label for each in kept if _usable(each, window))
    items = []
    for each in kept:
        wanted = -(-folds // max(segments[each.label], 1)) if each.label in lonely and not each.event else 1
        count = min(wanted, len(each.recording) // window)
        items += _blocks(each, count) if count > 1 else [each]
    return items


def _separable(examples: Examples, folds: int, window: int) -> tuple[str, Sequence[Example], list[int]]:
    """Split each class in the coarsest way that leaves it two units, so one rare class loosens no other.

    Returns the finest way that any class needs, with the examples and their units.
    """
    items: Sequence[Example] = examples.items
    ways: list[tuple[str, _Key]] = [("log", log_key), ("time", id)]
    if any(example.recording.group for example in items):
        ways.insert(0, ("group", lambda example: example.recording.group or log_key(example)))
    keys: dict[int, _Key] = {}
    overlaps = examples.task.overlaps
    lonely = {example.label for example in items}

    def own_key(example: Example) -> Hashable:
        return keys[example.label](example)

    for by, key in ways:
        if keys and len(lonely) < len(keys):
            names = ", ".join(examples.classes[label] for label in sorted(lonely))
            unit = "log" if by == "time" else "group"
            notes.info("only one %s has %s, so the estimate for that may not hold in another", unit, names)
        keys.update(dict.fromkeys(lonely, key))
        if by == "time":
            items = _by_time(examples, lonely, folds, window, overlaps)
        units = _units(items, own_key, overlaps)
        lonely = {label for label, count in _units_per_class(items, units, window).items() if count < 2}
        if not lonely:
            break
    return by, items, units


def split(examples: Examples, folds: int, window: int, seed: int) -> tuple[Examples, CrossValidation]:
    """Give each example its fold, with at most `folds` of them. Blocks of time hold at least `window`."""
    by, items, units = _separable(examples, folds, window)
    counts = _units_per_class(items, units, window)
    for label in (label for label, count in counts.items() if count < 2):
        needed = "two events" if label in examples.events else f"two windows of {window} samples"
        raise MlcError(
            f"the class {examples.classes[label]} has too little to both train and test on",
            f"Record more of it: at least {needed}. Logs that share samples count once.",
        )
    folds = min(folds, max(counts.values()))
    return examples.holding(_deal(items, units, folds, window, seed)), CrossValidation(by, folds)
