"""Choosing a serial port. Listing the ports opens none of them."""

from dataclasses import dataclass

from serial.tools import list_ports

from ..devices.boards import Board
from ..support.errors import MlcError


@dataclass(frozen=True)
class Port:
    name: str
    usb: str
    description: str

    def matches(self, board: Board) -> bool:
        return self.usb in board.usb


def usb_ports() -> list[Port]:
    ports = sorted(
        (port for port in list_ports.comports() if port.vid is not None), key=lambda port: port.device
    )
    return [Port(port.device, f"{port.vid:04X}:{port.pid:04X}", port.description) for port in ports]


def find_port(board: Board) -> str:
    """The one port whose USB id is the board's."""
    attached = usb_ports()
    matching = [port.name for port in attached if port.matches(board)]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise MlcError(
            f"several ports match board {board.name}: {', '.join(matching)}", "Name one with --port."
        )
    cause = f"no port has the USB id of board {board.name}"
    others = ", ".join(port.name for port in attached) or "none"
    raise MlcError(
        cause if board.usb else f"board {board.name} has no USB id to find its port by",
        f"Name the port with --port. USB serial ports attached: {others}.",
    )
