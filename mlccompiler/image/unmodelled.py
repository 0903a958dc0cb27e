"""What a configuration does beyond its program: a state machine, a sensor hub, the FIFO and the like."""

from itertools import count, groupby, takewhile

from ..devices import Device, get_device
from ..devices.sensor import merge_bits
from ..program import Program, Sensor
from . import memory
from .configuration import Configuration
from .encoding import encode
from .header import EXTERNAL_WORD, read_header
from .memory import SensorState, replay


def unmodelled_writes(configuration: Configuration | Program, program: Program) -> list[str]:
    """Name the settings that `configuration` leaves in a sensor and its decoded `program` does not."""
    if isinstance(configuration, Program):
        return []
    device = get_device(configuration.device)
    theirs = replay(device, configuration.operations)
    at = read_header(device, theirs).addresses
    ours = replay(device, encode(program, start=at.records).operations)
    first_node = memory.NODE_MEMORY if device.layout.separate_nodes else at.nodes
    return _registers(device, program, theirs, ours) + _memory(device, program, theirs, ours, first_node)


def _idle_bits(device: Device, program: Program, state: SensorState) -> dict[int, int]:
    """Find the bits of the user bank that change nothing that the sensor does."""
    bits = [bits for facts in device.sensors.values() for bits in facts.fixed_bits]
    for sensor, facts in device.sensors.items():
        register, mask = facts.rate_field
        if sensor != Sensor.ACC and sensor not in program.sensors and not state.user.get(register, 0) & mask:
            bits += [facts.range_field, *facts.power_masks.items()]
    return merge_bits(bits)


def _registers(device: Device, program: Program, theirs: SensorState, ours: SensorState) -> list[str]:
    idle = _idle_bits(device, program, theirs)
    # Batching is only a permission, and no record of this program asks for it unless ours has it too.
    idle_embedded = {memory.PAGE_SELECT: 0xFF, **dict(device.layout.fifo_enable)}
    found = []
    for bank, registers in theirs.banks.items():
        masks = {memory.USER_BANK: idle, memory.EMBEDDED_BANK: idle_embedded}.get(bank, {})
        kind = {memory.USER_BANK: "", memory.EMBEDDED_BANK: "embedded "}.get(bank, "sensor hub ")
        found += [
            f"{kind}register {register:02X}={value:02X}"
            for register, value in sorted(registers.items())
            if (value ^ ours.banks.get(bank, {}).get(register, 0)) & ~masks.get(register, 0)
            and not (bank == memory.USER_BANK and (register, value) in device.layout.harmless_writes)
        ]
    return found


def _memory(
    device: Device, program: Program, theirs: SensorState, ours: SensorState, first_node: int
) -> list[str]:
    # Nodes may be stored in another order, or be unreachable; decoding has already read what they mean.
    ignored = {*takewhile(theirs.memory.__contains__, count(first_node)), *device.layout.unused_bytes}
    if program.external is None:
        word = device.layout.header + EXTERNAL_WORD
        ignored |= {word, word + 1}
    extra = [a for a, v in sorted(theirs.memory.items()) if a not in ignored and v != ours.memory.get(a, 0)]
    pages = (list(addresses) for _, addresses in groupby(extra, key=lambda address: address // 256))
    return [f"memory {p[0]:03X}" + (f" to {p[-1]:03X}" if len(p) > 1 else "") for p in pages]
