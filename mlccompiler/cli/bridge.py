"""`mlcc bridge`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from .app import ForceOption, app
from .board_options import BoardOption
from .output import say

_Folder = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The sketch's folder.")]


@app.command()
def bridge(board: BoardOption, output: _Folder = Path("mlcc_bridge"), force: ForceOption = False) -> None:
    """Write the Arduino sketch through which mlcc reaches a board's sensor. MicroPython boards need none."""
    say(f"Wrote {mlc.write_bridge(board, output, force=force)}. Upload it with the Arduino IDE, or with:")
    fqbn = mlc.get_board(board).fqbn or "FQBN"
    say(f"  arduino-cli compile --upload --fqbn {fqbn} --port PORT {shlex.quote(str(output))}")
