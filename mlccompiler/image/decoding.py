"""From register writes back to a program."""

from dataclasses import replace
from struct import Struct

from ..devices import SENSOR_NAMES, Device, all_devices, get_device
from ..program import Program, Sensor, SensorSettings, Tree
from ..program.limits import check
from ..support.errors import MlcError
from . import memory
from .configuration import Configuration
from .header import EXTERNAL_WORD, Addresses, Header, read_header
from .labels import with_names
from .memory import SensorState, damaged, replay
from .nodes import read_trees
from .records import read_features, read_filters, signal_slots


def decode(configuration: Configuration) -> Program:
    """Return the program that these writes load into a sensor fresh from reset. It may have no tree."""
    device = get_device(configuration.device)
    state = replay(device, configuration.operations)
    _require_program(configuration, device, state)
    header = read_header(device, state)
    at = header.addresses
    filters, features_at = read_filters(state, at.records, header.sensors)
    features, end = read_features(state, features_at, signal_slots(device, header.sensors, filters))
    program = Program(
        device.name,
        _core_rate(device, state),
        header.window,
        acc=_settings(device, state, Sensor.ACC),
        gyro=_settings(device, state, Sensor.GYRO) if Sensor.GYRO in header.sensors else None,
        high_g=_settings(device, state, Sensor.HIGH_G) if Sensor.HIGH_G in header.sensors else None,
        external=_external(device, state) if Sensor.EXTERNAL in header.sensors else None,
        filters=tuple(filters),
        features=tuple(features),
        trees=_trees(device, state, header) if features else (),
        latched=bool(state.embedded.get(memory.PAGE_ACCESS, 0) & memory.LATCH),
    )
    if program.trees and Addresses.of(program, at.records, end) != at:
        raise damaged("the header's pointers do not agree with the filters and features that follow it")
    program = with_names(program, configuration, device, at)
    check(program)
    return program


def as_program(source: Program | Configuration) -> Program:
    return source if isinstance(source, Program) else decode(source)


def _require_program(configuration: Configuration, device: Device, state: SensorState) -> None:
    if device.layout.header not in state.memory:
        others = {d.family: d for d in all_devices() if d.layout.header != device.layout.header}.values()
        if any(other.layout.header in replay(other, configuration.operations).memory for other in others):
            raise MlcError(f"these writes are for another part than {device.name}", "Name it with --device.")
        raise MlcError(
            "there is no decision tree here: the writes load no program into the Machine Learning Core",
            "It may be a file for the sensor's settings or its state machine only.",
        )
    switches = (memory.ENABLE_B, memory.CORE_ON), (memory.ENABLE_A, memory.CORE_ON_EARLY)
    if not any(state.embedded.get(register, 0) & bit for register, bit in switches):
        raise damaged("the writes never switch the Machine Learning Core on")
    misplaced = device.layout.separate_nodes and read_header(device, state).addresses.nodes in state.memory
    if misplaced and memory.NODE_MEMORY not in state.memory:
        raise damaged(f"the nodes are not where {device.name} keeps them")


def _core_rate(device: Device, state: SensorState) -> float:
    if device.layout.rate_register not in state.embedded:
        raise damaged("the writes never set the core's rate")
    code = state.embedded[device.layout.rate_register] >> 4
    if code >= len(device.all_rates):
        raise damaged(f"the core's rate has the code {code}, which {device.name} does not have")
    return device.all_rates[code]


def _settings(device: Device, state: SensorState, sensor: Sensor) -> SensorSettings:
    if sensor not in device.sensors:
        raise damaged(f"the program reads the {SENSOR_NAMES[sensor]}, and {device.name} has none")
    facts = device.sensors[sensor]
    settings = facts.from_registers(state.user)
    if settings is None:
        registers = sorted({facts.rate_field[0], facts.range_field[0], *facts.power_masks})
        values = ", ".join(f"{register:02X}={state.user.get(register, 0):02X}" for register in registers)
        raise damaged(f"the {SENSOR_NAMES[sensor]} of {device.name} has no known setting with {values}")
    return settings


def _external(device: Device, state: SensorState) -> float:
    address = device.layout.header + EXTERNAL_WORD
    if address not in state.memory:
        return device.layout.default_external
    return float(state.unpack(Struct("<e"), address, "the external sensor's sensitivity")[0])


def _trees(device: Device, state: SensorState, header: Header) -> tuple[Tree, ...]:
    at = header.addresses
    routes = zip((1, 2), device.layout.pin_routes, memory.PIN_MASKS, strict=True)
    masks = {
        pin: state.embedded.get(mask_register, 0)
        for pin, (register, bit), mask_register in routes
        if state.user.get(register, 0) & bit
    }
    return tuple(
        replace(tree, pins=tuple(pin for pin, mask in masks.items() if mask >> index & 1))
        for index, tree in enumerate(read_trees(device, state, header.tree_count, at.state, at.nodes))
    )
