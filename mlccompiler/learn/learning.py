"""From tasks to the program that ships, and to the folds' programs that estimate its accuracy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..devices import Device, get_device
from ..logs import Dataset, at_rate, choose_rate
from ..program import Program
from ..support.durations import window_samples
from ..support.errors import MlcError, silenced
from ..tasks.task import Examples, Task, classes_of, note_short_logs, prepare
from .folds import CrossValidation, split
from .inputs import choose_candidates
from .options import EFFORTS, TrainingOptions
from .search.cross_validation import CrossValidator
from .search.descent import search
from .search.end_counters import result_codes
from .search.fitting import fit_programs
from .search.selection import ValidationResult
from .search.trainer import Folds, Hyperparameters, Trainer
from .search.windows import usual_window, window_choices


@dataclass(frozen=True)
class LearnedTask:
    """A task's examples, how they were dealt into folds, and the indices of the trees that serve it."""

    examples: Examples
    split: CrossValidation
    trees: Sequence[int]


@dataclass(frozen=True)
class Learned:
    """The program that ships, from the `chosen` one of the `trials`. `fold_programs[n]` never saw fold n."""

    program: Program
    fold_programs: dict[int, Program]
    tasks: Sequence[LearnedTask]
    chosen: ValidationResult
    trials: Sequence[ValidationResult]


def _require_trainable(tasks: Sequence[Task], device: Device, options: TrainingOptions) -> None:
    if len(tasks) > device.max_trees:
        raise MlcError(
            f"{len(tasks)} trees are more than the {device.max_trees} of {device.name}", "Use fewer."
        )
    if options.max_nodes and options.max_nodes < len(tasks):
        raise MlcError(f"{len(tasks)} trees need a node each", f"Give --max-nodes {len(tasks)} or more.")
    for task in tasks:
        if len(classes_of(task)) < 2:
            raise MlcError(
                f"{f'the tree {task.name}' if task.name else 'the data'} has a single class, "
                f"{task.dataset.classes[0]}, and a tree needs two or more to tell apart",
                "Add logs of another class, such as the sensor at rest, in a folder of its own.",
            )
        phone = next((each for each in task.dataset.recordings if each.from_phone), None)
        if phone and not options.any_orientation:
            raise MlcError(
                f"{phone.name} was recorded on a phone, whose axes are not those of your sensor",
                "Map them with --axes, as in --axes y,-x,z, or train on norms alone with --any-orientation.",
            )


def _set_up(
    tasks: Sequence[Task], device: Device, options: TrainingOptions, template: Program | None
) -> tuple[Trainer, Sequence[CrossValidation]]:
    """Bring the logs to the core's rate, choose the candidates and windows, and deal the folds."""
    recorded = Dataset(each for task in tasks for each in task.dataset.recordings)
    rates = device.all_rates if options.rate else device.rates
    rate = template.rate if template else choose_rate(recorded, rates, options.rate)
    recordings = at_rate(recorded.recordings, rate, equal_rates=True)
    candidates = choose_candidates(device, rate, recordings, options, template)
    remaining = iter(recordings)
    prepared = [prepare(t, [next(remaining) for _ in t.dataset.recordings], classes_of(t)) for t in tasks]
    for examples in prepared:
        result_codes(examples, device)  # refuses now what does not fit
    fixed, pinned = template.window if template else options.window, bool(template or options.features)
    windows = window_choices(
        prepared, candidates, options, None if fixed is None else window_samples(fixed, rate), pinned
    )
    effort = EFFORTS[options.effort]
    dealt, splits = zip(
        *(split(each, effort.folds, windows[-1], options.seed) for each in prepared), strict=True
    )
    return Trainer(candidates, dealt, windows, options, effort, pinned), splits


def _first_trial(trainer: Trainer) -> Hyperparameters:
    bank, window = trainer.candidates, usual_window(trainer.windows, trainer.candidates.rate)
    return Hyperparameters(bank.rate, bank.acc.power, bank.sensors_read, window, "strong", bool(bank.filters))


def _search_and_fit(
    trainer: Trainer, fold_sets: Sequence[Folds]
) -> tuple[dict[Folds, Program], CrossValidator, ValidationResult]:
    """Fit the best program on each set of folds. Also returns the result that won on the first."""
    validator = CrossValidator([trainer])
    results = search(validator, fold_sets, _first_trial(trainer))
    return fit_programs(validator, results), validator, results[fold_sets[0]]


def _redealt(trainer: Trainer, folds: Folds) -> Trainer | None:
    """Deal these folds' examples anew if a class is in only one of them, where it cannot be validated.

    A lone log is then split into blocks of time. None if there is no need, or too little to split.
    """
    tasks = [each.holding(item for item in each.items if item.fold in folds) for each in trainer.tasks]
    spread = (len(set(each.folds[each.labels == label])) for each in tasks for label in set(each.labels))
    for count in range(len(trainer.windows), 0, -1) if min(spread) < 2 else ():
        windows, options = trainer.windows[:count], trainer.options
        with suppress(MlcError), silenced():
            dealt = [split(each, trainer.effort.folds, windows[-1], options.seed)[0] for each in tasks]
            return Trainer(trainer.candidates, dealt, windows, options, trainer.effort, trainer.pinned)
    return None


def learn(tasks: Sequence[Task], options: TrainingOptions, template: Program | None = None) -> Learned:
    """Search and fit on all folds, and again without each fold. A `template` fixes all but the trees."""
    device = get_device(options.device or "")
    _require_trainable(tasks, device, options)
    trainer, splits = _set_up(tasks, device, options, template)
    without = {fold: trainer.folds - {fold} for fold in sorted(trainer.folds)}
    redealt = {folds: own for folds in without.values() if (own := _redealt(trainer, folds))}
    programs, validator, chosen = _search_and_fit(
        trainer, [trainer.folds, *(f for f in without.values() if f not in redealt)]
    )
    for folds in list(redealt):
        own = redealt.pop(folds)  # and with it its tables, once it is done
        programs[folds] = _search_and_fit(own, [own.folds])[0][own.folds]
    for examples in trainer.tasks:
        note_short_logs(examples, programs[trainer.folds].window)
    return Learned(
        programs[trainer.folds],
        {fold: programs[rest] for fold, rest in without.items()},
        [LearnedTask(examples, splits[index], [index]) for index, examples in enumerate(trainer.tasks)],
        chosen,
        list(validator.results[trainer.folds].values()),
    )


def cross_validate(program: Program, examples: Examples) -> ValidationResult:
    """Quickly validate a tree on just the program's features and window, in the examples' own folds."""
    options = TrainingOptions(max_nodes=max(64, 2 * len(examples.classes)))
    trainer = Trainer(program, [examples], [program.window], options, EFFORTS["fast"], pinned=True)
    validator, trial = CrossValidator([trainer]), replace(_first_trial(trainer), augmentation="none")
    validator.validate([(trainer.folds, trial)], "drawing the report")
    return validator.results[trainer.folds][trial]
