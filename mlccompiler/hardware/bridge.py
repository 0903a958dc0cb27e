"""The Arduino sketch that gives mlcc a sensor's registers over a serial port."""

from pathlib import Path

from ..devices.boards import Board, get_board
from ..firmware.templates import render
from ..logs import refuse_log_folder
from ..support.errors import MlcError
from ..support.files import StrPath
from ..support.manifest import MANIFEST, write_folder
from .transports import frames, transport_of


def write_bridge(board: Board | StrPath, output: StrPath, *, force: bool = False) -> Path:
    """Write the bridge sketch into the folder `output`, and return its path. `force` replaces edits."""
    board, folder = get_board(board), Path(output)
    if not transport_of(board).needs_bridge:
        raise MlcError(f"board {board.name} needs no bridge", "Name a real board: `mlcc boards` lists them.")
    if board.arduino is None:
        raise MlcError(f"board {board.name} has no [arduino] table", "Add one, or run MicroPython on it.")
    # Arduino builds only a sketch that has its folder's name.
    path = folder / f"{folder.resolve().name}.ino"
    if (folder / MANIFEST).exists() and not path.exists():
        raise MlcError(f"{folder} holds other files that mlcc wrote", "Give the sketch a folder of its own.")
    if not force:
        refuse_log_folder(folder)
    limits = {"max_accesses": frames.MAX_ACCESSES, "max_data": frames.MAX_DATA, "max_read": frames.MAX_READ}
    sketch = render("bridge/bridge.ino.j2", board=board, version=frames.VERSION, **limits)
    write_folder(folder, {path.name: sketch.encode()}, force=force)
    return path
