"""From a program to register writes, in the order that ST's generator uses."""

from collections.abc import Iterable, Iterator

from ..devices import Device, get_device
from ..devices.sensor import merge_bits
from ..program import Program, Sensor
from ..program.limits import check
from ..support import float16
from ..support.errors import MlcError
from . import memory
from .configuration import Configuration, Operation, Wait, Write
from .header import EXTERNAL_WORD, Addresses, Header, header_blocks
from .labels import identifiers_of, outputs_of
from .nodes import tree_blocks
from .records import END_OF_FEATURES, END_OF_FILTERS, feature_record, filter_record, signal_slots

_Block = tuple[int, bytes]


def encode(program: Program, *, start: int | None = None) -> Configuration:
    """Return the writes that load `program` into a sensor fresh from reset.

    `start` is the address of the first record, for reproducing files of an older generator.
    """
    check(program)
    if not program.trees:
        raise MlcError("the program has no decision tree", "Add one, or train one with `mlcc build`.")
    device = get_device(program.device)
    slots = signal_slots(device, program.sensors, program.filters)
    records = b"".join(map(filter_record, program.filters)) + END_OF_FILTERS
    records += (
        b"".join(feature_record(f, slots.index(f.signal) + 1) for f in program.features) + END_OF_FEATURES
    )
    start = device.layout.program_start if start is None else start
    at = Addresses.of(program, start, start + len(records))
    state, nodes = tree_blocks(device, program.trees)
    header = header_blocks(device, Header(program.sensors, len(program.trees), program.window, at))
    blocks = [*_sensitivity_words(program, device), *header, (at.records, records), (at.state, state)]
    node_block = (memory.NODE_MEMORY if device.layout.separate_nodes else at.nodes, nodes)
    operations = (
        *_stop_sensors(program, device),
        *_load(program, device, blocks, node_block),
        *_set_pins_and_rate(program, device),
        *_start_sensors(program, device),
    )
    return Configuration(device.name, operations, outputs_of(program, device), identifiers_of(program, at))


def as_configuration(source: Program | Configuration) -> Configuration:
    return encode(source) if isinstance(source, Program) else source


def _writes(pairs: Iterable[tuple[int, int]]) -> list[Write]:
    return [Write(*pair) for pair in pairs]


def _sensitivity_words(program: Program, device: Device) -> Iterator[_Block]:
    if program.external is not None:
        yield device.layout.header + EXTERNAL_WORD, float16.to_bits(program.external).to_bytes(2, "little")
    if program.high_g:
        word = device.sensors[Sensor.HIGH_G].ranges[program.high_g.range].word
        yield device.layout.high_g_word, word.to_bytes(2, "little")


def _stop_sensors(program: Program, device: Device) -> Iterator[Operation]:
    yield from (Write(*step) if len(step) == 2 else Wait(*step) for step in device.layout.stop)
    if program.high_g:
        yield Write(device.sensors[Sensor.HIGH_G].rate_field[0], 0)


def _load(program: Program, device: Device, blocks: list[_Block], nodes: _Block) -> Iterator[Write]:
    """Stop the core, write its memory and start it."""
    embedded = Write(device.layout.bank_register, memory.EMBEDDED_BANK)
    user = Write(device.layout.bank_register, memory.USER_BANK)
    open_pages = Write(memory.PAGE_ACCESS, memory.PAGE_WRITES_ON)
    yield from (embedded, Write(memory.ENABLE_A, 0), Write(memory.ENABLE_B, 0), open_pages)
    for block in blocks:
        yield from memory.block_writes(*block)
    # ST leaves and re-enters the bank here. Nobody knows whether the sensor needs that.
    yield from (user, embedded, open_pages, *memory.block_writes(*nodes))
    yield from (embedded, Write(memory.PAGE_ACCESS, memory.LATCH * program.latched))
    yield from (Write(memory.ENABLE_A, 0), Write(memory.ENABLE_B, memory.CORE_ON))
    yield from (*_writes(device.layout.after_start), Write(memory.PAGE_SELECT, memory.MAIN_PAGE), user)


def _set_pins_and_rate(program: Program, device: Device) -> Iterator[Write]:
    layout = device.layout
    masks = [sum(1 << i for i, tree in enumerate(program.trees) if pin in tree.pins) for pin in (1, 2)]
    yield from _writes(route for route, mask in zip(layout.pin_routes, masks, strict=True) if mask)
    yield Write(layout.bank_register, memory.EMBEDDED_BANK)
    yield from (Write(at, mask) for at, mask in zip(memory.PIN_MASKS, masks, strict=True) if mask)
    yield Write(layout.rate_register, device.all_rates.index(program.rate) << 4 | layout.rate_filler)
    if layout.fifo_always or any(f.to_fifo for f in program.filters + program.features):
        yield from _writes(layout.fifo_enable)
    yield Write(layout.bank_register, memory.USER_BANK)


def _start_sensors(program: Program, device: Device) -> list[Write]:
    bits = [(register, 0) for register in device.layout.always_written]
    for sensor, facts in device.sensors.items():
        if settings := program.settings(sensor):
            bits += facts.to_bits(settings)
        elif sensor == Sensor.GYRO:
            bits += facts.idle_bits
    values = merge_bits(bits)
    return [Write(register, values[register]) for register in device.layout.start_order if register in values]
