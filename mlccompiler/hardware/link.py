"""The register interface that every way of reaching a sensor offers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from ..image import Write
from ..support.errors import CheckError


@dataclass(frozen=True)
class Read:
    """`count` registers from `address` upwards, in one bus transaction."""

    address: int
    count: int = 1


Access = Read | Write
# Called with a line of text for all that is sent and received.
Trace = Callable[[str], None]

# In the embedded bank's page access register.
PAGE_READS_ON = 0x20


class BoardError(CheckError):
    """A board or its sensor failed. The cause starts with the stage that it failed in."""

    stage = ""


class NoAcknowledgeError(BoardError):
    """The board is well, and nothing answers on its I2C bus."""


class PlaybackEnded(Exception):
    """The virtual sensor has played all of its logs."""


class Link(Protocol):
    def transfer(self, address: int, accesses: Sequence[Access]) -> bytes:
        """Carry out each access exactly once, in order, and give the bytes read. SPI ignores `address`."""

    def sleep(self, seconds: float) -> None:
        """Let time pass for the sensor."""

    def now(self) -> float:
        """The sensor's time in seconds, from any origin."""


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Name the stage in any failure of the board that does not name one yet."""
    try:
        yield
    except BoardError as error:
        if not error.stage:
            error.stage, error.cause = name, f"{name}: {error.cause}"
        raise
