"""The serial transport: a board that runs the bridge sketch or MicroPython."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ...devices import Device
from ...devices.boards import Board
from ...logs import Recording
from ..link import Access, BoardError, Link, NoAcknowledgeError, Trace, stage
from . import frames, ports, raw_repl
from .frames import Reply, Status
from .wire import Wire

# Short enough that a lost message does not overflow the smallest FIFO at 100 Hz.
_RETRY_SECONDS = 0.25
_TRIES = 16
# Together the greetings outlast the bootloader of an Arduino that restarts when its port opens.
_GREETINGS, _GREETING_SECONDS = 16, 0.25
_CHARACTER_BITS = 10
_UPLOAD = "Upload the sketch that `mlcc bridge` writes."


class SerialLink(Link):
    needs_bridge = True
    find_port = staticmethod(ports.find_port)

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        # Replies left over from an earlier run must not pass for ours.
        self._number = random.randrange(256)

    @classmethod
    @contextmanager
    def open(
        cls, board: Board, device: Device, port: str | None, trace: Trace | None, motion: Sequence[Recording]
    ) -> Iterator[Link]:
        with stage("open"):
            wire = Wire(cls.find_port(board) if port is None else port, board.baud, trace)
        with ExitStack() as on_exit:
            on_exit.callback(wire.close)
            link = cls(wire)
            with stage("connect"):
                if _runs_micropython(wire):
                    on_exit.callback(raw_repl.stop_agent, wire)
                    raw_repl.start_agent(wire, board)
                link.exchange(0, ())
            yield link

    def transfer(self, address: int, accesses: Sequence[Access]) -> bytes:
        return b"".join(self.exchange(address, batch) for batch in frames.batches(accesses))

    def exchange(self, address: int, batch: Sequence[Access]) -> bytes:
        """Send one request until it is answered. The board answers a repeat from its last reply."""
        self._number = (self._number + 1) % 256
        request = frames.request(self._number, address, batch)
        size = frames.bytes_read(batch)
        timeout = _RETRY_SECONDS + (len(request) + 2 * size) * _CHARACTER_BITS / self._wire.baud
        damaged = False
        for _ in range(_TRIES):
            self._wire.send(request)
            for line in self._wire.lines(timeout):
                reply = frames.parse_reply(line)
                if reply is None or reply.status == Status.DAMAGED:
                    damaged = True
                    break
                if reply.number == self._number:
                    return self._data(reply, size)
        problem = "sends only damaged messages" if damaged else "stopped answering"
        raise BoardError(f"the board on {self._wire.port} {problem}", "Check the cable, and try --trace.")

    def _data(self, reply: Reply, size: int) -> bytes:
        if reply.version != frames.VERSION:
            raise BoardError(f"the bridge speaks protocol {reply.version}, not {frames.VERSION}", _UPLOAD)
        if reply.status == Status.NO_ACKNOWLEDGE:
            raise NoAcknowledgeError("the sensor stopped answering", "Check its wiring and its supply.")
        if reply.status != Status.DONE or len(reply.data) != size:
            raise BoardError("the bridge refused a request", _UPLOAD)
        return reply.data


def _runs_micropython(wire: Wire) -> bool:
    """Find out which firmware runs, by greeting both at once. Each ignores the other's greeting."""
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
