"""Starting the bridge in a MicroPython board's memory, through its raw REPL. Nothing is installed."""

import time
from contextlib import suppress

from ...devices.boards import Board
from ...firmware.templates import render
from ...support.errors import MlcError
from ..link import BoardError
from .frames import VERSION
from .wire import Wire

BANNER = b"raw REPL; CTRL-B to exit"
# Ctrl-C stops a running program; our agent also stops at a line that holds one.
_INTERRUPT = b"\r\x03\x03\n"
ENTER = _INTERRUPT + b"\x01"

_RUN = b"\x04"
_READY = b"mlcc agent ready"
_DAMAGED = "the program arrived damaged"
_TRIES = 6
_START_SECONDS = 1.5
# The raw REPL has no flow control; this is the pace of MicroPython's own tools.
_CHUNK_BYTES, _CHUNK_SECONDS = 256, 0.01


def _checked_program(source: str) -> bytes:
    """Wrap `source` in code that runs it only if it arrives whole, since the REPL has no checksum."""
    lines = (line for line in source.splitlines() if line.strip() and not line.lstrip().startswith("#"))
    code = "\n".join(line.replace("    ", " ") for line in lines).encode()
    checksum = 0
    for byte in code:
        checksum = (checksum * 257 + byte) % 1000003
    return (
        f"def _mlcc(s,c=0):\n for b in s:c=(c*257+b)%1000003\n"
        f" if c!={checksum}:raise OSError({_DAMAGED!r})\n exec(s,{{}})\n_mlcc({code!r})"
    ).encode()


def _upload(wire: Wire, program: bytes) -> str | None:
    """Send and run the agent. Returns None once it runs, else what went wrong."""
    wire.send(ENTER)
    for start in range(0, len(program), _CHUNK_BYTES):
        time.sleep(_CHUNK_SECONDS)
        wire.send(program[start : start + _CHUNK_BYTES])
    wire.send(_RUN)
    for line in wire.lines(_START_SECONDS):
        if _READY in line:
            return None
        if b"Error" in line:
            return line.decode("ascii", "replace").strip("\x04 ")
    return "it gave no answer"


def start_agent(wire: Wire, board: Board) -> None:
    if board.micropython is None:
        raise MlcError(
            f"the board runs MicroPython, but the file of board {board.name} has no [micropython] table",
            "Add one in a board file of your own, or upload the sketch that `mlcc bridge` writes.",
        )
    program = _checked_program(render("bridge/agent.py.j2", board=board, version=VERSION))
    for _ in range(_TRIES):
        if (problem := _upload(wire, program)) is None:
            return
    raise BoardError(
        f"MicroPython on {wire.port} could not open the sensor's bus: {problem}",
        f"Check that the board is a {board.name}, and the bus and pins under [micropython] in its file.",
    )


def stop_agent(wire: Wire) -> None:
    with suppress(BoardError):
        wire.send(_INTERRUPT + b"\x02")
