"""The bytes that each part of a program takes in the sensor's memory."""

from collections.abc import Sized

from ..devices import Device, get_device
from ..program import FREE_COEFFICIENTS, Feature, FeatureKind, Filter, FilterKind, Program
from ..program.limits import SLOTS_PER_SENSOR, Usage, hard_limits


def filter_state_words(filter: Filter) -> int:
    return len(filter.axes) * (2 if filter.kind in (FilterKind.BAND_PASS, FilterKind.IIR2) else 1)


def filter_bytes(filter: Filter) -> int:
    """Its record and its slots."""
    return 2 * (1 + filter_state_words(filter) + len(FREE_COEFFICIENTS[filter.kind]) + len(filter.axes))


def feature_bytes(feature: Feature) -> int:
    """Its record and its values."""
    if feature.kind == FeatureKind.RECURSIVE:
        return 12 + 6
    return (12 if feature.kind.counts else 4 if feature.kind in ("mean", "energy") else 6) + 2


def node_bytes(device: Device) -> int:
    """0 where nodes have their own memory."""
    return 0 if device.layout.separate_nodes else device.layout.node_size


def memory_budget(device: Device, sensors: Sized, trees: int) -> int:
    """The bytes left for filters, features and nodes within the addresses that ST's own files write."""
    end_marks, pad = 4, 0 if device.layout.separate_nodes else 1
    overhead = end_marks + 2 * SLOTS_PER_SENSOR * len(sensors) + 10 * trees + 1 + pad
    return _memory_size(device) - overhead


def _memory_size(device: Device) -> int:
    return device.layout.highest_address + 1 - device.layout.program_start


def usage(program: Program) -> tuple[Usage, ...]:
    """The use of the hard limits and, last, of memory in bytes. More memory is untried, not impossible."""
    device, limits = get_device(program.device), hard_limits(program)
    records = sum(map(filter_bytes, program.filters)) + sum(map(feature_bytes, program.features))
    nodes = limits[1].used * node_bytes(device)
    free = memory_budget(device, program.sensors, len(program.trees)) - records - nodes
    return (*limits, Usage("memory", _memory_size(device) - free, _memory_size(device)))
