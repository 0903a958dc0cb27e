"""Cross-validating hyperparameters. Overlapping sets of folds share the trees that they have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Codes, Floats, Indices
from ...support.kernels import fan_out
from ...support.progress import track
from ..tree.pruning import leaves_of
from .objective import loss
from .selection import ValidationResult, best_alpha_index
from .trainer import Folds, Hyperparameters, Trainer

# Operating points for events, as factors on the cost of a miss. The first wins ties.
_MISS_COSTS = (1.0, 2.0, 0.5, 4.0, 0.25)


@dataclass(frozen=True)
class _FoldPredictions:
    """What one fit predicts on one unseen fold, for each task.

    Every array is indexed first by the cost of a miss and by `ccp_alpha`. `errors` are those of training.
    """

    predicted: list[Codes]
    nodes: Indices
    errors: Floats


class CrossValidator:
    """Validates trials, with a trainer for each rate and power mode. `results` keeps them all, by folds."""

    def __init__(self, trainers: Sequence[Trainer]) -> None:
        self._trainers = {(each.candidates.rate, each.candidates.acc.power): each for each in trainers}
        self.has_events = any(examples.events for examples in trainers[0].tasks)
        self.results: dict[Folds, dict[Hyperparameters, ValidationResult]] = {}
        self._fits: dict[tuple[Hyperparameters, Folds], dict[int, _FoldPredictions]] = {}

    def trainer(self, trial: Hyperparameters) -> Trainer:
        return self._trainers[trial.rate, trial.power]

    def _fit(self, trial: Hyperparameters, folds: Folds) -> dict[int, _FoldPredictions]:
        """Train on these folds, and predict each of the others."""
        trainer = self.trainer(trial)
        validation = trainer.validation_table(trial.window)
        grown = trainer.grow(trial, folds, trainer.search_table(trial.window, trial.augmentation))
        pruned = [
            trainer.prune(trial, folds, grown, cost) for cost in _MISS_COSTS[: None if self.has_events else 1]
        ]
        nodes = np.array([sum(tree.splits.sum(axis=1) for tree in trees) for trees in pruned])
        errors = np.array([np.mean([tree.errors for tree in trees], axis=0) for trees in pruned])

        def predict(task: int, fold: int) -> Codes:
            part = validation.parts[task]
            rows = part.in_folds(frozenset({fold})) + part.first_row
            leaves = leaves_of(grown[task], validation.values, rows)
            return np.array([trees[task].classes[:, leaves] for trees in pruned], np.uint8)

        return {
            fold: _FoldPredictions([predict(task, fold) for task in range(len(grown))], nodes, errors)
            for fold in trainer.folds - folds
        }

    def _result(self, trial: Hyperparameters, folds: Folds) -> ValidationResult:
        trainer = self.trainer(trial)
        fits = {fold: self._fits[trial, folds - {fold}][fold] for fold in sorted(folds)}
        pooled = []
        for task, part in enumerate(trainer.validation_table(trial.window).parts):
            windows = part.windows[np.concatenate([part.in_folds(frozenset({fold})) for fold in fits])]
            predicted = np.concatenate([fit.predicted[task] for fit in fits.values()], axis=-1)
            pooled.append((part.examples, windows, predicted))
        losses = np.mean([loss(*each, trainer.options.miss_weight) for each in pooled], axis=0)
        cost = int(np.sort(losses)[:, :3].mean(axis=1).argmin())  # three sizes even out each other's luck
        errors = np.mean([fit.errors[cost] for fit in fits.values()], axis=0)
        nodes = np.mean([fit.nodes[cost] for fit in fits.values()], axis=0)
        alpha = best_alpha_index(losses[cost], errors)
        held_out = [
            (windows.truth, predicted[cost, alpha].astype(np.int64)) for _, windows, predicted in pooled
        ]
        return ValidationResult(trial, _MISS_COSTS[cost], alpha, losses[cost], nodes, errors, held_out)

    def validate(self, wanted: Iterable[tuple[Folds, Hyperparameters]], stage: str) -> None:
        """Cross-validate each trial within its set of folds, on all cores, and add it to `results`."""
        wanted = [
            (folds, trial) for folds, trial in wanted if trial not in self.results.setdefault(folds, {})
        ]
        fits = dict.fromkeys((trial, folds - {fold}) for folds, trial in wanted for fold in sorted(folds))
        needed = [fit for fit in fits if fit not in self._fits]
        for trial, _ in needed:  # before the threads, which share the tables
            self.trainer(trial).search_table(trial.window, trial.augmentation)
            self.trainer(trial).validation_table(trial.window)
        fitted = track(fan_out(lambda fit: self._fit(*fit), needed), stage, len(needed))
        self._fits.update(zip(needed, list(fitted), strict=True))
        for folds, trial in wanted:
            self.results[folds][trial] = self._result(trial, folds)
