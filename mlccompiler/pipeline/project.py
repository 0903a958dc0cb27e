"""From a source, a project or a data folder, to the options and the logs of each tree."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..logs import Dataset, LogOptions, Recording, read_dataset, read_logs
from ..support.errors import MlcError, located, notes
from ..support.files import StrPath, read_text
from ..support.schema import Whole, folded, parse_toml, validated
from ..tasks.task import BACKGROUND, Task, class_named
from .options import BuildOptions, TreeOptions

PROJECT_FILE = "mlc.toml"
FORMAT_VERSION = 1


class _ProjectFile(BuildOptions):
    format_version: Whole = FORMAT_VERSION
    data: str = "."


@dataclass(frozen=True)
class Project:
    """Paths in `options` are relative to `folder`. `data` is what a tree reads unless it names its own."""

    options: BuildOptions
    data: Path | Dataset
    folder: Path = Path()


def _beside(folder: Path, stated: str) -> Path:
    """A path from a project file, which may have been typed on Windows."""
    return folder / PureWindowsPath(stated).as_posix()


def project_file(source: Path) -> Path | None:
    """The project that `source` is or holds. A TOML file with rules or sensor settings is a program."""
    if source.is_dir():
        return next(
            (path for path in sorted(source.glob("*.[tT][oO][mM][lL]")) if path.name.lower() == PROJECT_FILE),
            None,
        )
    if source.suffix.lower() != ".toml":
        return None
    if source.name.lower() == PROJECT_FILE:
        return source
    with located(source):
        keys = {folded(key) for key in parse_toml(read_text(source), FORMAT_VERSION)}
    return source if "data" in keys or not keys & {"acc", "features"} else None


def open_project(source: StrPath | Dataset, options: BuildOptions | None = None) -> Project:
    """`options` win over those of a project file."""
    options = options or BuildOptions()
    if not isinstance(options, BuildOptions):
        raise TypeError(f"options must be BuildOptions, not {type(options).__name__}")
    if isinstance(source, Dataset):
        if options.logs.model_dump() != LogOptions().model_dump() and not any(t.data for t in options.trees):
            raise MlcError(
                "the options under `logs` apply while files are read, and a Dataset is already read",
                "Give them to read_dataset, or give the data folder in place of the Dataset.",
            )
        return Project(options, source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"the data must be a path or a Dataset(recordings), not {type(source).__name__}")
    file = project_file(Path(source))
    if file is None:
        return Project(options, Path(source))
    with located(file):
        stated = validated(parse_toml(read_text(file), FORMAT_VERSION), _ProjectFile)
    if stated.board and stated.board.lower().endswith(".toml"):
        stated = stated.model_copy(update={"board": str(_beside(file.parent, stated.board))})
    data = _beside(file.parent, stated.data)
    if data.is_file() and project_file(data):
        raise MlcError(f"{file}: `data` names a project, {data}", "Name the folder that holds the logs.")
    return Project(options.over(stated), data, file.parent)


def data_paths(project: Project) -> list[Path]:
    sources = [_source_of(project, tree) for tree in project.options.trees] or [project.data]
    return [source for source in dict.fromkeys(sources) if isinstance(source, Path)]


def _source_of(project: Project, tree: TreeOptions) -> Path | Dataset:
    return project.data if tree.data is None else _beside(project.folder, tree.data)


def _chosen_classes(dataset: Dataset, tree: TreeOptions) -> Dataset:
    if not tree.classes:
        return dataset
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
    """Keyed by the names of the logs. A key may leave out leading folders, as long as one log matches."""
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


def read_tasks(project: Project, known: Sequence[str] = ()) -> list[Task]:
    """One for each tree. Events and codes may also name the `known` classes, which need have no logs."""
    options = project.options
    trees = options.trees or (TreeOptions(),)
    read = {path: read_dataset(path, options.logs) for path in data_paths(project)}
    sources = [_source_of(project, tree) for tree in trees]
    datasets = [
        _chosen_classes(source if isinstance(source, Dataset) else read[source], tree)
        for source, tree in zip(sources, trees, strict=True)
    ]
    listed = {old.casefold() for tree in trees for olds in tree.classes.values() for old in olds}
    unused = {name for dataset in read.values() for name in dataset.classes if name.casefold() not in listed}
    if unused and all(tree.classes for tree in trees):
        notes.info("no tree lists these classes, so they are left out: %s", ", ".join(sorted(unused)))
    classes = sorted({*known, *(name for dataset in datasets for name in dataset.classes)})
    events = [class_named(name, classes, "--event") for name in options.events]
    codes = {class_named(name, [*classes, BACKGROUND], "codes"): code for name, code in options.codes.items()}
    tasks = [
        Task(
            dataset,
            tree.name,
            tuple(name for name in events if name in (*dataset.classes, *known)),
            codes=codes,
        )
        for dataset, tree in zip(datasets, trees, strict=True)
    ]
    times = _event_times(options, tasks)
    return [replace(task, event_times=times) for task in tasks]


def _read_with_classes(path: Path, options: LogOptions, required: bool) -> list[Recording]:
    """Named as by `read_logs`. Unless classes are `required`, logs that lack them come without."""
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
    """Every log of a project, a folder or a file, but those of ignored classes.

    They need no classes. With `classes`, they have them where the layout gives any.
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
    """The labelled logs of a project or a data folder, before any tree picks from them."""
    project = open_project(source, BuildOptions(logs=options))
    datasets = (read_dataset(path, project.options.logs) for path in data_paths(project))
    return Dataset(each for dataset in datasets for each in dataset.recordings)


def open_logs_with_classes(sources: Sequence[Path], options: LogOptions) -> list[Recording]:
    """As `open_logs`, with the classes of data folders. Files in different folders take their names."""
    files = [source.absolute() for source in sources if source.is_file() and not project_file(source)]
    shared = sum(
        1
        for _ in takewhile(
            lambda names: len(set(names)) == 1, zip(*(f.parent.parts for f in files), strict=False)
        )
    )
    recordings = []
    for source in sources:
        logs = open_logs(source, options, classes=source.absolute() not in files)
        if source.absolute() in files:
            folders = source.absolute().parent.parts[shared:]
            logs = [replace(each, label=each.label or next(iter(folders), None)) for each in logs]
        recordings += logs
    return recordings
