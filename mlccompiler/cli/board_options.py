"""The options that the board commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .option_groups import option, option_group
from .output import say_aside

BOARD = typer.Option("--board", metavar="BOARD", help="A name from `mlcc boards`, or a .toml board file.")
BoardOption = Annotated[str, BOARD]
NoReadBackOption = Annotated[
    bool, typer.Option("--no-read-back", help="Load the configuration without reading it back to compare.")
]
# Keyword arguments of `BoardSetup`.
SetupOptions = dict[str, Any]

_CONNECTING = [
    option("device", str, "PART", "The sensor's part number. Default: the board file's."),
    option("address", str, "HEX", "The sensor's I2C address, as in 0x6B. Default: the board's, or either."),
    option("trace", bool, "", "Print all that is sent to the board and received from it."),
]
_ONE_BOARD = [
    option("port", str, "PORT", "The serial port. Default: the one with the board's USB id."),
    option("play", list[Path], "LOG", "A log or folder for --board virtual to play. Repeatable."),
]


def _parse(given: dict[str, Any]) -> SetupOptions:
    return given | {"trace": say_aside if given.get("trace") else None}


with_batch_options = option_group("options", _CONNECTING, _parse)
with_board_options = option_group("options", _ONE_BOARD + _CONNECTING, _parse)
