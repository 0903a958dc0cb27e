"""From any source to a program and its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..devices import get_device
from ..formats import read_source
from ..formats.build_folder import PROGRAM_FILE
from ..formats.reading import C_SUFFIXES
from ..formats.settings import Settings, is_settings, read_settings
from ..formats.writing import whole_program
from ..learn.learning import learn
from ..logs import Dataset, Recording, read_labelled_logs
from ..logs.entries import open_entry
from ..logs.layout import all_logs
from ..program import Program, Sensor
from ..scoring.predictions import Outcome
from ..support.errors import MlcError, notes
from ..support.manifest import MANIFEST
from ..tasks.task import Task
from .evaluation import evaluate_outcomes, outcomes_of, part_of
from .metrics import Metrics, describe, held_out, measure
from .options import BuildOptions, TreeOptions
from .project import Project, data_paths, read_tasks

_PROGRAM_SUFFIXES = (".toml", ".ucf", ".json", ".bin", *C_SUFFIXES)
_OUTPUT_OPTIONS = {"device", "name", "board", "report", "logs", "seed", "effort"}
_TREE_OPTIONS = {
    "max_nodes",
    "max_latency",
    "meta",
    "tilt",
    "any_orientation",
    "events",
    "miss_weight",
    "codes",
}


@dataclass(frozen=True)
class Build:
    """`held_out` has, for each tree, what the folds' programs answered. Untrained trees have none.

    `tested` has what the program itself answered on the logs under test/.
    """

    program: Program
    metrics: Metrics
    held_out: tuple[Sequence[Outcome], ...] = field(default=(), repr=False)
    tested: tuple[Outcome | None, ...] = field(default=(), repr=False)


def _refuse_options(options: BuildOptions, usable: set[str], source: Path) -> None:
    defaults = BuildOptions()
    if given := sorted(
        name
        for name in BuildOptions.model_fields.keys() - usable
        if getattr(options, name) != getattr(defaults, name)
    ):
        raise MlcError(
            f"{source} already settles what these options would set: {', '.join(given)}",
            "Leave them out and edit that file, or build from the logs.",
        )


def _stated_part(tasks: Sequence[Task]) -> str:
    parts = {each.part for task in tasks for each in task.dataset.recordings}
    if len(parts) != 1 or not (part := parts.pop()):
        raise MlcError(
            "nothing says which part to build for",
            "Add --device, as in --device lsm6dsox; `mlcc devices` lists them.",
        )
    notes.info("building for %s, which the logs were recorded on", part)
    return part


def _with_test_scores(metrics: Metrics, tested: Sequence[Outcome | None]) -> Metrics:
    scores = evaluate_outcomes(tested).trees
    return replace(
        metrics, trees=tuple(replace(tree, test=s) for tree, s in zip(metrics.trees, scores, strict=True))
    )


def _training_part(task: Task) -> Task | None:
    """Without the copies of test logs, since nothing under test/ may have been seen."""
    tested = {each.fingerprint: each.name for each in task.dataset.recordings if each.split == "test"}
    copies = [each for each in task.dataset.recordings if each.split != "test" and each.fingerprint in tested]
    if copies:
        notes.info(
            "%s is a copy of %s, so training leaves it out%s",
            copies[0].name or "a recording",
            tested[copies[0].fingerprint] or "one under test/",
            f", and {len(copies) - 1} more such" if copies[1:] else "",
        )
    kept = Dataset(e for e in task.dataset.recordings if e.split == "test" or e.fingerprint not in tested)
    return part_of(replace(task, dataset=kept), "train")


def _note_contradictions(task: Task) -> None:
    firsts: dict[str, Recording] = {}
    for each in task.dataset.recordings:
        if (
            first := firsts.setdefault(each.fingerprint, each)
        ).label != each.label and first.name != each.name:
            notes.info(
                "%s and %s hold the same samples, as both %s and %s",
                first.name,
                each.name,
                first.label,
                each.label,
            )
            return


def _train(tasks: Sequence[Task], options: BuildOptions, template: Program | None = None) -> Build:
    training = [_training_part(task) for task in tasks]
    for task, part in zip(tasks, training, strict=True):
        _note_contradictions(task)
        if missing := sorted(set(task.dataset.classes) - set(part.dataset.classes if part else ())):
            raise MlcError(f"the class {missing[0]} has logs under test/ only", "Put some under train/ too.")
    if not (template or options.device):
        options = options.model_copy(update={"device": _stated_part(tasks)})
    learned = learn([part for part in training if part], options, template)
    outcomes = tuple(held_out(learned, index) for index in range(len(tasks)))
    tests = [part_of(task, "test") for task in tasks]
    tested = tuple(outcomes_of(learned.program, tests) if any(tests) else [None] * len(tasks))
    metrics = _with_test_scores(measure(learned, outcomes), tested)
    if not template and Sensor.EXTERNAL in learned.program.sensors:
        notes.info(
            "the tree reads the external sensor, at %g gauss per count (--ext-sensitivity); "
            "your firmware must set up the sensor hub",
            options.ext_sensitivity,
        )
    return Build(learned.program, metrics, outcomes, tested)


def _train_settings(settings: Settings, options: BuildOptions) -> Build:
    """Train the trees that have no file, and put them among those that have."""
    dataset = read_labelled_logs(settings.logs, options.logs)
    open_trees = [each for each in settings.trees if each.tree is None]
    if len(settings.trees) > 1 and not all(each.codes for each in open_trees):
        raise MlcError(
            "the settings have several trees and do not say which classes each has",
            "List them under `results`.",
        )
    trees = tuple(TreeOptions.model_validate({"classes": list(each.codes)}) for each in open_trees)
    tasks = [
        replace(
            task,
            codes=each.codes | dict(task.codes),
            end_counters=(each.end_counters or None) if options.meta else (),
        )
        for task, each in zip(
            read_tasks(Project(options.model_copy(update={"trees": trees}), dataset)), open_trees, strict=True
        )
    ]
    taken = sum(len(each.tree.nodes) + 1 for each in settings.trees if each.tree)
    free = max(get_device(settings.program.device).max_nodes - taken, 1)
    built = _train(
        tasks,
        options.model_copy(update={"max_nodes": min(options.max_nodes or free, free)}),
        settings.program,
    )
    trained = iter(zip(built.program.trees, built.metrics.trees, built.held_out, strict=True))
    rows = [(each.tree, None, ()) if each.tree else next(trained) for each in settings.trees]
    program = replace(built.program, trees=tuple(row[0] for row in rows))
    plain = describe(program)
    measured = tuple(row[1] or tree for row, tree in zip(rows, plain.trees, strict=True))
    metrics = replace(
        plain, balanced_accuracy=built.metrics.balanced_accuracy, trees=measured, search=built.metrics.search
    )
    return Build(program, metrics, tuple(row[2] for row in rows))


def _from_settings(path: Path, options: BuildOptions) -> Build:
    settings = read_settings(path)
    if options.device and get_device(options.device).name != settings.program.device:
        raise MlcError(
            f"{path} is for {settings.program.device}, not for {options.device}",
            "Build it as it is, and move the result with `mlcc convert --to-device`.",
        )
    _refuse_options(options, _OUTPUT_OPTIONS | (set() if settings.program.trees else _TREE_OPTIONS), path)
    if settings.program.trees:
        return Build(settings.program, describe(settings.program))
    return _train_settings(settings, options)


def _refuse_build_folder(project: Project) -> None:
    """One that has a project or logs beside the build is a source like any other."""
    for path in data_paths(project):
        if (path / MANIFEST).is_file() and (path / "mlc.ucf").is_file() and not all_logs(open_entry(path)):
            raise MlcError(
                f"{path} is a build folder, and has no logs",
                f"Name a data folder, or {path / PROGRAM_FILE} to build that program again.",
            )


def compile_project(project: Project) -> Build:
    source, options = project.data, project.options
    suffix = "" if isinstance(source, Dataset) or source.is_dir() else source.suffix.lower()
    if isinstance(source, Dataset) or suffix not in _PROGRAM_SUFFIXES:
        if options.device:
            get_device(options.device)  # refuses a wrong name before the logs are read
        _refuse_build_folder(project)
        return _train(read_tasks(project), options)
    if suffix == ".json" and is_settings(source):
        return _from_settings(source, options)
    _refuse_options(options, _OUTPUT_OPTIONS, source)
    program = whole_program(read_source(source, device=options.device))
    return Build(program, describe(program))
