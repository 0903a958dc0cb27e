"""The registers of the virtual sensor: identity, sleep, reset, banks, paged memory and the FIFO."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...devices import Device
from ...devices.registers import Steps, register_map
from ...image import Configuration, SensorState, Write, decode, memory
from ...image.header import read_header
from ...image.nodes import state_size
from ...logs import Recording
from ...program import Program, Sensor, SensorSettings
from ..fifo import WORD
from ..link import PAGE_READS_ON

if TYPE_CHECKING:
    from .playback import Playback

_SCRIBBLE = 0x5A


class VirtualSensor:
    """A register-level model of a sensor, whose core runs whatever program its memory holds.

    The motion plays only while the core or the FIFO takes samples, so that none of a log goes unseen.
    """

    def __init__(self, device: Device, motion: Sequence[Recording] = ()) -> None:
        self.device = device
        self._motion = motion
        self._map = register_map(device)
        self._state = SensorState(defaultdict(dict))
        self._bank = memory.USER_BANK
        self._asleep = any(step.kind == "wait" for step in self._map.wake)
        self._scribbles: set[int] = set()
        self._queue: deque[bytes] = deque(maxlen=self._map.fifo.capacity)
        self._word = bytes(WORD.size)
        self._overrun = False
        self._playback: Playback | None = None
        self._played = 0.0

    @property
    def ended(self) -> bool:
        """Whether all of the motion has been played."""
        return self._playback is not None and self._playback.played == 1

    def read(self, address: int, count: int = 1) -> bytes:
        return bytes(count) if self._asleep else bytes(map(self._read, range(address, address + count)))

    def write(self, address: int, value: int) -> None:
        if self._asleep:
            wake = [step for step in self._map.wake if step.kind == "write"][-1]
            self._asleep = (address, value) != (wake.address, wake.value)
            return
        reset = next(step for step in self._map.reset if step.kind == "expect")
        if address == reset.address and value & reset.mask and self._bank == memory.USER_BANK:
            self._reset()
        elif address == self.device.layout.bank_register:
            self._bank = value & ~0x3F
        elif self._bank == memory.EMBEDDED_BANK and address == memory.PAGE_VALUE:
            self._write_page(value)
        else:
            self._write_register(address, value)

    def advance(self, seconds: float) -> None:
        self._playback = self._playback or self._start()
        if self._playback:
            words = self._playback.advance(seconds)
            self._played = self._playback.played
            self._overrun |= len(self._queue) + len(words) > self._map.fifo.capacity
            self._queue.extend(words)

    def _read(self, address: int) -> int:
        fifo = self._map.fifo
        if self._bank == memory.EMBEDDED_BANK:
            return self._read_embedded(address)
        if self._bank == memory.USER_BANK:
            if address == fifo.data:
                self._word = self._queue.popleft() if self._queue else bytes(WORD.size)
                self._overrun = False
            if 0 <= address - fifo.data < WORD.size:
                return self._word[address - fifo.data]
            if 0 <= address - fifo.status < 2:
                status = len(self._queue) * (fifo.level & -fifo.level) | fifo.overrun * self._overrun
                return status.to_bytes(2, "little")[address - fifo.status]
            if address == self._map.identity[0].address:
                return self._map.who_am_i
        return self._state.banks[self._bank].get(address, 0)

    def _read_embedded(self, address: int) -> int:
        embedded = self._state.embedded
        if address == memory.PAGE_VALUE and embedded.get(memory.PAGE_ACCESS, 0) & PAGE_READS_ON:
            at = self._page_address()
            return _SCRIBBLE if at in self._scribbles else self._state.memory.get(at, 0)
        outputs = self._playback.outputs if self._playback else b""
        tree = address - self.device.layout.result_register
        return outputs[tree] if 0 <= tree < len(outputs) else embedded.get(address, 0)

    def _page_address(self) -> int:
        page = self._state.embedded.get(memory.PAGE_SELECT, memory.MAIN_PAGE)
        base = memory.NODE_MEMORY if page & memory.NODE_PAGE else 0
        return base + (page >> 4) * 256 + self._state.embedded.get(memory.PAGE_ADDRESS, 0)

    def _write_page(self, value: int) -> None:
        at = self._page_address()
        if self._state.embedded.get(memory.PAGE_ACCESS, 0) & memory.PAGE_WRITES_ON:
            self._state.memory[at] = value
            self._scribbles.discard(at)
        self._state.embedded[memory.PAGE_ADDRESS] = (at + 1) % 256

    def _write_register(self, address: int, value: int) -> None:
        before = self._setup()
        was_on = self._core_on
        self._state.banks[self._bank][address] = value
        if self._core_on and not was_on:
            self._scribble()
        if not self._holds(self._map.fifo.start):
            self._queue.clear()
            self._overrun = False
        if self._setup() != before:
            self._playback = None

    def _reset(self) -> None:
        self._state.user.clear()
        # Where the host has to stop the core itself, the reset leaves the embedded bank alone.
        if not self._map.core_off:
            self._state = SensorState(defaultdict(dict))
        self._queue.clear()
        self._playback, self._overrun = None, False

    def _scribble(self) -> None:
        """Mark the words that the image leaves at zero, where a running core keeps its sums and counters."""
        if self.device.layout.header in self._state.memory:
            header, image = read_header(self.device, self._state), self._state.memory
            at = header.addresses
            state_end = at.state + state_size(header.tree_count)
            words = (*range(at.records, at.slots, 2), *range(at.state, state_end, 2))
            self._scribbles = {word for word in words if image.get(word) == image.get(word + 1) == 0}

    def _holds(self, steps: Steps) -> bool:
        return all(self._state.user.get(step.address, 0) & step.value == step.value for step in steps)

    @property
    def _core_on(self) -> bool:
        embedded = self._state.embedded
        early = embedded.get(memory.ENABLE_A, 0) & memory.CORE_ON_EARLY
        return bool(early or embedded.get(memory.ENABLE_B, 0) & memory.CORE_ON)

    def _setup(self) -> tuple[object, ...]:
        """Return the settings whose change ends a playback."""
        registers = (*self.device.layout.start_order, self._map.fifo.batch)
        return self._core_on, self._holds(self._map.fifo.start), *map(self._state.user.get, registers)

    def _queued_rates(self, running: dict[Sensor, SensorSettings]) -> dict[Sensor, float]:
        fifo = self._map.fifo
        if not self._holds(fifo.start):
            return {}
        if not fifo.batch_codes:
            return {sensor: settings.rate for sensor, settings in running.items()}
        rates = {code: float(rate) for rate, code in fifo.batch_codes.items()}
        batch = self._state.user.get(fifo.batch, 0)
        codes = {sensor: batch >> fifo.batch_shifts[sensor] & 0x0F for sensor in running}
        return {s: min(rates[code], running[s].rate) for s, code in codes.items() if code in rates}

    def _program(self) -> Program:
        bank = self.device.layout.bank_register
        writes = [Write(bank, memory.EMBEDDED_BANK), Write(memory.PAGE_ACCESS, memory.PAGE_WRITES_ON)]
        for address, value in self._state.memory.items():
            writes += memory.block_writes(address, bytes([value]))
        for each in (memory.EMBEDDED_BANK, memory.USER_BANK):
            writes += [Write(bank, each), *(Write(*pair) for pair in self._state.banks[each].items())]
        return decode(Configuration(self.device.name, tuple(writes)))

    def _start(self) -> "Playback | None":
        found = {s: facts.from_registers(self._state.user) for s, facts in self.device.sensors.items()}
        running: dict[Sensor, SensorSettings]
        running = {s: each for s, each in found.items() if each and each.rate and s != Sensor.HIGH_G}
        queued = self._queued_rates(running)
        if not (self._motion and running and (queued or self._core_on)):
            return None
        program = self._program() if self._core_on else None
        feature_ids = []
        permitted = all(self._state.embedded.get(r, 0) & bits for r, bits in self.device.layout.fifo_enable)
        if program and queued and permitted:
            first = read_header(self.device, self._state).addresses.values
            feature_ids = [(i, first + 2 * i) for i, v in enumerate(program.values) if v.feature.to_fifo]
        from .playback import Playback  # only now, so that flashing does not wait for Numba

        return Playback(self.device, self._motion, self._played, running, queued, program, feature_ids)
