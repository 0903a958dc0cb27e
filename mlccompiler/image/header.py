"""The program's header: which inputs are on, the window, and where each region of memory starts."""

import struct
from dataclasses import dataclass

from ..devices import Device
from ..program import SLOTS_PER_SENSOR, Program, Sensor
from .memory import SensorState, damaged
from .nodes import NODE_GAP, state_size
from .records import WORD

# Offsets from the header's address.
EXTERNAL_WORD, _MODE, _WINDOW, _POINTERS = -2, 7, 8, 16
_GYRO_ON, _THIRD_ON = 0x01, 0x02
_MODE_PLAIN, _MODE_HIGH_G = 0x01, 0x03
_FRONT, _BACK = struct.Struct("<HHBBB"), struct.Struct("<3H")


@dataclass(frozen=True)
class Addresses:
    """Where the records, the signal slots, the feature values, the tree state and the nodes start."""

    records: int
    slots: int
    values: int
    state: int
    nodes: int

    @classmethod
    def of(cls, program: Program, start: int, slots: int) -> "Addresses":
        """Lay out the regions of a program whose records lie from `start` up to `slots`."""
        values = slots + WORD * program.slot_count
        state = values + WORD * len(program.values)
        return cls(start, slots, values, state, state + state_size(len(program.trees)) + NODE_GAP)


@dataclass(frozen=True)
class Header:
    sensors: tuple[Sensor, ...]
    tree_count: int
    window: int
    addresses: Addresses


def header_blocks(device: Device, header: Header) -> list[tuple[int, bytes]]:
    """Encode the header as pairs of address and bytes."""
    at, sensors, start = header.addresses, header.sensors, device.layout.header
    third = Sensor.EXTERNAL in sensors or Sensor.HIGH_G in sensors
    inputs = _GYRO_ON * (Sensor.GYRO in sensors) | _THIRD_ON * third
    raw_slot_bytes = WORD * SLOTS_PER_SENSOR * len(sensors)
    front = _FRONT.pack(at.slots, at.values, inputs, header.tree_count - 1, raw_slot_bytes)
    pointers = (start + _POINTERS, _BACK.pack(at.records, at.state, at.nodes))
    if not device.layout.has_mode_byte:
        return [(start, front), (start + _WINDOW, bytes([header.window])), pointers]
    mode = _MODE_HIGH_G if Sensor.HIGH_G in sensors else _MODE_PLAIN
    return [(start, front + bytes([mode, header.window])), pointers]


def first_value_address(device: Device, state: SensorState) -> int:
    """Return where the feature values start, or 0 where the writes load no program."""
    front = bytes(state.memory.get(device.layout.header + offset, 0) for offset in range(_FRONT.size))
    return int(_FRONT.unpack(front)[1])


def read_header(device: Device, state: SensorState) -> Header:
    start = device.layout.header
    slots, values, inputs, last_tree, _ = state.unpack(_FRONT, start, "the header")
    records, tree_state, nodes = state.unpack(_BACK, start + _POINTERS, "the header")
    (window,) = state.read(start + _WINDOW, 1, "the header")
    if inputs > _GYRO_ON | _THIRD_ON:
        raise damaged(f"the header has the unknown input byte {inputs:02X}")
    # A mode byte on a family that has none is the plainest sign of a file for another part.
    if not device.layout.has_mode_byte and state.memory.get(start + _MODE):
        raise damaged(f"the header has a byte that {device.name} does not have")
    third = Sensor.HIGH_G if state.memory.get(start + _MODE) == _MODE_HIGH_G else Sensor.EXTERNAL
    sensors = (Sensor.ACC, *[Sensor.GYRO] * bool(inputs & _GYRO_ON), *[third] * bool(inputs & _THIRD_ON))
    return Header(sensors, last_tree + 1, window, Addresses(records, slots, values, tree_state, nodes))
