"""The sensor's banks and paged memory: how bytes are written, and what a list of writes leaves there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from struct import Struct
from typing import Any

from ..devices import Device
from ..support.errors import MlcError
from .configuration import Operation, Write

USER_BANK = 0x00
EMBEDDED_BANK = 0x80
_BANK_MASK = 0xC0

# Registers of the embedded bank, and their bits.
PAGE_SELECT, PAGE_ADDRESS, PAGE_VALUE, PAGE_ACCESS = 0x02, 0x08, 0x09, 0x17
ENABLE_A, ENABLE_B = 0x04, 0x05
PIN_MASKS = (0x0D, 0x11)
PAGE_WRITES_ON, LATCH = 0x40, 0x80
CORE_ON, CORE_ON_EARLY = 0x10, 0x80  # in ENABLE_B; in ENABLE_A, to run before the state machine
MAIN_PAGE, NODE_PAGE = 0x01, 0x08

# Node memory has addresses of its own from 0. Here they are told apart by this offset.
NODE_MEMORY = 0x1000


def block_writes(start: int, data: bytes) -> Iterator[Write]:
    """Write `data` from address `start`, selecting each page, which may not advance by itself."""
    for address, value in enumerate(data, start):
        if address == start or address % 256 == 0:
            memory = MAIN_PAGE | (NODE_PAGE if address >= NODE_MEMORY else 0)
            yield Write(PAGE_SELECT, address % NODE_MEMORY // 256 << 4 | memory)
            yield Write(PAGE_ADDRESS, address % 256)
        yield Write(PAGE_VALUE, value)


@dataclass
class SensorState:
    """The last value written to each register, by bank, and to each address of memory."""

    banks: dict[int, dict[int, int]] = field(default_factory=lambda: {USER_BANK: {}, EMBEDDED_BANK: {}})
    memory: dict[int, int] = field(default_factory=dict)

    @property
    def user(self) -> dict[int, int]:
        return self.banks[USER_BANK]

    @property
    def embedded(self) -> dict[int, int]:
        return self.banks[EMBEDDED_BANK]

    def read(self, start: int, size: int, what: str) -> bytes:
        """Return bytes of memory. If one was never written, the error names `what` needed it."""
        try:
            return bytes(self.memory[address] for address in range(start, start + size))
        except KeyError as missing:
            address = missing.args[0] % NODE_MEMORY
            raise damaged(f"{what} needs address {address:03X}, which is never written") from None

    def unpack(self, fields: Struct, start: int, what: str) -> tuple[Any, ...]:
        return fields.unpack(self.read(start, fields.size, what))


def damaged(cause: str) -> MlcError:
    return MlcError(cause, "The file is cut short, edited or for another part. Check it against its source.")


def replay(device: Device, operations: Iterable[Operation]) -> SensorState:
    """Apply writes to a sensor fresh from reset, and return what they leave in it."""
    state = SensorState()
    bank = USER_BANK
    offset = 0
    for write in operations:
        if not isinstance(write, Write):
            continue
        if write.address == device.layout.bank_register:
            bank = write.value & _BANK_MASK
        elif bank == EMBEDDED_BANK and write.address == PAGE_ADDRESS:
            offset = write.value
        elif bank == EMBEDDED_BANK and write.address == PAGE_VALUE:
            page = state.embedded.get(PAGE_SELECT, MAIN_PAGE)
            if state.embedded.get(PAGE_ACCESS, 0) & PAGE_WRITES_ON:
                address = ((page >> 4) * 256 + offset) % NODE_MEMORY
                state.memory[address + (NODE_MEMORY if page & NODE_PAGE else 0)] = write.value
            offset += 1
        else:
            state.banks.setdefault(bank, {})[write.address] = write.value
    return state
