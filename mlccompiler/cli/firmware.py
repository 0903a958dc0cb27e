"""`mlcc firmware`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from .app import ConfigArgument, DeviceOption, ForceOption, JsonOption, app
from .output import say, say_json

NameOption = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="The prefix of C symbols and firmware files. Default: mlc."),
]
BoardOption = Annotated[
    str | None,
    typer.Option(
        "--board", metavar="BOARD", help="A name from `mlcc boards`, or a board file. Default: plain I2C."
    ),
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
    from ..firmware import render_firmware
    from ..firmware.paths import DEFAULT_NAME, FirmwarePaths
    from ..formats import load_configuration
    from ..support.manifest import write_folder

    files = render_firmware(load_configuration(config, device=device), name=name, board=board)
    write_folder(output, files, force=force, owns=astuple(FirmwarePaths.named(name or DEFAULT_NAME)))
    paths = [str(output / path) for path in files]
    if as_json:
        say_json({"files": paths})
    else:
        say("\n".join(paths))
