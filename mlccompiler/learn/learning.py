"""From tasks to the program that ships, and to the folds' programs that estimate its accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..devices import Device, get_device
from ..logs import Dataset, at_rate, choose_rate
from ..program import Program
from ..support.durations import window_samples
from ..support.errors import MlcError
from ..tasks.task import Examples, Task, classes_of, prepare
from .folds import CrossValidation, split
from .inputs import choose_candidates
from .options import EFFORTS, TrainingOptions
from .search.cross_validation import CrossValidator
from .search.descent import search
from .search.end_counters import result_codes
from .search.fitting import fit_programs
from .search.selection import ValidationResult
from .search.trainer import Hyperparameters, Trainer
from .search.windows import note_short_logs, usual_window, window_choices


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
    recordings = at_rate(recorded.recordings, rate)
    candidates = choose_candidates(device, rate, recordings, options, template)
    remaining = iter(recordings)
    prepared = [prepare(t, [next(remaining) for _ in t.dataset.recordings], classes_of(t)) for t in tasks]
    for examples in prepared:
        result_codes(examples, device)  # refuses now what does not fit
    fixed = template.window if template else options.window
    windows = window_choices(
        prepared, candidates, options, None if fixed is None else window_samples(fixed, rate)
    )
    effort = EFFORTS[options.effort]
    dealt, splits = zip(
        *(split(each, effort.folds, windows[-1], options.seed) for each in prepared), strict=True
    )
    return Trainer(candidates, dealt, windows, options, effort, bool(template or options.features)), splits


def _first_trial(trainer: Trainer) -> Hyperparameters:
    bank, window = trainer.candidates, usual_window(trainer.windows, trainer.candidates.rate)
    return Hyperparameters(bank.rate, bank.acc.power, bank.sensors_read, window, "strong", bool(bank.filters))


def learn(tasks: Sequence[Task], options: TrainingOptions, template: Program | None = None) -> Learned:
    """Search and fit on all folds, and again without each fold. A `template` fixes all but the trees."""
    device = get_device(options.device or "")
    _require_trainable(tasks, device, options)
    trainer, splits = _set_up(tasks, device, options, template)
    validator, everything = CrossValidator([trainer]), trainer.folds
    without = {fold: everything - {fold} for fold in sorted(everything)}
    results = search(validator, [everything, *without.values()], _first_trial(trainer))
    programs = fit_programs(validator, results)
    for examples in trainer.tasks:
        note_short_logs(examples, programs[everything].window)
    return Learned(
        programs[everything],
        {fold: programs[rest] for fold, rest in without.items()},
        [LearnedTask(examples, splits[index], [index]) for index, examples in enumerate(trainer.tasks)],
        results[everything],
        list(validator.results[everything].values()),
    )


def cross_validate(program: Program, examples: Examples) -> ValidationResult:
    """Quickly validate a tree on just the program's features and window, in the examples' own folds."""
    options = TrainingOptions(max_nodes=max(64, 2 * len(examples.classes)))
    trainer = Trainer(program, [examples], [program.window], options, EFFORTS["fast"], pinned=True)
    validator, trial = CrossValidator([trainer]), replace(_first_trial(trainer), augmentation="none")
    validator.validate([(trainer.folds, trial)], "drawing the report")
    return validator.results[trainer.folds][trial]
