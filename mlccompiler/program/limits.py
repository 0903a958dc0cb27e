"""What a part can run: its hard limits, and the check of a program against them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..devices import SENSOR_NAMES, Device, get_device, listed
from ..support.errors import MlcError
from . import SLOTS_PER_SENSOR, Axis, Feature, Filter, Program, Sensor, Tree, preorder

_CURES = {
    "trees": "use fewer trees",
    "nodes": "prune the tree, or train a smaller one with `mlcc build --max-nodes`",
    "features": "drop some features",
    "slots": f"drop a filter: a sensor takes {SLOTS_PER_SENSOR} slots, a filter on three axes 3, on a norm 1",
}


@dataclass(frozen=True)
class Usage:
    name: str
    used: int
    limit: int


def hard_limits(program: Program) -> tuple[Usage, ...]:
    """Count the program's trees, nodes, features and signal slots against the part's limits."""
    device = get_device(program.device)
    nodes = sum(len(tree.nodes) for tree in program.trees)
    if device.layout.separate_nodes:  # each tree starts on an even index
        nodes += sum(len(tree.nodes) % 2 for tree in program.trees[:-1])
    return (
        Usage("trees", len(program.trees), device.max_trees),
        Usage("nodes", nodes, device.max_nodes),
        Usage("features", len(program.values), device.max_features),
        Usage("slots", program.slot_count, device.max_slots),
    )


def check(program: Program) -> None:
    """Raise one error that lists everything that the part cannot do. A program may have no tree yet."""
    device = get_device(program.device)
    faults = [
        f"{use.used} {use.name} are more than the limit of {use.limit}: {_CURES[use.name]}"
        for use in hard_limits(program)
        if use.used > use.limit
    ]
    faults += _input_faults(program, device)
    for number, filter in enumerate(program.filters, start=1):
        faults += (f"filter {filter.name or number} {x}" for x in _record_faults(filter, program, device))
    for number, feature in enumerate(program.features, start=1):
        faults += (f"feature {feature.name or number} {x}" for x in _feature_faults(feature, program, device))
    for number, tree in enumerate(program.trees, start=1):
        faults += (f"tree {number} {x}" for x in _tree_faults(tree, len(program.values), device))
    if faults:
        raise MlcError("\n  - ".join([f"{device.name} cannot run this program:", *dict.fromkeys(faults)]))


def _input_faults(program: Program, device: Device) -> Iterator[str]:
    if program.rate not in device.all_rates:
        yield f"the core cannot run at {program.rate:g} Hz: choose from {listed(device.rates)}"
    if not 1 <= program.window <= device.max_window:
        yield (
            f"a window of {program.window} samples is outside 1 to {device.max_window}: "
            "change the window, or the rate"
        )
    for sensor in program.sensors:
        if (settings := program.settings(sensor)) and (fault := device.settings_fault(sensor, settings)):
            yield fault
    mode = device.sensors[Sensor.ACC].powers.get(program.acc.power)
    if mode and mode.alone and program.gyro:
        yield f"{program.acc.power} mode needs the gyroscope off: choose another power mode"
    if program.external is not None and program.high_g:
        yield "an external sensor and the high-g accelerometer share the third input: use one of them"
    if program.external is not None and not math.isfinite(program.external):
        yield "the external sensor's sensitivity is not a finite float16"


def _record_faults(record: Filter | Feature, program: Program, device: Device) -> Iterator[str]:
    sensor = record.sensor if isinstance(record, Filter) else record.signal.sensor
    coefficients = record.kind.coefficients
    if sensor not in program.sensors:
        yield f"reads the {SENSOR_NAMES[sensor]}, which is off: give that sensor its settings"
    if len(record.coefficients) != len(coefficients):
        yield f"has {len(record.coefficients)} coefficients, and takes {', '.join(coefficients) or 'none'}"
    if not all(map(math.isfinite, record.coefficients)):
        yield "has a coefficient beyond 65504, the largest float16"
    if record.to_fifo and device.evidence["fifo"] == "unknown":
        yield "goes to the FIFO, which this part cannot do: keep it out of the FIFO"


def _feature_faults(feature: Feature, program: Program, device: Device) -> Iterator[str]:
    signal = feature.signal
    yield from _record_faults(feature, program, device)
    if device.evidence[feature.kind] == "unknown":
        yield f"is {feature.kind}, which this part does not have: choose another kind"
    if feature.threshold and not feature.kind.counts:
        yield "has a threshold, which only zero crossings and peaks take"
    if not math.isfinite(feature.threshold):
        yield "has a threshold beyond 65504, the largest float16"
    if signal.sensor == Sensor.ACC and signal.axis not in (*device.acc_axes, Axis.V, Axis.V2):
        yield f"reads axis {signal.axis.upper()}, which this accelerometer does not have"
    if signal.filter is None:
        return
    source = program.filters[signal.filter] if 0 <= signal.filter < len(program.filters) else None
    if not source or source.sensor != signal.sensor or signal.axis not in source.axes:
        yield f"reads {signal}, which no filter gives"
    elif signal.sensor == Sensor.ACC and signal.axis in ("x", "z") and not device.confirmed_acc_xyz_filters:
        yield (
            f"reads {signal}, and which of that filter's outputs is X and which Z is unknown on this part: "
            "filter a norm, or read the axis unfiltered"
        )


def _tree_faults(tree: Tree, value_count: int, device: Device) -> Iterator[str]:
    if not tree.nodes:
        yield "has no node: a tree needs at least one test"
        return
    try:
        if [(n.le, n.gt) for n in preorder(tree.nodes)] != [(n.le, n.gt) for n in tree.nodes]:
            yield "has nodes that are unreachable or out of order: pass them through `preorder`"
    except MlcError as error:
        yield f"is malformed: {error.cause}"
    for node in tree.nodes:
        if not 0 <= node.value < value_count:
            yield f"tests feature {node.value + 1}, and there are {value_count}"
        if math.isnan(node.threshold):
            yield "has a threshold that is not a number"
    codes = [code for code, _ in tree.labels]
    if outside := sorted({c for c in (*tree.results, *codes) if not 0 <= c < device.result_count}):
        yield f"has results outside 0 to {device.result_count - 1} ({listed(outside)}): choose other codes"
    if len(set(codes)) < len(codes):
        yield "gives two classes the same result code: give each its own"
    if len(tree.end_counters) > device.subgroups:
        yield f"has {len(tree.end_counters)} end counters, and there are {device.subgroups} subgroups"
    if not all(0 <= counter <= device.max_end_counter for counter in tree.end_counters):
        yield f"has an end counter outside 0 to {device.max_end_counter}: use a longer window to smooth more"
    if not set(tree.pins) <= set(device.pins):
        yield f"drives a pin that the part does not have: choose from {listed(device.pins)}"
