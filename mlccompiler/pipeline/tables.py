"""Simulating logs from reset, and writing a table with a row per window."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..formats.feature_table import FeatureRows, check_table_name, write_feature_table
from ..formats.result_table import ResultRows, write_result_table
from ..logs import LogOptions, Recording, at_rate
from ..program import Program
from ..simulator import Simulation, simulate_all
from ..simulator.decisions import decisions
from ..support.errors import MlcError, notes
from ..support.files import StrPath, explained, real_path
from ..tasks.task import too_short
from .data import open_logs, open_logs_with_classes

# How the tables of `simulate` and `features` begin.
_OWN_HEADER = re.compile(rb"log,time,result1,.*|.*,class,log,time|@relation MLC")


_HEADER_BYTES = 2**16


def _require_table_file(output: Path, recordings: Sequence[Recording], force: bool) -> None:
    """Logs are CSV files too, so only a table of ours is replaced unasked."""
    if real_path(output) in {real_path(each.name) for each in recordings}:
        raise MlcError(f"{output} is one of the logs", "Choose another file with -o.")
    with explained("write", output):
        if force or not output.is_file():
            return
        with output.open("rb") as file:
            header = file.readline(_HEADER_BYTES)
    if header and not _OWN_HEADER.fullmatch(header.strip()):
        raise MlcError(
            f"{output} was not written by `mlcc simulate` or `mlcc features`",
            "Choose another file with -o, or add --force to replace.",
        )


def _run(
    program: Program, recordings: Sequence[Recording], output: Path, force: bool
) -> list[tuple[Recording, Simulation]]:
    _require_table_file(output, recordings, force)
    recordings = at_rate(recordings, program.rate)
    filled = {each.name for each in recordings if len(each) >= program.window}
    for each in {each.name: each for each in sorted(recordings, key=len) if each.name not in filled}.values():
        cause, cure = too_short(each, program.window)
        if not filled:
            raise MlcError(cause, f"{cure}.")
        notes.info("%s", cause)
    return list(zip(recordings, simulate_all(program, recordings), strict=True))


def write_results(
    program: Program,
    logs: Sequence[StrPath],
    output: StrPath,
    options: LogOptions | None = None,
    *,
    force: bool = False,
) -> None:
    """Write each tree's result and output for every window of the logs, as CSV."""
    output = Path(output)
    if not program.trees:
        raise MlcError("the configuration has no decision tree", "`mlcc features` writes its features.")
    if output.suffix.lower() != ".csv" and not output.is_char_device() and not output.is_fifo():
        raise MlcError(
            f"the results are a CSV table, and {output} is not named as one", "End its name in .csv."
        )
    runs = _run(
        program, [each for path in logs for each in open_logs(path, options or LogOptions())], output, force
    )
    rows = [
        ResultRows(log.name, run.times, run.results, decisions(program, run.results)) for log, run in runs
    ]
    write_result_table(output, program, rows)


def write_features(
    program: Program,
    logs: Sequence[StrPath],
    output: StrPath,
    options: LogOptions | None = None,
    *,
    force: bool = False,
) -> None:
    """Write the features of every window of the logs, as CSV or ARFF."""
    check_table_name(output)
    runs = _run(
        program, open_logs_with_classes([*map(Path, logs)], options or LogOptions()), Path(output), force
    )
    write_feature_table(
        output, program, [FeatureRows(log.name, log.label, run.times, run.features) for log, run in runs]
    )
