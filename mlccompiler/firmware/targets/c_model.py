"""A bit-exact model of the core in C99."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from ...devices import Device, get_device
from ...devices.boards import Board
from ...image import Configuration
from ...program import XYZ, Axis, FeatureKind, Leaf, Program, Sensor, Signal
from ...simulator import require_simulable, settling_windows
from ...support.errors import MlcError, notes

HEADER, SOURCE = "{name}_model.h", "{name}_model.c"
FILES = {HEADER: "model/model.h.j2", SOURCE: "model/model.c.j2"}

# In the table of nodes, the mark of a child that is a result.
LEAF = 0x8000

_FIXED14_MG = 0.061
# A count times a factor fits 64 bits, and what is left after the drop fits 32.
_FACTOR_BITS = 47
_DROPPED_BITS = 31
_COUNT_UNITS = {Sensor.ACC: "mg", Sensor.GYRO: "mdps", Sensor.EXTERNAL: "mG"}


@dataclass(frozen=True)
class Channel:
    input: Signal
    output: Signal
    coefficients: tuple[float, ...]


def why_no_model(program: Program) -> str:
    """Say why a program has no C model, or return "" if it has one."""
    try:
        require_simulable(program)
    except MlcError as error:
        return error.cause
    return ""


def sensitivity(program: Program, sensor: Sensor) -> float:
    """Return the size of one count of a sensor that is on, in mg, mdps or mG."""
    if settings := program.settings(sensor):
        return get_device(program.device).sensitivity(sensor, settings.range)
    return (program.external or 0.0) * 1000


def _input(program: Program, device: Device, sensor: Sensor, raw: set[Signal]) -> dict[str, object]:
    """Describe a sensor whose count is `steps` * 2^-14, or else factor * 2^(exponent - dropped bits)."""
    # One count in the core's unit. As a fraction, so that counts which are exact in float16 stay so.
    scale = Fraction(device.acc_unit) if sensor == Sensor.ACC else Fraction(math.pi) / 180
    value = Fraction(str(sensitivity(program, sensor))) * scale / 1000
    if sensor == Sensor.EXTERNAL:
        value = Fraction(program.external or 0)
    power = math.frexp(value)[1] - _FACTOR_BITS
    is_fixed = sensor == Sensor.ACC and device.conversion == "fixed14"
    return {
        "sensor": sensor,
        "axes": len(device.acc_axes if sensor == Sensor.ACC else XYZ),
        "norm": Signal(sensor, Axis.V) in raw,
        "squared_norm": Signal(sensor, Axis.V2) in raw,
        "count": f"{sensitivity(program, sensor):g} {_COUNT_UNITS[sensor]}",
        "steps": round(value * 1000 / _FIXED14_MG) if is_fixed else 0,
        "negative": value < 0,
        "factor": math.ceil(abs(value) / Fraction(2) ** power),
        "exponent": power + _DROPPED_BITS,
    }


def channels(program: Program) -> list[Channel]:
    """List the filter outputs that features read. The others cannot affect a result."""
    signals = dict.fromkeys(feature.signal for feature in program.features)
    return [
        Channel(Signal(s.sensor, s.axis), s, tuple(program.filters[s.filter].transfer.values()))
        for s in signals
        if s.filter is not None
    ]


def roots(program: Program) -> list[int]:
    """Return the index at which each tree starts in the model's one table of nodes."""
    return list(accumulate((len(tree.nodes) for tree in program.trees[:-1]), initial=0))


def _nodes(program: Program) -> list[dict[str, object]]:
    def link(child: Leaf | int, root: int) -> str:
        return f"LEAF | {child.result}" if isinstance(child, Leaf) else str(root + child)

    return [
        {"value": node.value, "threshold": node.threshold, "le": link(node.le, at), "gt": link(node.gt, at)}
        for at, tree in zip(roots(program), program.trees, strict=True)
        for node in tree.nodes
    ]


def model_context(program: Program) -> dict[str, object]:
    device = get_device(program.device)
    filtered = channels(program)
    raw = {Signal(feature.signal.sensor, feature.signal.axis) for feature in program.features}
    raw |= {Signal(sensor, axis) for sensor in program.sensors_read for axis in XYZ}
    slots = (Signal(sensor, axis) for sensor in Sensor for axis in Axis)
    end_counters = [(t.end_counters + (0,) * device.subgroups)[: device.subgroups] for t in program.trees]
    return {
        "inputs": [_input(program, device, sensor, raw) for sensor in program.sensors_read],
        "signals": [slot for slot in slots if slot in raw] + [channel.output for channel in filtered],
        "channels": filtered,
        "leaf": LEAF,
        "kinds": [kind for kind in FeatureKind if kind != FeatureKind.RECURSIVE],
        "features": program.features,
        "nodes": _nodes(program),
        "roots": list(zip(roots(program), end_counters, strict=True)),
        "subgroup_size": device.subgroup_widths[0],
        "settling": settling_windows(program),
        "factor_bits": _FACTOR_BITS,
        "dropped_bits": _DROPPED_BITS,
    }


def context(configuration: Configuration, program: Program, board: Board) -> dict[str, object] | None:
    if reason := why_no_model(program):
        notes.info("there is no C model, because %s", reason)
    return None if reason else model_context(program)
