"""The virtual transport: a virtual sensor in this process, whose time passes without waiting."""

from collections.abc import Sequence
from contextlib import nullcontext

from ...devices import Device
from ...devices.boards import Board
from ...logs import Recording
from ...support.errors import MlcError
from ..link import Access, Link, NoAcknowledgeError, Read, Trace
from .sensor import VirtualSensor


class VirtualLink(Link):
    plays_logs = True

    def __init__(self, sensor: VirtualSensor, address: int, trace: Trace | None) -> None:
        self._sensor, self._address, self._trace = sensor, address, trace or (lambda line: None)
        self._time = 0.0

    @classmethod
    def open(
        cls, board: Board, device: Device, port: str | None, trace: Trace | None, motion: Sequence[Recording]
    ) -> nullcontext[Link]:
        if port is not None:
            raise MlcError("the virtual board has no port", "Leave out --port, or name a real board.")
        return nullcontext(cls(VirtualSensor(device, motion), board.i2c_addresses(device)[0], trace))

    def transfer(self, address: int, accesses: Sequence[Access]) -> bytes:
        if address != self._address:
            raise NoAcknowledgeError(f"no sensor answers at 0x{address:02X}")
        return b"".join(map(self._carry_out, accesses))

    def _carry_out(self, access: Access) -> bytes:
        if isinstance(access, Read):
            data = self._sensor.read(access.address, access.count)
            self._trace(f"virtual read  {access.address:02x} {data.hex(' ')}")
            return data
        self._sensor.write(access.address, access.value)
        self._trace(f"virtual write {access.address:02x} {access.value:02x}")
        return b""

    def sleep(self, seconds: float) -> None:
        self._sensor.advance(seconds)
        self._time, self.ended = self._time + seconds, self._sensor.ended

    def now(self) -> float:
        return self._time
