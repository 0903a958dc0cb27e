"""Tuning the end counters of the meta-classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...devices import Device
from ...image.evidence import CONFIRMED_SUBGROUPS
from ...scoring.predictions import class_numbers
from ...scoring.smoothing import RUN_SECONDS, arrange_runs, score_runs
from ...simulator.decisions import smooth_codes
from ...support.arrays import Indices
from ...tasks.task import Examples
from .selection import ValidationResult
from .trainer import Trainer
from .windows import most_end_counter

# A false change of the output is taken to be as bad as this long with the wrong one.
_SECONDS_PER_FALSE_CHANGE = 2.0


@dataclass(frozen=True)
class Smoothing:
    """End counters and their loss: the share of time that the output is wrong or late, plus false changes."""

    end_counters: tuple[int, ...]
    loss: float


def result_codes(examples: Examples, device: Device) -> tuple[int, ...]:
    """List the result code of each class, in the order of `examples.classes`."""
    codes = device.assign_codes(examples.classes, examples.task.codes, examples.task.retired_codes)
    return tuple(codes[name] for name in examples.classes)


def _tunable(examples: Examples, device: Device, codes: Sequence[int]) -> set[int]:
    """Find the subgroups that may be smoothed: none with an event, and none if a code's is in doubt."""
    if any(code not in device.subgroup_codes(device.subgroup(code)) for code in codes):
        return set()
    lasting, events = ({device.subgroup(codes[i]) for i in of} for of in (examples.lasting, examples.events))
    return (lasting - events) & set(range(CONFIRMED_SUBGROUPS))


def _tune(
    examples: Examples, device: Device, truth: Indices, predicted: Indices, seconds: float, most: int
) -> Smoothing:
    """Tune end counters up to `most`, on held-out windows of this many `seconds`."""
    runs, codes = arrange_runs(truth, examples.lasting, seconds), result_codes(examples, device)
    if runs is None:
        return Smoothing(examples.task.end_counters or (), seconds / RUN_SECONDS)
    results = np.array(codes, np.uint8)[predicted[runs.windows.ravel()]]
    classes = class_numbers(dict(zip(codes, examples.classes, strict=True)), examples)

    @cache
    def loss(counters: tuple[int, ...]) -> float:
        scored = score_runs(runs, classes[smooth_codes(device, counters, results)])
        return 1 - scored.accuracy + scored.false_changes_per_minute * _SECONDS_PER_FALSE_CHANGE / 60

    best = examples.task.end_counters
    if best is None:
        groups, values = _tunable(examples, device, codes), range(min(most, device.max_end_counter) + 1)
        best = min((tuple(v * (g in groups) for g in range(CONFIRMED_SUBGROUPS)) for v in values), key=loss)
        for group in sorted(groups):
            best = min(((*best[:group], value, *best[group + 1 :]) for value in values), key=loss)
    return Smoothing(best, loss(best))


def tune_end_counters(trainer: Trainer, result: ValidationResult, task: int, memory: int) -> Smoothing:
    """Find a task's best meta-classifier from a trial's held-out windows, for features with this `memory`."""
    trial, (truth, predicted) = result.trial, result.held_out[task]
    most = most_end_counter(trainer.options, trial.rate, trial.window, memory)
    return _tune(trainer.tasks[task], trainer.device, truth, predicted, trial.window / trial.rate, most)
