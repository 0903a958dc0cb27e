"""The search: one choice at a time is changed, and kept if it validates better across the folds.

It runs once on all folds, for the program that ships, and once without each fold, for an estimate that no
choice has seen. The runs share their trees.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...devices import get_device
from ...program import Sensor
from ...support.arrays import Codes, Floats, Indices
from ...support.kernels import fan_out
from ...support.progress import track
from ..tree.pruning import leaves_of
from .end_counters import Smoothing, tune_smoothing
from .objective import loss
from .trainer import NODE_PRICES, VARIATIONS, Choice, Folds, Trainer
from .validation import Verdict, best_price, with_inputs, with_robustness
from .windows import most_end_counter

# Operating points for events, as factors on the cost of a miss. The first wins ties.
BIASES = (1.0, 2.0, 0.5, 4.0, 0.25)

_MOTION_SECONDS = 2
_LOSS_PER_SECOND_OF_EVENT_DELAY = 0.001


@dataclass(frozen=True)
class Effort:
    """Rows are the most windows in a table. `copies` is the most that one recorded window is drawn."""

    folds: int
    search_rows: int
    final_rows: int
    validation_rows: int
    copies: int


EFFORTS = {
    "fast": Effort(3, 6_000, 20_000, 6_000, 4),
    "normal": Effort(5, 24_000, 80_000, 14_000, 16),
    "thorough": Effort(6, 60_000, 250_000, 30_000, 48),
}


@dataclass(frozen=True)
class _Answers:
    """One trial's classes for validation windows, by task, then bias, price and window.

    Its `nodes` and training `errors` are by bias and price.
    """

    given: list[Codes]
    nodes: Indices
    errors: Floats


class Search:
    """`windows` rise. `verdicts` keeps all that was tried, by the folds that it was tried on."""

    def __init__(self, trainer: Trainer, windows: Sequence[int], effort: Effort) -> None:
        self.trainer, self.windows, self.effort = trainer, windows, effort
        self.has_events = any(examples.events for examples in trainer.tasks)
        self.biases = BIASES if self.has_events else BIASES[:1]
        self.validation = cache(lambda window: trainer.validation(window, effort.validation_rows))
        self.verdicts: dict[Folds, dict[Choice, Verdict]] = {}
        self._training = cache(
            lambda window, level: trainer.training(window, level, self.rows(window, effort.search_rows))
        )
        self._answers: dict[tuple[Choice, Folds], dict[int, _Answers]] = {}

    def rows(self, window: int, most: int) -> int:
        """Few logs need few rows, but still enough to show how each may vary."""
        samples = sum(len(each.recording) for examples in self.trainer.tasks for each in examples.items)
        # Short windows cut the same motion into more pieces, which need no more copies.
        recorded = samples // max(window, int(_MOTION_SECONDS * self.trainer.bank.rate))
        wanted = recorded * self.effort.copies * most // self.effort.search_rows
        return int(np.clip(wanted, most // 12, most))

    def _answer(self, choice: Choice, folds: Folds) -> dict[int, _Answers]:
        """For each fold that the trees did not see."""
        training, validation = self._training(choice.window, choice.variation), self.validation(choice.window)
        trial = self.trainer.trial(
            choice, folds, training, self.trainer.allowed(choice, [training, validation])
        )
        pruned = [trial.pruned(bias) for bias in self.biases]
        nodes = np.array([sum(tree.splits.sum(axis=1) for tree in trees) for trees in pruned])
        errors = np.array([np.mean([tree.errors for tree in trees], axis=0) for trees in pruned])
        answers = {}
        for fold in self.all_folds - folds:
            given = []
            for task, part in enumerate(validation.parts):
                rows = part.in_folds(frozenset({fold})) + part.first_row
                leaves = leaves_of(trial.trees[task], validation.values, rows)
                given.append(np.array([trees[task].classes[:, leaves] for trees in pruned], np.uint8))
            answers[fold] = _Answers(given, nodes, errors)
        return answers

    @property
    def all_folds(self) -> Folds:
        return frozenset(fold for examples in self.trainer.tasks for fold in examples.folds.tolist())

    def _verdict(self, choice: Choice, folds: Folds) -> Verdict:
        answers = {fold: self._answers[choice, folds - {fold}][fold] for fold in sorted(folds)}
        pooled = []
        for task, part in enumerate(self.validation(choice.window).parts):
            windows = part.windows[np.concatenate([part.in_folds(frozenset({fold})) for fold in answers])]
            pooled.append(
                (part.examples, windows, np.concatenate([a.given[task] for a in answers.values()], axis=-1))
            )
        losses = np.mean([loss(*each, self.trainer.options.miss_weight) for each in pooled], axis=0)
        bias = int(np.sort(losses)[:, :3].mean(axis=1).argmin())  # three sizes even out each other's luck
        errors = np.mean([each.errors[bias] for each in answers.values()], axis=0)
        price = best_price(losses[bias], errors)
        nodes = np.mean([each.nodes[bias] for each in answers.values()], axis=0)
        held_out = [(windows.truth, given[bias, price].astype(np.int64)) for _, windows, given in pooled]
        return Verdict(choice, self.biases[bias], price, losses[bias], nodes, errors, held_out)

    def _assess(self, wanted: Iterable[tuple[Folds, Choice]], stage: str) -> None:
        wanted = [(folds, choice) for folds, choice in wanted if choice not in self.verdicts[folds]]
        trials = dict.fromkeys((choice, folds - {fold}) for folds, choice in wanted for fold in sorted(folds))
        needed = [trial for trial in trials if trial not in self._answers]
        for choice in dict.fromkeys(choice for choice, _ in needed):  # before the threads, which share them
            self._training(choice.window, choice.variation)
            self.validation(choice.window)
        answers = track(fan_out(lambda trial: self._answer(*trial), needed), stage, len(needed))
        self._answers.update(zip(needed, list(answers), strict=True))
        for folds, choice in wanted:
            self.verdicts[folds][choice] = self._verdict(choice, folds)

    def smoothing(self, verdict: Verdict) -> list[Smoothing]:
        """The best meta-classifier for each task."""
        bank = self.trainer.bank
        seconds = verdict.choice.window / bank.rate
        most = most_end_counter(self.trainer.options, seconds)
        return [
            tune_smoothing(examples, get_device(bank.device), truth, given, seconds, most)
            for examples, (truth, given) in zip(self.trainer.tasks, verdict.held_out, strict=True)
        ]

    def _with_delay(self, verdict: Verdict) -> float:
        """Half the error per window and half that of the output, which a longer window makes late."""
        if self.has_events:
            return (
                verdict.loss
                + _LOSS_PER_SECOND_OF_EVENT_DELAY * verdict.choice.window / self.trainer.bank.rate
            )
        # Trees share one delay, so an easy tree must not dilute the errors of a hard one.
        return verdict.loss * len(self.trainer.tasks) + max(each.loss for each in self.smoothing(verdict))

    def _other_windows(self, choice: Choice) -> Iterator[Choice]:
        place = self.windows.index(choice.window)
        return (replace(choice, window=window) for window in self.windows[max(place - 1, 0) : place + 2])

    def _other_variations(self, choice: Choice) -> Iterator[Choice]:
        names = list(VARIATIONS)
        yield replace(choice, variation=names[max(names.index(choice.variation) - 1, 0)])

    def _fewer_sensors(self, choice: Choice) -> Iterator[Choice]:
        for sensor in (Sensor.EXTERNAL, Sensor.GYRO):
            if rest := tuple(each for each in choice.sensors if each != sensor):
                yield replace(choice, sensors=rest)

    def _without_filters(self, choice: Choice) -> Iterator[Choice]:
        yield replace(choice, filters=False)

    def _stages(
        self,
    ) -> Iterator[tuple[str, Callable[[Choice], Iterator[Choice]], Callable[[Verdict], float]]]:
        yield "choosing how far to vary the logs", self._other_variations, with_robustness
        if len(self.windows) > 1:
            yield "choosing the window", self._other_windows, self._with_delay
        if not (self.trainer.pinned or self.trainer.options.sensors):
            yield "choosing the sensors", self._fewer_sensors, with_inputs
        if not self.trainer.pinned:
            yield "choosing filters", self._without_filters, with_inputs

    def run(self, fold_sets: Sequence[Folds], start: Choice) -> list[Verdict]:
        """The best choice for each set of folds, judged on those folds alone."""
        current = {folds: start for folds in fold_sets if len(folds) > 1}
        self.verdicts = {folds: {} for folds in current}
        for stage, others, cost in self._stages():
            moving = list(current)
            while moving:
                options = {
                    folds: dict.fromkeys([current[folds], *others(current[folds])]) for folds in moving
                }
                self._assess(((folds, choice) for folds in moving for choice in options[folds]), stage)
                best = {f: min((self.verdicts[f][c] for c in options[f]), key=cost).choice for f in moving}
                moving = [folds for folds in moving if best[folds] != current[folds]]
                current |= best
        # A single fold cannot validate anything, so it takes the start, at a size that fits well.
        nothing, unknown = np.zeros(0, np.int64), np.zeros(len(NODE_PRICES))
        blind = Verdict(
            start, 1.0, 0, unknown, unknown, unknown, [(nothing, nothing)] * len(self.trainer.tasks)
        )
        return [self.verdicts[folds][current[folds]] if folds in current else blind for folds in fold_sets]
