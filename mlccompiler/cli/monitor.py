"""mlcc monitor"""

import csv
import json
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import notes
from .app import ConfigArgument, app
from .board_options import (
    AddressOption,
    BoardOption,
    NoReadBackOption,
    PartOption,
    PlayOption,
    PortOption,
    TraceOption,
    choose_board,
    configuration_for,
    motion_for,
    seconds_option,
    tracer,
)
from .log_options import with_log_options
from .output import say

if TYPE_CHECKING:
    from ..logs import LogOptions


@app.command()
@with_log_options
def monitor(
    config: ConfigArgument,
    board: BoardOption,
    log_options: "LogOptions",
    port: PortOption = None,
    seconds: Annotated[float | None, seconds_option("Stop after this long. By default, at Ctrl-C.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE.csv", help="Also log to this new file.")
    ] = None,
    device: PartOption = None,
    address: AddressOption = None,
    no_read_back: NoReadBackOption = False,
    trace: TraceOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each change as one line of JSON.")] = False,
    play: PlayOption = None,
) -> None:
    """Load a configuration, and print each change of class with its time."""
    from ..formats.csv_text import text_cell
    from ..hardware import monitoring
    from ..hardware.connection import connect
    from ..hardware.log_files import new_file
    from ..image import decode

    chosen = choose_board(board, address)
    configuration = configuration_for(chosen, config, device)
    trees = decode(configuration).trees
    motion = motion_for(chosen, configuration, play, log_options)
    changes = 0
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        log = stack.enter_context(new_file(iter([output]))) if output else None
        chip = stack.enter_context(
            connect(chosen, configuration.device, port=port, trace=tracer(trace), motion=motion)
        )
        if not chosen.virtual:
            notes.info("loading the configuration in place of the sensor's; Ctrl-C stops")
        for change in monitoring.monitor(chip, configuration, seconds, read_back=not no_read_back):
            changes += 1
            if log:
                header = [["time", "tree", "code", "label"]] * (changes == 1)
                row = [change.time, change.tree, change.code, text_cell(change.label)]
                csv.writer(log, lineterminator="\n").writerows([*header, row])
                log.flush()
            tree = f"{trees[change.tree - 1].name or f'tree {change.tree}'}: " * (len(trees) > 1)
            line = f"{change.time:9.2f} s  {tree}{change.label or f'code {change.code}'}"
            say(json.dumps(asdict(change)) if as_json else line)
    if not changes:
        notes.info("no tree gave a result in that time")
