"""The search: one hyperparameter at a time is changed, and kept if it validates better."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...program import Sensor
from ..augmentation import AUGMENTATIONS
from .cross_validation import CrossValidator
from .end_counters import tune_end_counters
from .selection import ValidationResult, with_inputs, with_robustness
from .trainer import CCP_ALPHAS, Folds, Hyperparameters, Trainer

_LOSS_PER_SECOND_OF_EVENT_DELAY = 0.001

_Neighbours = Callable[[Hyperparameters, Trainer], Iterator[Hyperparameters]]


def _weaker_augmentation(trial: Hyperparameters, trainer: Trainer) -> Iterator[Hyperparameters]:
    names = list(AUGMENTATIONS)
    yield replace(trial, augmentation=names[max(names.index(trial.augmentation) - 1, 0)])


def _other_windows(trial: Hyperparameters, trainer: Trainer) -> Iterator[Hyperparameters]:
    place = trainer.windows.index(trial.window)
    yield from (replace(trial, window=window) for window in trainer.windows[max(place - 1, 0) : place + 2])
    if trainer.options.max_latency and trainer.options.meta and not trainer.pinned:
        yield from (replace(trial, smoothing_share=share) for share in (0.0, 0.5, 1.0))


def _without_gyroscope(trial: Hyperparameters, trainer: Trainer) -> Iterator[Hyperparameters]:
    if Sensor.ACC in trial.sensors and not (trainer.pinned or trainer.options.sensors):
        yield replace(trial, sensors=(Sensor.ACC,))


def _without_filters(trial: Hyperparameters, trainer: Trainer) -> Iterator[Hyperparameters]:
    yield trial if trainer.pinned else replace(trial, filters=False)


def _with_delay(validator: CrossValidator, result: ValidationResult) -> float:
    """Add to the loss per window that of the output register, which a longer window makes late."""
    trial, trainer = result.trial, validator.trainer(result.trial)
    if validator.has_events:
        return result.loss + _LOSS_PER_SECOND_OF_EVENT_DELAY * trial.window / trial.rate
    # Trees share one delay, so an easy tree must not dilute the errors of a hard one.
    tasks, memory = range(len(trainer.tasks)), int(trainer.memories(trial).max())
    return result.loss * len(tasks) + max(
        tune_end_counters(trainer, result, task, memory).loss for task in tasks
    )


def search(
    validator: CrossValidator, fold_sets: Sequence[Folds], start: Hyperparameters
) -> dict[Folds, ValidationResult]:
    """Find the best hyperparameters for each set of folds, judged on those folds alone."""
    stages: list[tuple[str, _Neighbours, Callable[[ValidationResult], float]]] = [
        ("choosing the augmentation", _weaker_augmentation, with_robustness),
        ("choosing the window", _other_windows, partial(_with_delay, validator)),
        ("choosing the sensors", _without_gyroscope, with_inputs),
        ("choosing filters", _without_filters, with_inputs),
    ]
    best, results = {folds: start for folds in fold_sets if len(folds) > 1}, validator.results
    for stage, neighbours, cost in stages:
        moving = list(best)
        while moving:
            trials = {f: [best[f], *neighbours(best[f], validator.trainer(best[f]))] for f in moving}
            validator.validate(((folds, trial) for folds in moving for trial in trials[folds]), stage)
            winners = {
                f: min((results[f][t] for t in dict.fromkeys(trials[f])), key=cost).trial for f in moving
            }
            moving = [folds for folds in moving if winners[folds] != best[folds]]
            best |= winners
    # A single fold that is too small to split cannot validate anything, so it takes the start.
    nothing, unknown = np.zeros(0, np.int64), np.zeros(len(CCP_ALPHAS))
    tasks = len(validator.trainer(start).tasks)
    blind = ValidationResult(start, 1.0, 0, unknown, unknown, unknown, [(nothing, nothing)] * tasks)
    return {folds: results[folds][best[folds]] if folds in best else blind for folds in fold_sets}
