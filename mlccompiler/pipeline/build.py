"""A build folder: every export of one program."""

from contextlib import suppress
from pathlib import Path

from .. import report
from ..devices.boards import get_board
from ..firmware import render_firmware
from ..firmware.paths import DEFAULT_NAME, require_name
from ..formats import dump, load
from ..formats.build_folder import (
    EXPORT_FILES,
    FIRMWARE_FOLDER,
    JSON_FILE,
    METRICS_FILE,
    PROGRAM_FILE,
    REPORT_FILE,
    is_build,
)
from ..image import encode
from ..logs import Dataset
from ..program import Program
from ..support.errors import MlcError, notes
from ..support.files import StrPath, real_path
from ..support.manifest import check_folder, write_folder
from ..verification import golden
from .compiling import compile_project
from .options import BuildOptions
from .project import Project, data_paths, open_project
from .training import Build


def _files(built: Build, options: BuildOptions) -> dict[str, bytes]:
    configuration = encode(built.program)
    files = {name: dump(configuration, name, name=options.name or DEFAULT_NAME) for name in EXPORT_FILES}
    files |= {PROGRAM_FILE: dump(built.program, PROGRAM_FILE), METRICS_FILE: built.metrics.to_json()}
    firmware = render_firmware(built.program, name=options.name, board=options.board)
    files |= {f"{FIRMWARE_FOLDER}/{name}": data for name, data in firmware.items()} | golden(built.program)
    if options.report:
        files[REPORT_FILE] = report.make_report(built).html
    return files


def _refuse_data_folder(project: Project, output: Path) -> None:
    """Refuse an output folder that already holds part of the project's data."""
    folder = real_path(output)
    names = [each.name for each in folder.iterdir()] if folder.is_dir() else []
    for data in data_paths(project):
        if (
            names
            and folder.is_relative_to(real_path(data))
            and (folder == real_path(data) or not is_build(names))
        ):
            raise MlcError(
                f"{output} holds logs or other files of the data in {data}", "Choose a new folder with -o."
            )


def _note_changed_codes(output: Path, program: Program) -> None:
    """Warn if the result codes differ from the last build's, which deployed firmware reads."""
    with suppress(MlcError):
        for old, new in zip(load(output / JSON_FILE).trees, program.trees, strict=False):
            before = {label: code for code, label in old.labels}
            changes = [
                f"{name} from {before[name]} to {code}"
                for code, name in new.labels
                if before.get(name, code) != code
            ]
            changes += [
                f"{code} from {old.label(code)} to {name}"
                for code, name in new.labels
                if name not in before and old.label(code)
            ]
            if changes:
                notes.info(
                    "result codes differ from the last build in %s: %s. "
                    "To keep the old ones, state them with --code or under [codes]",
                    output,
                    ", ".join(changes),
                )


def build(
    source: StrPath | Dataset,
    output: StrPath | None = None,
    options: BuildOptions | None = None,
    *,
    force: bool = False,
) -> Build:
    """Train or compile a program and, with an `output`, write its build folder.

    `source` is a `Dataset`, a data folder, a project, a `program.toml` or ST's `mlc_settings.json`. `options`
    win over those of a project. With `force`, files that are edited or not ours are replaced.
    """
    project = open_project(source, options)
    if output is None:
        return compile_project(project)
    output, options = Path(output), project.options
    # A program that is built in its own folder stays as its author wrote it.
    in_place = isinstance(project.data, Path) and real_path(project.data) == real_path(output / PROGRAM_FILE)
    names = [*EXPORT_FILES, METRICS_FILE, *[PROGRAM_FILE] * (not in_place), *[REPORT_FILE] * options.report]
    if options.name is not None:
        require_name(options.name)
    if options.board:
        get_board(options.board)
    _refuse_data_folder(project, output)
    check_folder(output, () if force else names)
    built = compile_project(project)
    files = _files(built, options)
    _note_changed_codes(output, built.program)
    if in_place:
        del files[PROGRAM_FILE]
    write_folder(output, files, force=force, keep={PROGRAM_FILE} if in_place else ())
    return built
