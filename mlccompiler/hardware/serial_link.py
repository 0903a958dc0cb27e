"""Register access through a board that runs the bridge sketch or MicroPython."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from ..devices.boards import Board
from . import frames, raw_repl
from .frames import Reply, Status
from .link import Access, BoardError, Link, NoAcknowledgeError, Trace, stage
from .wire import Wire

# Short enough that a lost message does not overflow the smallest FIFO at 100 Hz.
_RETRY_SECONDS = 0.25
_TRIES = 16
# Together the greetings outlast the bootloader of an Arduino that restarts when its port opens.
_GREETINGS, _GREETING_SECONDS = 16, 0.25
_CHARACTER_BITS = 10


class _SerialLink:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        # Replies left over from an earlier run must not pass for ours.
        self._number = random.randrange(256)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> float:
        return time.monotonic()

    def transfer(self, address: int, accesses: Sequence[Access]) -> bytes:
        return b"".join(self.exchange(address, batch) for batch in frames.batches(accesses))

    def exchange(self, address: int, batch: Sequence[Access]) -> bytes:
        """The board answers a repeated request from memory, so trying again repeats no access."""
        self._number = (self._number + 1) % 256
        request = frames.request(self._number, address, batch)
        size = frames.bytes_read(batch)
        patience = _RETRY_SECONDS + (len(request) + 2 * size) * _CHARACTER_BITS / self._wire.baud
        damaged = False
        for _ in range(_TRIES):
            self._wire.send(request)
            for line in self._wire.lines(patience):
                reply = frames.parse_reply(line)
                if reply is None or reply.status == Status.DAMAGED:
                    damaged = True
                    break
                if reply.number == self._number:
                    return self._data(reply, size)
        problem = "sends only damaged messages" if damaged else "stopped answering"
        raise BoardError(
            f"the board on {self._wire.port} {problem}", "Check the cable; --trace shows the wire."
        )

    def _data(self, reply: Reply, size: int) -> bytes:
        if reply.version != frames.VERSION:
            raise BoardError(
                f"the bridge speaks version {reply.version} of the protocol, and this mlcc {frames.VERSION}",
                "Upload the sketch that `mlcc bridge` writes.",
            )
        if reply.status == Status.NO_ACKNOWLEDGE:
            raise NoAcknowledgeError("the sensor stopped answering", "Check its wiring and its supply.")
        if reply.status != Status.DONE or len(reply.data) != size:
            raise BoardError("the bridge refused a request", "Upload the sketch that `mlcc bridge` writes.")
        return reply.data


def _runs_micropython(wire: Wire) -> bool:
    """Greet both kinds of firmware at once: each ignores the other's greeting."""
    for _ in range(_GREETINGS):
        wire.send(raw_repl.ENTER + frames.request(0, 0, ()))
        for line in wire.lines(_GREETING_SECONDS):
            if raw_repl.BANNER in line:
                return True
            if frames.parse_reply(line):
                return False
    raise BoardError(
        f"neither MicroPython nor the bridge sketch answers on {wire.port}",
        "Check the port, or upload the sketch that `mlcc bridge` writes for this board.",
    )


@contextmanager
def serial_link(board: Board, port: str, trace: Trace | None) -> Iterator[Link]:
    with stage("open"):
        wire = Wire(port, board.baud, trace)
    with closing(wire):
        micropython = False
        try:
            with stage("connect"):
                micropython = _runs_micropython(wire)
                if micropython:
                    raw_repl.start_agent(wire, board)
                link = _SerialLink(wire)
                link.exchange(0, ())
            yield link
        finally:
            if micropython:
                with suppress(BoardError):
                    wire.send(raw_repl.LEAVE)
