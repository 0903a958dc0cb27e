"""From tasks to the program that ships, and the folds' programs that estimate its accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..devices import Device, get_device, is_near
from ..formats.signal_tables import filters_and_features
from ..logs import Dataset, Recording, at_rate, choose_rate
from ..pipeline.options import BuildOptions
from ..program import XYZ, Program, Sensor, Tree
from ..program.limits import check
from ..simulator.inputs import require_sensors
from ..simulator.pipeline import note_clipping, require_axes, require_simulable
from ..support.errors import MlcError, notes
from ..support.kernels import fan_out
from ..support.progress import track
from ..tasks.task import Examples, Task, classes_of, prepare
from .assembly import with_codes, without_unused
from .candidates import FULL_BAND, filter_bank, with_candidates
from .folds import Split, split
from .search.descent import EFFORTS, Search
from .search.end_counters import result_codes
from .search.trainer import VARIATIONS, Choice, Folds, Trainer, Trial
from .search.validation import Verdict
from .search.windows import DEFAULT_LATENCY, note_short_logs, usual_window, window_choices
from .sensor_settings import front_end, usable_sensors


@dataclass(frozen=True)
class Learned:
    """`fold_programs[n]` has seen nothing of fold n. `tried` led to `chosen`, and so to `program`."""

    program: Program
    fold_programs: dict[int, Program]
    tasks: tuple[Examples, ...]
    splits: tuple[Split, ...]
    chosen: Verdict
    tried: tuple[Verdict, ...]


def _require_trainable(tasks: Sequence[Task], device: Device, options: BuildOptions) -> None:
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


def _band(recordings: Sequence[Recording], rate: float) -> float:
    """The share of the rate that every log fills."""
    slowest = min(each.recorded_rate or rate for each in recordings)
    if slowest >= rate or is_near(slowest, rate):
        return FULL_BAND
    notes.info(
        "the logs hold nothing above %.3g Hz, so peak counts and filters above that are left out", slowest / 2
    )
    return FULL_BAND * slowest / rate


def _pinned(device: Device, rate: float, recordings: Sequence[Recording], options: BuildOptions) -> Program:
    filters, features = filters_and_features(options.filters, options.features, device, rate)
    sensors = [s for s in Sensor if s in {f.signal.sensor for f in features} | {f.sensor for f in filters}]
    return replace(front_end(device, rate, sensors, recordings, options), filters=filters, features=features)


def _bank(device: Device, rate: float, recordings: Sequence[Recording], options: BuildOptions) -> Program:
    if options.filters:
        raise MlcError(
            "[filters] pins filters, and no feature reads them", "Pin the features too, in [features]."
        )
    sensors = usable_sensors(device, recordings, options)
    front = front_end(device, rate, sensors, recordings, options)
    band, settling = _band(recordings, rate), int((options.max_latency or DEFAULT_LATENCY) * rate)
    shapes = filter_bank(band, settling) if options.filter_bank else ()
    return with_candidates(front, sensors, shapes, options.any_orientation, peaks=band >= FULL_BAND)


def _require_pinnable(template: Program, recordings: Sequence[Recording], options: BuildOptions) -> None:
    check(template)
    require_simulable(template)
    for each in recordings:
        require_sensors(each.samples, template.sensors_read, each.name, "a pinned feature reads it")
    if options.any_orientation and any(feature.signal.axis in XYZ for feature in template.features):
        raise MlcError(
            "--any-orientation keeps to norms, and a pinned feature reads an axis", "Pin only V and V2."
        )


def _program(search: Search, trial: Trial, verdict: Verdict) -> Program:
    trainer, trees = trial.trainer, []
    sizes = trial.pruned(verdict.bias)
    price = verdict.price_for(sizes)
    for examples, pruned, smoothing in zip(trainer.tasks, sizes, search.smoothing(verdict), strict=True):
        codes = result_codes(examples, get_device(trainer.bank.device))
        nodes, labels = (
            with_codes(pruned.nodes(price), codes),
            zip(codes, examples.classes, strict=True),
        )
        trees.append(
            Tree(nodes, tuple(labels), smoothing.end_counters, trainer.options.pins, examples.task.name)
        )
    program = replace(trainer.bank, window=verdict.choice.window, trees=tuple(trees))
    return program if trainer.pinned else without_unused(program)


def _fit_alike(search: Search, verdicts: dict[Folds, Verdict]) -> dict[Folds, Program]:
    """The final trees of verdicts that share a window and variation, from more rows than the search used."""
    trainer, shared = search.trainer, next(iter(verdicts.values())).choice
    rows = search.rows(shared.window, search.effort.final_rows)
    training = trainer.training(shared.window, shared.variation, rows)

    def fit(folds: Folds) -> Program:
        choice = verdicts[folds].choice
        allowed = trainer.allowed(choice, [training, search.validation(choice.window)])
        return _program(
            search, trainer.trial(choice, folds, training, allowed, by_group=True), verdicts[folds]
        )

    return dict(zip(verdicts, fan_out(fit, verdicts), strict=True))


def _fit(search: Search, verdicts: dict[Folds, Verdict]) -> dict[Folds, Program]:
    alike: dict[tuple[int, str], dict[Folds, Verdict]] = defaultdict(dict)
    for folds, verdict in verdicts.items():
        alike[verdict.choice.window, verdict.choice.variation][folds] = verdict
    fitted = (_fit_alike(search, group) for group in track(alike.values(), "training"))
    return {folds: program for group in fitted for folds, program in group.items()}


def learn(tasks: Sequence[Task], options: BuildOptions, template: Program | None = None) -> Learned:
    """A `template` fixes everything but the trees."""
    device = get_device(template.device if template else options.device or "")
    _require_trainable(tasks, device, options)
    recorded = Dataset(each for task in tasks for each in task.dataset.recordings)
    rate = (
        template.rate
        if template
        else choose_rate(recorded, device.all_rates if options.rate else device.rates, options.rate)
    )
    recordings = at_rate(recorded.recordings, rate)
    window = template.window if template else options.window_samples(rate)
    pinned = template or (_pinned(device, rate, recordings, options) if options.features else None)
    if pinned:
        _require_pinnable(pinned, recordings, options)
    bank = pinned or _bank(device, rate, recordings, options)
    require_axes(bank, recordings)
    note_clipping(bank, recordings)

    remaining = iter(recordings)
    prepared = [
        prepare(task, [next(remaining) for _ in task.dataset.recordings], classes_of(task)) for task in tasks
    ]
    for examples in prepared:
        result_codes(examples, device)  # refuses now what does not fit
    windows = window_choices(prepared, device, rate, options, window)
    effort = EFFORTS[options.effort]
    dealt, splits = zip(
        *(split(each, effort.folds, windows[-1], options.seed) for each in prepared), strict=True
    )

    search = Search(Trainer(bank, dealt, options, pinned is not None), windows, effort)
    everything = search.all_folds
    fold_sets = [everything, *(everything - {fold} for fold in sorted(everything))]
    start = Choice(usual_window(windows, rate), list(VARIATIONS)[-1], bank.sensors_read, bool(bank.filters))
    verdicts = dict(zip(fold_sets, search.run(fold_sets, start), strict=True))
    programs = _fit(search, verdicts)
    for examples in dealt:
        note_short_logs(examples, programs[everything].window)
    return Learned(
        programs[everything],
        {fold: programs[everything - {fold}] for fold in sorted(everything)},
        dealt,
        splits,
        verdicts[everything],
        tuple(search.verdicts[everything].values()),
    )
