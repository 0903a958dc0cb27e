"""`mlcc simulate` and `mlcc features`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import MlcError, notes
from ..support.files import explained, real_path
from .app import ConfigArgument, DeviceOption, ForceOption, app
from .log_options import with_log_options

if TYPE_CHECKING:
    from ..logs import LogOptions, Recording
    from ..program import Program
    from ..simulator import Simulation

_Logs = Annotated[list[Path], typer.Argument(metavar="LOG...", help="Logs, folders of logs or a project.")]


# How the tables of `simulate` and `features` begin.
_OWN_HEADER = re.compile(rb"log,time,result1,.*|.*,class,log,time|@relation MLC")
_HEADER_BYTES = 2**16


def _require_table_file(output: Path, recordings: Sequence["Recording"], force: bool) -> None:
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
    program: "Program", recordings: Sequence["Recording"], output: Path, force: bool
) -> list[tuple["Recording", "Simulation"]]:
    from ..logs import at_rate
    from ..simulator import simulate_all
    from ..tasks.task import too_short

    _require_table_file(output, recordings, force)
    recordings = at_rate(recordings, program.rate)
    filled = {each.name for each in recordings if len(each) >= program.window}
    for each in {each.name: each for each in sorted(recordings, key=len) if each.name not in filled}.values():
        cause, cure = too_short(each, program.window)
        if not filled:
            raise MlcError(cause, f"{cure}.")
        notes.info("%s", cause)
    return list(zip(recordings, simulate_all(program, recordings), strict=True))


@app.command()
@with_log_options
def simulate(
    config: ConfigArgument,
    logs: _Logs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.csv", help="The table to write.")],
    log_options: "LogOptions",
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Write each tree's result and output for every window, from reset."""
    from ..formats import load
    from ..formats.result_table import ResultRows, write_result_table
    from ..pipeline.project import open_logs
    from ..simulator.decisions import decisions

    program = load(config, device=device)
    if not program.trees:
        raise MlcError(f"{config} has no decision tree", "`mlcc features` writes its features.")
    if output.suffix.lower() != ".csv" and not output.is_char_device() and not output.is_fifo():
        raise MlcError(
            f"the results are a CSV table, and {output} is not named as one", "End its name in .csv."
        )
    runs = _run(program, [each for path in logs for each in open_logs(path, log_options)], output, force)
    write_result_table(
        output,
        program,
        [ResultRows(r.name, s.times, s.results, decisions(program, s.results)) for r, s in runs],
    )


@app.command()
@with_log_options
def features(
    config: ConfigArgument,
    logs: _Logs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .arff to write.")],
    log_options: "LogOptions",
    device: DeviceOption = None,
    force: ForceOption = False,
) -> None:
    """Write the features of every window, from reset."""
    from ..formats import load
    from ..formats.feature_table import FeatureRows, check_table_name, write_feature_table
    from ..pipeline.project import open_logs_with_classes

    check_table_name(output)
    program = load(config, device=device)
    runs = _run(program, open_logs_with_classes(logs, log_options), output, force)
    write_feature_table(output, program, [FeatureRows(r.name, r.label, s.times, s.features) for r, s in runs])
