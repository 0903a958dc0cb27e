"""Filter and feature records, and the signal slots that they name."""

import struct
from collections.abc import Sequence

from ..devices import Device
from ..program import XYZ, Axis, Feature, FeatureKind, Filter, FilterInput, FilterKind, Sensor, Signal
from .memory import SensorState, damaged

WORD = 2  # bytes of a float16, and so of a slot, a feature's value or a coefficient
END_OF_FILTERS = b"\x3f\x00"
END_OF_FEATURES = b"\x1f\x00"

_FILTER_KINDS = (FilterKind.HIGH_PASS, FilterKind.BAND_PASS, FilterKind.IIR1, FilterKind.IIR2)
_FILTER_INPUTS: dict[int, FilterInput] = {0: "xyz", 1: "v", 3: "v2"}
_SENSOR_CODES = {Sensor.ACC: 0, Sensor.GYRO: 1, Sensor.EXTERNAL: 2, Sensor.HIGH_G: 2}
_FILTER_TO_FIFO = 0x80

_ZERO = bytes(WORD)
_EXTREMES = struct.pack("<2e", float("-inf"), float("inf"))
# The opcode of each kind, and the state that it starts from.
_FEATURES = {
    FeatureKind.MEAN: (0x00, _ZERO),
    FeatureKind.VARIANCE: (0x01, 2 * _ZERO),
    FeatureKind.ENERGY: (0x02, _ZERO),
    FeatureKind.PEAK_TO_PEAK: (0x03, _EXTREMES),
    FeatureKind.ZERO_CROSSINGS: (0x04, 4 * _ZERO),
    FeatureKind.POSITIVE_ZERO_CROSSINGS: (0x06, 4 * _ZERO),
    FeatureKind.NEGATIVE_ZERO_CROSSINGS: (0x08, 4 * _ZERO),
    FeatureKind.PEAKS: (0x0A, 4 * _ZERO),
    FeatureKind.POSITIVE_PEAKS: (0x0C, 4 * _ZERO),
    FeatureKind.NEGATIVE_PEAKS: (0x0E, 4 * _ZERO),
    FeatureKind.MINIMUM: (0x10, _EXTREMES),
    FeatureKind.MAXIMUM: (0x11, _EXTREMES),
    FeatureKind.RECURSIVE: (0x17, 2 * _ZERO),
}
_KINDS = {opcode: kind for kind, (opcode, _) in _FEATURES.items()}
# Stands in for the features of a file that runs filters only.
_PLACEHOLDER = 0x12
_ABSOLUTE, _FEATURE_TO_FIFO = 0x80, 0x01


def _pack(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}e", *values)


def _unpack(data: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(data) // WORD}e", data)


def signal_slots(device: Device, sensors: Sequence[Sensor], filters: Sequence[Filter]) -> list[Signal]:
    """List the signal in each slot. The sensor numbers them from 1."""
    raw = [
        Signal(sensor, axis)
        for sensor in sensors
        for axis in (*(device.acc_slots if sensor == Sensor.ACC else XYZ), Axis.V, Axis.V2)
    ]
    return raw + [Signal(f.sensor, axis, index) for index, f in enumerate(filters) for axis in f.axes]


def _filter_state(filter: Filter) -> bytes:
    order = 2 if filter.kind in (FilterKind.BAND_PASS, FilterKind.IIR2) else 1
    return _ZERO * order * len(filter.axes)


def filter_record(filter: Filter) -> bytes:
    code = next(code for code, name in _FILTER_INPUTS.items() if name == filter.input)
    code |= _FILTER_KINDS.index(filter.kind) << 2 | _SENSOR_CODES[filter.sensor] << 4
    code |= _FILTER_TO_FIFO * filter.to_fifo
    return bytes([code, 0]) + _filter_state(filter) + _pack(filter.coefficients)


def feature_record(feature: Feature, slot: int) -> bytes:
    opcode, state = _FEATURES[feature.kind]
    argument = slot << 2 | _ABSOLUTE * feature.absolute | _FEATURE_TO_FIFO * feature.to_fifo
    threshold = _pack([feature.threshold]) if feature.kind.counts else b""
    return bytes([opcode, argument]) + threshold + state + _pack(feature.coefficients)


def read_filters(state: SensorState, address: int, sensors: Sequence[Sensor]) -> tuple[list[Filter], int]:
    """Decode the filters, and return them with the address after their end mark."""
    by_code = {_SENSOR_CODES[sensor]: sensor for sensor in sensors}
    filters: list[Filter] = []
    while (head := state.read(address, WORD, what := f"filter {len(filters) + 1}")) != END_OF_FILTERS:
        code = head[0] & ~_FILTER_TO_FIFO
        if head[1] or code & 3 not in _FILTER_INPUTS or code >> 4 not in by_code:
            raise damaged(f"{what}, at address {address:03X}, has the unknown code {head.hex(' ').upper()}")
        form = (_FILTER_KINDS[code >> 2 & 3], by_code[code >> 4], _FILTER_INPUTS[code & 3])
        address += WORD + len(_filter_state(Filter(*form)))
        coefficients = state.read(address, WORD * len(form[0].coefficients), what)
        address += len(coefficients)
        filters.append(Filter(*form, _unpack(coefficients), to_fifo=bool(head[0] & _FILTER_TO_FIFO)))
    return filters, address + WORD


def read_features(state: SensorState, address: int, slots: Sequence[Signal]) -> tuple[list[Feature], int]:
    """Decode the features, and return them with the address after their end mark."""
    features: list[Feature] = []
    while (head := state.read(address, WORD, what := f"feature {len(features) + 1}")) != END_OF_FEATURES:
        opcode, argument = head
        if opcode == _PLACEHOLDER:
            address += WORD
            continue
        if opcode not in _KINDS:
            raise damaged(f"{what}, at address {address:03X}, has the unknown opcode {opcode:02X}")
        kind, slot = _KINDS[opcode], argument >> 2 & 31
        if not 1 <= slot <= len(slots):
            raise damaged(f"{what} reads slot {slot}, and the program has slots 1 to {len(slots)}")
        threshold = _unpack(state.read(address + WORD, WORD, what))[0] if kind.counts else 0.0
        address += WORD + WORD * kind.counts + len(_FEATURES[kind][1])
        coefficients = state.read(address, WORD * len(kind.coefficients), what)
        address += len(coefficients)
        absolute, to_fifo = bool(argument & _ABSOLUTE), bool(argument & _FEATURE_TO_FIFO)
        features.append(Feature(kind, slots[slot - 1], absolute, threshold, _unpack(coefficients), to_fifo))
    return features, address + WORD
