"""The firmware that gives a host the sensor's registers: a sketch for Arduino, an agent for MicroPython."""

from ..devices.boards import Board
from ..firmware.templates import render
from ..support.errors import MlcError
from . import frames


def render_sketch(board: Board) -> str:
    if board.virtual:
        raise MlcError("the virtual board needs no bridge", "Name a real board: `mlcc boards` lists them.")
    if board.arduino is None:
        raise MlcError(f"board {board.name} has no [arduino] table", "Add one, or run MicroPython on it.")
    limits = {"max_accesses": frames.MAX_ACCESSES, "max_data": frames.MAX_DATA, "max_read": frames.MAX_READ}
    return render("bridge/bridge.ino.j2", board=board, version=frames.VERSION, **limits)


def render_agent(board: Board) -> str:
    if board.micropython is None:
        raise MlcError(
            f"the board runs MicroPython, and the file of board {board.name} has no [micropython] table",
            "Add one in a board file of your own, or upload the sketch that `mlcc bridge` writes.",
        )
    return render("bridge/agent.py.j2", board=board, version=frames.VERSION)
