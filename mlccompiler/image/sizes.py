"""The bytes that each part of a program takes in the sensor's memory, measured on the encoder's records."""

from collections.abc import Sized

from ..devices import Device, get_device
from ..program import Feature, Filter, Program
from ..program.limits import SLOTS_PER_SENSOR, Usage, hard_limits
from .nodes import LONG_NODE, NODE_GAP, SHORT_NODE, state_size
from .records import END_OF_FEATURES, END_OF_FILTERS, WORD, feature_record, filter_record


def filter_bytes(filter: Filter) -> int:
    """Return the size of a filter's record and output slots."""
    return len(filter_record(filter)) + WORD * len(filter.axes)


def feature_bytes(feature: Feature) -> int:
    """Return the size of a feature's record and values."""
    return len(feature_record(feature, slot=1)) + WORD * len(feature.kind.value_suffixes)


def node_bytes(device: Device) -> int:
    """Return what a node takes of the program's memory: 0 where nodes have a memory of their own."""
    return 0 if device.layout.separate_nodes else SHORT_NODE.size


def total_bytes(program: Program) -> int:
    """Return the size of the whole program, with the nodes that have a memory of their own."""
    device, (_, nodes, *_, memory) = get_device(program.device), usage(program)
    return memory.used + nodes.used * LONG_NODE.size * device.layout.separate_nodes


def memory_budget(device: Device, sensors: Sized, trees: int) -> int:
    """Return the bytes left for filters, features and nodes within the addresses that ST's files write."""
    overhead = len(END_OF_FILTERS + END_OF_FEATURES) + WORD * SLOTS_PER_SENSOR * len(sensors)
    overhead += state_size(trees) + (0 if device.layout.separate_nodes else NODE_GAP)
    return _memory_size(device) - overhead


def _memory_size(device: Device) -> int:
    return device.layout.highest_address + 1 - device.layout.program_start


def usage(program: Program) -> tuple[Usage, ...]:
    """Return the use of each hard limit and, last, of memory in bytes, which is a soft limit."""
    device = get_device(program.device)
    records = sum(map(filter_bytes, program.filters)) + sum(map(feature_bytes, program.features))
    nodes = sum(len(tree.nodes) for tree in program.trees) * node_bytes(device)
    free = memory_budget(device, program.sensors, len(program.trees)) - records - nodes
    return (*hard_limits(program), Usage("memory", _memory_size(device) - free, _memory_size(device)))
