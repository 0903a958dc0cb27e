"""A serial port as lines of text, with errors that say what happened to it."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from ..link import BoardError, Trace

_READ_SECONDS = 0.02
_WRITE_SECONDS = 5.0
# A board that runs another program may print without end.
_LONGEST_LINE = 4096


def _open(port: str, baud: int) -> serial.Serial:
    try:
        return serial.serial_for_url(
            port, baud, timeout=_READ_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True
        )
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        if code in (errno.EBUSY, errno.EAGAIN):
            raise BoardError(f"{port} is busy", "Close the program that has it open.") from error
        if code == errno.ENOENT:
            raise BoardError(f"there is no port {port}", "`mlcc boards` lists the ports.") from error
        cure = "Check that it is a serial port, that you may use it, and that no other program has it open."
        raise BoardError(f"cannot open {port}: {error}", cure) from error


class Wire:
    def __init__(self, port: str, baud: int, trace: Trace | None) -> None:
        self.port, self.baud, self._trace = port, baud, trace
        self._serial = _open(port, baud)
        self._pending = b""

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BoardError(f"lost the connection to {self.port}", "Check the cable.") from error

    def _show(self, direction: str, data: bytes) -> None:
        if self._trace:
            self._trace(f"{self.port} {direction} {repr(data)[2:-1]}")

    def send(self, data: bytes) -> None:
        self._show("tx", data)
        with self._connected():
            self._serial.write(data)

    def lines(self, seconds: float) -> Iterator[bytes]:
        """Yield the whole lines that arrive within `seconds`, without their line ends."""
        deadline = time.monotonic() + seconds
        late = False
        while True:
            while b"\n" in self._pending:
                line, _, self._pending = self._pending.partition(b"\n")
                self._show("rx", line + b"\n")
                yield line.rstrip(b"\r")
            if late:
                return
            # Judged before the read, so that a host that was itself held up still sees what has arrived.
            late = time.monotonic() > deadline
            with self._connected():
                arrived = self._serial.read(max(1, self._serial.in_waiting))
            self._pending = self._pending[-_LONGEST_LINE:] + arrived
