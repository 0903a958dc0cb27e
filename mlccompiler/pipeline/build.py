"""The build: from a source to a folder with every export of one program."""

from pathlib import Path

from ..devices.boards import get_board
from ..firmware.paths import DEFAULT_NAME, require_name
from ..firmware.rendering import render_firmware
from ..formats import dump, program_reader, program_writer
from ..formats.build_folder import (
    EXPORT_FILES,
    FIRMWARE_FOLDER,
    METRICS_FILE,
    PROGRAM_FILE,
    REPORT_FILE,
    build_of,
)
from ..image import encode
from ..logs import Dataset, refuse_log_folder
from ..program import Program
from ..report import make_report
from ..support.errors import MlcError, notes
from ..support.files import StrPath, read_text, real_path, write_bytes
from ..support.manifest import check_folder, is_unedited, read_manifest, write_folder
from ..verification import golden
from .codes import moved_codes
from .compiling import compile_project
from .options import BuildOptions
from .project import Project, data_paths, open_project
from .rebuilding import inherit, last_program
from .training import Build
from .usefulness import require_useful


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
    project, folder = open_project(source, options), None if output is None else Path(output)
    _check_early(project, folder, force)
    previous = last_program(folder) if folder and build_of(folder) else None
    built = compile_project(project, previous)
    require_useful(built, project.options)
    _guard_codes(project, previous, built, force)
    built, report = inherit(project, built, folder, previous)
    if folder:
        _write(project, folder, built, report, force)
    return built


def _is_in_place(project: Project, folder: Path) -> bool:
    return isinstance(project.data, Path) and real_path(project.data) == real_path(folder / PROGRAM_FILE)


def _check_early(project: Project, folder: Path | None, force: bool) -> None:
    """Refuse, before the long work, the options and the output folder that would fail after it."""
    options = project.options
    require_name(DEFAULT_NAME if options.name is None else options.name)
    get_board(options.board or "i2c")
    if folder is None:
        return
    for data in map(real_path, data_paths(project)):
        is_inside = real_path(folder).is_relative_to(data) and folder.is_dir() and any(folder.iterdir())
        if is_inside and (real_path(folder) == data or not build_of(folder)):
            raise MlcError(f"{folder} holds logs or other files of the data", "Choose a new folder with -o.")
    names = [*EXPORT_FILES, METRICS_FILE, *[PROGRAM_FILE] * (not _is_in_place(project, folder))]
    check_folder(folder, () if force else [*names, *[REPORT_FILE] * options.report])
    if not force:
        refuse_log_folder(folder, data_paths(project))


def _guard_codes(project: Project, previous: Program | None, built: Build, force: bool) -> None:
    """Refuse result codes that differ from the last build's, unless the user stated them."""
    if not (moves := ", ".join(moved_codes(previous, built.program))):
        return
    source = project.data
    states_codes = (
        isinstance(source, Path)
        and source.suffix.lower() == ".toml"
        and program_reader.states_codes(read_text(source))
    )
    if not (force or any(built.held_out) or states_codes):
        raise MlcError(
            f"result codes would differ from the last build in this folder: {moves}",
            "Firmware reads them. State them under [trees.classes] in a program.toml, or add --force.",
        )
    notes.info("result codes differ from the last build in this folder: %s", moves)


def _write(project: Project, folder: Path, built: Build, report: bytes | None, force: bool) -> None:
    program, configuration = built.program, encode(built.program)
    files = {name: dump(configuration, name, name=program.name or DEFAULT_NAME) for name in EXPORT_FILES}
    files |= {PROGRAM_FILE: dump(program, PROGRAM_FILE), METRICS_FILE: built.metrics.to_json()}
    files |= golden(program)
    firmware = render_firmware(program)
    files |= {f"{FIRMWARE_FOLDER}/{name}": data for name, data in firmware.items()}
    in_place = _is_in_place(project, folder)
    if project.options.report or (report and in_place):
        files[REPORT_FILE] = report or make_report(built if any(built.held_out) else program).html
    if not in_place or is_unedited(folder, PROGRAM_FILE, read_manifest(folder)):
        return write_folder(folder, files, force=force)
    # A program that was edited in its own folder stays as its author wrote it, but for what it must store.
    text, generated = read_text(folder / PROGRAM_FILE), files.pop(PROGRAM_FILE)
    write_folder(folder, files, force=force, keep={PROGRAM_FILE})
    if dump(program_reader.read(text), PROGRAM_FILE) != generated:
        write_bytes(folder / PROGRAM_FILE, program_writer.update(text, program))
