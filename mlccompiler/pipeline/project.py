"""Projects: a source together with its options, from mlc.toml and from the user."""

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ..formats import program_writer
from ..logs import Dataset, LogOptions
from ..support.errors import MlcError, located
from ..support.files import StrPath, read_text
from ..support.schema import Whole, folded, parse_toml, validated
from .options import BuildOptions, TreeOptions

PROJECT_FILE = "mlc.toml"
FORMAT_VERSION = 1


class _ProjectFile(BuildOptions):
    format_version: Whole = FORMAT_VERSION
    data: str = "."


@dataclass(frozen=True)
class Project:
    """A source and its options. `data` is for trees that name none. Paths are relative to `folder`."""

    options: BuildOptions
    data: Path | Dataset
    folder: Path = Path()


def _beside(folder: Path, stated: str) -> Path:
    """Resolve a path from a project file, which may have been typed on Windows."""
    return folder / PureWindowsPath(stated).as_posix()


def project_file(source: Path) -> Path | None:
    """Find the project file that `source` is or holds. A TOML file with features is a program instead."""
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
        keys = {folded(key) for key in parse_toml(read_text(source), program_writer.FORMAT_VERSION)}
    return source if "data" in keys or not keys & {"acc", "features"} else None


def open_project(source: StrPath | Dataset, options: BuildOptions | None = None) -> Project:
    """Open a data set, a path or a project file. `options` win over the file's."""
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
    """List the distinct paths that the project's trees read."""
    sources = [source_of(project, tree) for tree in project.options.trees] or [project.data]
    return [source for source in dict.fromkeys(sources) if isinstance(source, Path)]


def source_of(project: Project, tree: TreeOptions) -> Path | Dataset:
    return project.data if tree.data is None else _beside(project.folder, tree.data)
