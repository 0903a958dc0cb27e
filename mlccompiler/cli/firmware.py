"""`mlcc firmware`."""

from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from .app import ConfigArgument, DeviceOption, ForceOption, JsonOption, app
from .output import say, say_json

NameOption = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="The prefix of C symbols. Default: the build's, or mlc."),
]
BoardOption = Annotated[
    str | None,
    typer.Option("--board", metavar="BOARD", help="A board's name or file. Default: the build's, else i2c."),
]


@app.command()
def firmware(
    config: ConfigArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    name: NameOption = None,
    board: BoardOption = None,
    device: DeviceOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a C driver, a C model, an Arduino sketch and a MicroPython module for a configuration."""
    configuration = mlc.load_configuration(config, device=device)
    program = mlc.load(config, device=configuration.device)
    name, wiring = program.name if name is None else name, board or program.board
    paths = list(map(str, mlc.write_firmware(configuration, output, name=name, board=wiring, force=force)))
    if as_json:
        return say_json({"files": paths})
    say("\n".join(paths))
