"""From a board's name to its sensor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..devices import Device, get_device
from ..devices.boards import Board, get_board
from ..support.errors import MlcError
from ..support.files import StrPath
from .chip import Chip, find_chip
from .link import Trace
from .ports import find_port
from .serial_link import serial_link
from .virtual import VirtualLink, VirtualSensor

if TYPE_CHECKING:
    from ..logs import Recording


def part_on(board: Board, device: str | None) -> Device:
    """The part that the board file or the user names. WHO_AM_I cannot stand in: parts share ids."""
    name = device or board.device
    if not name:
        raise MlcError(
            f"board {board.name} does not say which part it carries, and WHO_AM_I cannot tell parts apart",
            "Name the part on the board with --device.",
        )
    part = get_device(name)
    board.require_part(part)
    return part


@contextmanager
def connect(
    board: Board | StrPath,
    device: str | None = None,
    *,
    port: str | None = None,
    trace: Trace | None = None,
    motion: Sequence["Recording"] = (),
) -> Iterator[Chip]:
    """The board's sensor, once its identity agrees. Without `port`, the one port with the board's USB id.

    `trace` is called with a line for all that is sent and received. `motion` is what a virtual board plays.
    """
    board = get_board(board)
    part = part_on(board, device)
    addresses = board.i2c_addresses(part)
    if board.virtual:
        if port is not None:
            raise MlcError("the virtual board has no port", "Leave out --port, or name a real board.")
        yield find_chip(VirtualLink(VirtualSensor(part, motion), trace), part, addresses[:1])
    else:
        with serial_link(board, find_port(board) if port is None else port, trace) as link:
            yield find_chip(link, part, addresses if board.bus == "i2c" else addresses[:1])
