"""Reading a project's logs, as they are or as a task for each tree."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..logs import Dataset, LogOptions, Recording, read_dataset, read_logs
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from ..tasks.task import BACKGROUND, Task, class_named
from .options import BuildOptions, TreeOptions
from .project import Project, data_paths, open_project, project_file, source_of

_UNLABELLED = "(unlabelled)"


def _read_datasets(project: Project) -> dict[Path, Dataset]:
    """Read each of a project's data folders. With events, time without a label is kept."""
    unlabelled = _UNLABELLED if project.options.events else None
    return {path: read_dataset(path, project.options.logs, unlabelled) for path in data_paths(project)}


def _chosen_classes(dataset: Dataset, tree: TreeOptions) -> Dataset:
    if not tree.classes:
        return Dataset(each for each in dataset.recordings if each.label != _UNLABELLED)
    names: dict[str, str] = {}
    for new, olds in tree.classes.items():
        for old in olds:
            old_name = class_named(old, dataset.classes, f"the tree {tree.name}".strip())
            if old_name in names:
                raise MlcError(f"the tree {tree.name} has the class {old_name} twice", "List it once.")
            names[old_name] = old_name if olds == (new,) else new
    return Dataset(
        replace(each, label=names[each.label]) for each in dataset.recordings if each.label in names
    )


def _event_times(options: BuildOptions, tasks: Sequence[Task]) -> dict[str, tuple[float, ...]]:
    """Key the stated event times by the names of their logs. A user may leave out leading folders."""
    logs = {each.name for task in tasks for each in task.dataset.recordings if each.label in task.events}
    paths = {name: PurePosixPath(name.casefold()).parts for name in logs}
    times = {}
    for stated, seconds in options.event_times.items():
        parts = PureWindowsPath(stated.casefold()).parts
        matches = [name for name, path in paths.items() if path[-len(parts) :] == parts[-len(path) :]]
        if len(matches) != 1:
            raise MlcError(
                f"event_times names {stated}, which is not one log of an event class",
                "Give the log's path within the data folder, and list its class in `events`.",
            )
        times[matches[0]] = seconds
    return times


def _task(
    dataset: Dataset, unlabelled: Sequence[Recording], events: Sequence[str], known: Sequence[str]
) -> Task:
    """Make a tree's task. Beside events, `unlabelled` time is its background."""
    own = tuple(name for name in events if name in (*dataset.classes, *known))
    if not (own and unlabelled):
        return Task(dataset, events=own)
    lasting = [name for name in (*known, *dataset.classes) if name not in own]
    background = [replace(each, label=next(iter(lasting), BACKGROUND)) for each in unlabelled]
    fingerprints = frozenset(each.fingerprint for each in background)
    return Task(Dataset([*dataset.recordings, *background]), events=own, unlabelled=fingerprints)


def read_tasks(project: Project, known: Sequence[str] = ()) -> list[Task]:
    """Read a task for each tree. Events and codes may also name the `known` classes, which need no logs."""
    options = project.options
    trees = options.trees or (TreeOptions(),)
    read = _read_datasets(project)
    sources = [
        each if isinstance(each := source_of(project, tree), Dataset) else read[each] for tree in trees
    ]
    datasets = [_chosen_classes(source, tree) for source, tree in zip(sources, trees, strict=True)]
    listed = {
        _UNLABELLED,
        *(old.casefold() for tree in trees for olds in tree.classes.values() for old in olds),
    }
    unused = {name for dataset in read.values() for name in dataset.classes if name.casefold() not in listed}
    if unused and all(tree.classes for tree in trees):
        notes.info("no tree lists these classes, so they are left out: %s", ", ".join(sorted(unused)))
    classes = sorted({*known, *(name for dataset in datasets for name in dataset.classes)})
    events = [class_named(name, classes, "--event") for name in options.events]
    codes = {class_named(name, [*classes, BACKGROUND], "codes"): code for name, code in options.codes.items()}
    tasks = [
        _task(dataset, [each for each in source.recordings if each.label == _UNLABELLED], events, known)
        for dataset, source in zip(datasets, sources, strict=True)
    ]
    times = _event_times(options, tasks)
    return [
        replace(task, name=trees[place].name, event_times=times, codes=codes, place=place)
        for place, task in enumerate(tasks)
    ]


def _read_with_classes(path: Path, options: LogOptions, required: bool) -> list[Recording]:
    """Read logs with their classes, named as by `read_logs`. Unless `required`, classes may be missing."""
    logs = read_logs(path, options)
    try:
        labelled = read_dataset(path, options).recordings
    except MlcError:
        if required:
            raise
        return logs
    paths = {Path(each.name): each.name for each in logs}
    return [replace(each, name=paths.get(path / each.name, str(path))) for each in labelled]


def open_logs(source: StrPath, options: LogOptions, classes: bool = False) -> list[Recording]:
    """Read every log of a project, a folder or a file, except those of ignored classes.

    The logs need no classes. With `classes`, they get them where the folder's layout gives any.
    """
    project = open_project(source, BuildOptions(logs=options))
    options, recordings = project.options.logs, []
    for path in data_paths(project):
        ignoring = bool(options.ignore) and (path.is_dir() or path != Path(source))
        if classes or ignoring:
            recordings += _read_with_classes(path, options, ignoring or bool(options.new_names))
        else:
            recordings += read_logs(path, options)
    return recordings


def open_dataset(source: StrPath, options: LogOptions) -> Dataset:
    """Read the labelled logs of a project or a data folder, before any tree picks from them."""
    datasets = _read_datasets(open_project(source, BuildOptions(logs=options))).values()
    return Dataset(each for dataset in datasets for each in dataset.recordings)


def open_logs_with_classes(sources: Sequence[Path], options: LogOptions) -> list[Recording]:
    """Read logs with the classes of their data folders. Single files take the name of their folder."""
    files = [source.absolute() for source in sources if source.is_file() and not project_file(source)]
    shared = len(os.path.commonprefix([file.parent.parts for file in files]))  # noqa: RUF071 - of tuples
    recordings = []
    for source in sources:
        logs = open_logs(source, options, classes=source.absolute() not in files)
        if source.absolute() in files:
            folders = source.absolute().parent.parts[shared:]
            logs = [replace(each, label=each.label or next(iter(folders), None)) for each in logs]
        recordings += logs
    return recordings
