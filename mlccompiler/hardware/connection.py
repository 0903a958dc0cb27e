"""Connecting to a board's sensor."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from .. import logs as log_files  # `read_logs` loads Numba, so it is looked up only when needed
from ..devices import Device, get_device
from ..devices.boards import Board, get_board
from ..formats import load_configuration
from ..image import Configuration, decode
from ..logs import LogOptions, Recording
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from .chip import Chip, find_chip
from .link import Trace
from .transports import transport_of

_LONGEST_SECONDS = 1e7


def require_duration(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds <= _LONGEST_SECONDS:
        raise MlcError(f"--seconds must be above 0 and at most {_LONGEST_SECONDS:.0f}, not {seconds:g}")


def part_on(board: Board, device: str | None) -> Device:
    """Return the part that the user or the board file names. WHO_AM_I cannot tell, since parts share ids."""
    if not (name := device or board.device):
        raise MlcError(
            f"board {board.name} does not say which part it carries, and WHO_AM_I cannot tell parts apart",
            "Name the part on the board with --device.",
        )
    board.require_part(get_device(name))
    return get_device(name)


@contextmanager
def connect(
    board: Board | StrPath,
    device: str | None = None,
    *,
    port: str | None = None,
    trace: Trace | None = None,
    motion: Sequence[Recording] = (),
) -> Iterator[Chip]:
    """Open a board and check its sensor's WHO_AM_I. `port` defaults to the one with the board's USB id.

    `trace` is called with a line for all that is sent and received. `motion` is what a virtual board plays.
    """
    board = get_board(board)
    part = part_on(board, device)
    with transport_of(board).open(board, part, port, trace, motion) as link:
        yield find_chip(link, part, board.i2c_addresses(part))


class BoardSetup:
    """A board with the options that the board commands share. Nothing is opened until it is used.

    `address` replaces the board file's I2C address. `play` names logs or folders for a virtual board, which
    are read with `logs`. The other arguments are those of `connect`.
    """

    def __init__(
        self,
        board: Board | StrPath,
        device: str | None = None,
        *,
        port: str | None = None,
        address: int | str | None = None,
        trace: Trace | None = None,
        play: Sequence[StrPath] = (),
        logs: LogOptions | None = None,
    ) -> None:
        self.board = get_board(board) if address is None else get_board(board).at_address(address)
        self.device, self.port, self.trace = device or self.board.device, port, trace
        self.transport = transport_of(self.board)
        if play and not self.transport.plays_logs:
            raise MlcError(f"board {self.board.name} is real, and cannot play a log", "Use --board virtual.")
        self.motion = [recording for path in play for recording in log_files.read_logs(path, logs)]

    def load(self, path: StrPath) -> Configuration:
        """Read a configuration, and refuse one for another part. A virtual board can be any part."""
        any_part = self.transport.plays_logs and not self.device
        return load_configuration(path, device=None if any_part else part_on(self.board, self.device).name)

    def connect(self, configuration: Configuration, segments: int = 0) -> AbstractContextManager[Chip]:
        """Connect in order to run a configuration. `segments` is the least number of synthetic motions."""
        program, motion = decode(configuration), self.motion
        if self.transport.plays_logs and not motion:
            from .virtual.motion import synthetic_tour  # Numba takes longer to load than a board to flash

            notes.info("the motion is synthetic; --play LOG plays a log of yours")
            motion = synthetic_tour(program, segments)
        device = self.device or configuration.device
        return connect(self.board, device, port=self.port, trace=self.trace, motion=motion)
