"""What a build takes over from an earlier build folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..devices.boards import Board, all_boards, get_board
from ..firmware.paths import DEFAULT_NAME, names_in
from ..firmware.rendering import render_firmware
from ..formats import load
from ..formats.build_folder import CONFIGURATION_FILES, FIRMWARE_FOLDER, REPORT_FILE, build_of, stored_metrics
from ..program import Program
from ..support.errors import MlcError, notes, silenced
from ..support.files import read_text
from .metrics import Metrics, TreeMetrics
from .project import Project
from .training import Build


def last_program(folder: Path) -> Program | None:
    """Read the program that was last built into a folder, even if its program.toml was edited since."""
    for name in CONFIGURATION_FILES:
        with suppress(MlcError), silenced():
            return load(folder / name)
    return None


def _firmware_of(folder: Path, program: Program, need_board: bool) -> tuple[str | None, Board | None]:
    """Find the name and the board of a folder's last `program`. In format version 1, only files show them."""
    if stored_metrics(folder).get("format_version") != 1:
        return program.name, program.board
    firmware, default = folder / FIRMWARE_FOLDER, get_board("i2c")
    name = None if (found := names_in(firmware)[0]) == DEFAULT_NAME else found
    for board in (default, *all_boards()):
        with suppress(MlcError), silenced():
            files = render_firmware(program, name=found, board=board)
            there = (path for path in files if (firmware / path).is_file())
            if all(read_text(firmware / path) == files[path].decode() for path in there):
                return name, None if board == default else board
    if need_board:
        raise MlcError(
            f"{folder} does not say which board its firmware is for",
            "Add --board this once, or --board i2c for none. It is then stored in program.toml.",
        )
    return name, None


def _inherited(old: TreeMetrics, new: TreeMetrics) -> TreeMetrics:
    """Keep a tree's scores. Format version 1 also scored a meta-classifier that the program did not have."""
    held_out, test = (
        s if new.end_counters or not s else replace(s, smoothed=None) for s in (old.held_out, old.test)
    )
    return replace(old, name=new.name, held_out=held_out, test=test)


def _with_scores(built: Build, folder: Path, previous: Program) -> tuple[Build, bytes | None]:
    """Take over the scores and the report of a folder, if its `previous` program is the same."""
    try:
        old, new = TypeAdapter(Metrics).validate_python(stored_metrics(folder)), built.metrics
    except ValidationError:
        return built, None
    if previous != built.program or [tree.events for tree in old.trees] != [t.events for t in new.trees]:
        if old.balanced_accuracy is not None:
            notes.info("the scores in %s were another program's. `mlcc evaluate` scores this one", folder)
        return built, None
    trees = tuple(map(_inherited, old.trees, new.trees))
    scores = replace(
        new, balanced_accuracy=old.balanced_accuracy, trees=trees, search=old.search, made_by=old.made_by
    )
    report = folder / REPORT_FILE
    return replace(built, metrics=scores), report.read_bytes() if report.is_file() else None


def _note_former_events(previous: Program, program: Program) -> None:
    lasting = {name for tree in program.trees for _, name in tree.labels if name not in tree.events}
    for name in sorted(lasting.intersection(name for tree in previous.trees for name in tree.events)):
        notes.info(f"{name} was an event in this folder's last build, and now needs --event to be one")


def inherit(
    project: Project, built: Build, folder: Path | None, previous: Program | None
) -> tuple[Build, bytes | None]:
    """Complete a build from the folder that its source is in, else from the `previous` one in `folder`.

    It gets the name and the board, unless others are stated. A program that was not trained now also gets
    its earlier scores, and its earlier report is returned.
    """
    options, program, report = project.options, built.program, None
    name, board = options.name or program.name, get_board(options.board) if options.board else program.board
    home = build_of(project.data) if isinstance(project.data, Path) and project.data.is_file() else None
    if home and home != folder:
        folder, previous = home, last_program(home)
    if folder and previous:
        old_name, old_board = _firmware_of(folder, previous, need_board=bool(home and not board))
        if old_name and not name:
            name = old_name
            notes.info(f"keeping the name {name} of the build in {folder}")
        if old_board and not board and (home or old_board.device in (None, program.device)):
            board = old_board
            notes.info(f"keeping the board {board.name} of the build in {folder}")
        if any(built.held_out):
            _note_former_events(previous, program)
        else:
            built, report = _with_scores(built, folder, previous)
    return replace(built, program=replace(program, name=name, board=board)), report
