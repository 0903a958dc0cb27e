"""Result codes, and the end counters of the meta-classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...devices import Device
from ...image.evidence import CONFIRMED_SUBGROUPS
from ...scoring.predictions import class_numbers
from ...scoring.smoothing import SPELL_SECONDS, score_spells, string_spells
from ...support.arrays import Indices
from ...tasks.task import Examples

# A false change of the output is taken to be as bad as this long with the wrong one.
_SECONDS_PER_FALSE_CHANGE = 2.0


@dataclass(frozen=True)
class Smoothing:
    """`loss` is the share of time that the output is wrong or late, plus a charge for each false change."""

    end_counters: tuple[int, ...]
    loss: float


def result_codes(examples: Examples, device: Device) -> tuple[int, ...]:
    """The result code of each class, in the order of `examples.classes`."""
    codes = device.assign_codes(examples.classes, examples.task.codes)
    return tuple(codes[name] for name in examples.classes)


def _tunable(examples: Examples, device: Device, codes: Sequence[int]) -> set[int]:
    """An event's subgroup keeps 0, so that one window shows it. So do all where a code's is in doubt."""
    if any(code not in device.subgroup_codes(device.subgroup(code)) for code in codes):
        return set()
    lasting, events = ({device.subgroup(codes[i]) for i in of} for of in (examples.lasting, examples.events))
    return (lasting - events) & set(range(CONFIRMED_SUBGROUPS))


def tune_smoothing(
    examples: Examples, device: Device, truth: Indices, given: Indices, seconds: float, most: int
) -> Smoothing:
    """From the classes of held-out windows of this many `seconds`, with end counters up to `most`."""
    spells, codes = string_spells(truth, examples.lasting, seconds), result_codes(examples, device)
    if spells is None:
        return Smoothing(examples.task.end_counters or (), seconds / SPELL_SECONDS)
    results = np.array(codes, np.uint8)[given[spells.windows.ravel()]]
    classes = class_numbers(dict(zip(codes, examples.classes, strict=True)), examples)

    @cache
    def loss(counters: tuple[int, ...]) -> float:
        scored = score_spells(spells, results, device, counters, classes)
        return 1 - scored.accuracy + scored.false_changes_per_minute * _SECONDS_PER_FALSE_CHANGE / 60

    best = examples.task.end_counters
    if best is None:
        groups, values = _tunable(examples, device, codes), range(min(most, device.max_end_counter) + 1)
        best = min((tuple(v * (g in groups) for g in range(CONFIRMED_SUBGROUPS)) for v in values), key=loss)
        for group in sorted(groups):
            best = min(((*best[:group], value, *best[group + 1 :]) for value in values), key=loss)
    return Smoothing(best, loss(best))
