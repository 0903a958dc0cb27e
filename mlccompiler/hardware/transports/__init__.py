"""The ways of reaching a sensor. Each is a subclass of `Link`, under the name that board files use."""

from ...devices.boards import Board
from ...support.errors import MlcError
from ..link import Link
from ..virtual.link import VirtualLink
from .serial_link import SerialLink

TRANSPORTS: dict[str, type[Link]] = {
    "serial": SerialLink,
    "virtual": VirtualLink,
}


def transport_of(board: Board) -> type[Link]:
    name = "virtual" if board.virtual else board.transport
    if name not in TRANSPORTS:
        raise MlcError(f"board {board.name}: unknown transport {name!r}", f"Use {' or '.join(TRANSPORTS)}.")
    return TRANSPORTS[name]
