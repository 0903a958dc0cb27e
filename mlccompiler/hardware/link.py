"""The interface to a sensor's registers, which every transport implements."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from ..devices import Device
from ..devices.boards import Board
from ..image import Write
from ..logs import Recording
from ..support.errors import CheckError


@dataclass(frozen=True)
class Read:
    """A read of `count` registers from `address` upwards, in one bus transaction."""

    address: int
    count: int = 1


Access = Read | Write
# Called with a line of text for all that is sent and received.
Trace = Callable[[str], None]

# In the embedded bank's page access register.
PAGE_READS_ON = 0x20
# The bytes that one message to a board can read.
MAX_DATA = 224


class BoardError(CheckError):
    """A board or its sensor failed. The cause starts with the stage that it failed in."""

    stage = ""


class NoAcknowledgeError(BoardError):
    """The board works, but no sensor acknowledges on its I2C bus."""


class Link(ABC):
    """An open connection to a board. The defaults are those of a real sensor, in real time."""

    # Whether the board must run the bridge sketch or MicroPython.
    needs_bridge = False
    # Whether the sensor measures logs in place of motion, so that nobody moves it and no time is waited for.
    plays_logs = False
    # Whether those logs have run out.
    ended = False

    @classmethod
    @abstractmethod
    def open(
        cls, board: Board, device: Device, port: str | None, trace: Trace | None, motion: Sequence[Recording]
    ) -> AbstractContextManager["Link"]: ...

    @staticmethod
    def find_port(board: Board) -> str | None:
        """Return the port to use where none is named, or None if the transport has no ports."""
        return None

    @abstractmethod
    def transfer(self, address: int, accesses: Sequence[Access]) -> bytes:
        """Carry out each access exactly once, in order, and return the bytes read. SPI ignores `address`."""

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> float:
        """Return the sensor's time in seconds, from any origin."""
        return time.monotonic()


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Name the stage in any failure of the board that does not name one yet."""
    try:
        yield
    except BoardError as error:
        if not error.stage:
            error.stage, error.cause = name, f"{name}: {error.cause}"
        raise
