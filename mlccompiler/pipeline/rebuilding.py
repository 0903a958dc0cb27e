"""What a build takes over from an earlier build folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..devices.boards import Board, all_boards, get_board
from ..firmware import render_firmware
from ..firmware.paths import DEFAULT_NAME, names_in
from ..formats import load
from ..formats.build_folder import CONFIGURATION_FILES, FIRMWARE_FOLDER, REPORT_FILE, stored_metrics
from ..program import Program
from ..support.errors import MlcError, notes, silenced
from ..support.files import read_text
from .metrics import Metrics, TreeMetrics
from .training import Build


def last_program(folder: Path) -> Program | None:
    """Read the program that was last built into a folder, even if its program.toml was edited since."""
    for name in CONFIGURATION_FILES:
        with suppress(MlcError), silenced():
            return load(folder / name)
    return None


def version_1_firmware(folder: Path, need_board: bool) -> tuple[str | None, Board | None]:
    """Find the name and the board of a folder in format version 1, which only its firmware shows."""
    firmware, program = folder / FIRMWARE_FOLDER, last_program(folder)
    if stored_metrics(folder).get("format_version") != 1 or program is None:
        return None, None
    name, default = names_in(firmware)[0], get_board("i2c")
    for board in (default, *all_boards()):
        with suppress(MlcError):
            files = render_firmware(program, name=name, board=board).items()
            if not need_board or all(
                read_text(firmware / path) == data.decode()
                for path, data in files
                if (firmware / path).is_file()
            ):
                return None if name == DEFAULT_NAME else name, None if board == default else board
    raise MlcError(
        f"{folder} does not say which board its firmware is for",
        "Add --board this once, or --board i2c for none. It is then stored in program.toml.",
    )


def _inherited(old: TreeMetrics, new: TreeMetrics) -> TreeMetrics:
    """Keep a tree's scores. Format version 1 also scored a meta-classifier that the program did not have."""
    held_out, test = (
        s if new.end_counters or not s else replace(s, smoothed=None) for s in (old.held_out, old.test)
    )
    return replace(old, name=new.name, held_out=held_out, test=test)


def with_earlier_scores(built: Build, folder: Path) -> tuple[Build, bytes | None]:
    """Take over the scores and the report of a folder, if it holds the same program."""
    try:
        old = TypeAdapter(Metrics).validate_python(stored_metrics(folder))
    except ValidationError:
        return built, None
    new = built.metrics
    same_events = [tree.events for tree in old.trees] == [tree.events for tree in new.trees]
    if last_program(folder) != built.program or not same_events:
        if old.balanced_accuracy is not None:
            notes.info("the scores in %s were another program's. `mlcc evaluate` scores this one", folder)
        return built, None
    trees = tuple(map(_inherited, old.trees, new.trees))
    scores = replace(
        new, balanced_accuracy=old.balanced_accuracy, trees=trees, search=old.search, made_by=old.made_by
    )
    report = folder / REPORT_FILE
    return replace(built, metrics=scores), report.read_bytes() if report.is_file() else None
