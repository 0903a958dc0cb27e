"""`mlcc monitor`."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from ..support.errors import notes
from .app import ConfigArgument, app, time_option
from .board_options import BoardOption, NoReadBackOption, SetupOptions, with_board_options
from .option_groups import with_log_options
from .output import say


@app.command()
@with_log_options
@with_board_options
def monitor(
    config: ConfigArgument,
    board: BoardOption,
    options: SetupOptions,
    log_options: "mlc.LogOptions",
    seconds: Annotated[float | None, time_option("--seconds", "How long to run. Default: to Ctrl-C.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE.csv", help="Also log to this new file.")
    ] = None,
    no_read_back: NoReadBackOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each change as one line of JSON.")] = False,
) -> None:
    """Load a configuration into a board's sensor, and print each change of class with its time."""
    setup = mlc.BoardSetup(board, **options, logs=log_options)
    configuration, change = setup.load(config), None
    trees = mlc.decode(configuration).trees
    changes = mlc.monitor_board(setup, configuration, seconds, output=output, read_back=not no_read_back)
    with suppress(KeyboardInterrupt), closing(changes):
        for change in changes:
            tree = f"{trees[change.tree - 1].name or f'tree {change.tree}'}: " * (len(trees) > 1)
            line = f"{change.time:9.2f} s  {tree}{change.label or f'code {change.code}'}"
            say(json.dumps(vars(change)) if as_json else line)
    if change is None:
        notes.info("no tree gave a result in that time")
