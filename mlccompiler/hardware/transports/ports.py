"""Choosing a serial port. Listing the ports opens none of them."""

from dataclasses import dataclass

from serial.tools import list_ports

from ...devices.boards import Board
from ...support.errors import MlcError


@dataclass(frozen=True)
class Port:
    """A USB serial port. `usb` is its id, as in `2341:005E`."""

    name: str
    usb: str
    description: str


def usb_ports() -> list[Port]:
    """List the attached USB serial ports by name."""
    ports = sorted(list_ports.comports(), key=lambda port: port.device)
    return [Port(p.device, f"{p.vid:04X}:{p.pid:04X}", p.description) for p in ports if p.vid is not None]


def find_port(board: Board) -> str:
    """Return the one port whose USB id is the board's."""
    attached = usb_ports()
    matching = [port.name for port in attached if port.usb in board.usb]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise MlcError(f"several ports match {board.name}: {', '.join(matching)}", "Name one with --port.")
    cause = f"no port has the USB id of board {board.name}"
    others = ", ".join(port.name for port in attached) or "none"
    raise MlcError(
        cause if board.usb else f"board {board.name} has no USB id to find its port by",
        f"Name the port with --port. USB serial ports attached: {others}.",
    )
