"""Moving a program to another part."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..devices import RANGE_UNITS, RATE_TOLERANCE, SENSOR_NAMES, Device, get_device, is_near, listed
from ..support import float16
from ..support.errors import MlcError
from . import Axis, Leaf, Program, Sensor, SensorSettings, Tree
from .limits import check
from .units import Dimension, value_dimensions

_REBUILD = "Record logs and run `mlcc build` on them with --device {}."


@dataclass(frozen=True)
class Retargeted:
    """The program for the other part, and a sentence for each thing that differs."""

    program: Program
    changes: tuple[str, ...]


def retarget(program: Program, device: str) -> Retargeted:
    """Move a program to another part, keeping its decisions. The error says what the part lacks."""
    old, new = get_device(program.device), get_device(device)
    if old is new:
        return Retargeted(program, ())
    changes: list[str] = []
    rate = _rate(program, new, changes)
    _require_same_inputs(program, old, new)
    acc = _settings(program.acc, Sensor.ACC, program, rate, new, changes)
    board = program.board if program.board and program.board.device is None else None
    moved = replace(program, device=new.name, rate=rate, acc=acc, board=board)
    for sensor in (Sensor.GYRO, Sensor.HIGH_G):
        settings = program.settings(sensor)
        if settings and (sensor in new.sensors or sensor in program.sensors_read):
            settings = _settings(settings, sensor, program, rate, new, changes)
        elif settings:
            settings = None
            changes.append(f"the {SENSOR_NAMES[sensor]} is left out: no feature reads it")
        moved = replace(moved, gyro=settings) if sensor == Sensor.GYRO else replace(moved, high_g=settings)
    moved = _rescaled(moved, new.acc_unit / old.acc_unit, changes)
    trees = [_recoded(tree, f"tree {n}", old, new, changes) for n, tree in enumerate(moved.trees, start=1)]
    moved = replace(moved, trees=tuple(trees))
    check(moved)
    return Retargeted(moved, (*changes, *_implied_changes(old, new)))


def _rate(program: Program, new: Device, changes: list[str]) -> float:
    rate = min(new.all_rates, key=lambda each: abs(math.log(each / program.rate)))
    if not is_near(rate, program.rate):
        raise MlcError(
            f"the core of {new.name} runs at {listed(new.rates)} Hz, and none is within "
            f"{RATE_TOLERANCE:.0%} of this program's {program.rate:g} Hz: its thresholds would not hold",
            _REBUILD.format(new.name),
        )
    if rate != program.rate:
        shift = (
            f", and the filters' cut-offs move by {rate / program.rate - 1:+.0%}" if program.filters else ""
        )
        changes.append(
            f"the core runs at {rate:g} Hz, not {program.rate:g}: the window of {program.window} samples "
            f"lasts {program.window / rate:.3g} s, not {program.window / program.rate:.3g}{shift}"
        )
    return rate


def _require_same_inputs(program: Program, old: Device, new: Device) -> None:
    signals = [feature.signal for feature in program.features]
    norm = any(s.sensor == Sensor.ACC and s.axis in (Axis.V, Axis.V2) for s in signals)
    if norm and old.acc_axes != new.acc_axes:
        raise MlcError(
            f"the program reads the accelerometer's norm, which has {len(old.acc_axes)} axes on {old.name} "
            f"and {len(new.acc_axes)} on {new.name}",
            _REBUILD.format(new.name),
        )
    if Sensor.HIGH_G in program.sensors_read and Sensor.HIGH_G in new.sensors:
        words = [{r.word for r in part.sensors[Sensor.HIGH_G].ranges.values()} for part in (old, new)]
        if words[0] != words[1]:
            raise MlcError(f"the high-g inputs of {old.name} and {new.name} differ, in unknown units")


def _settings(
    old: SensorSettings, sensor: Sensor, program: Program, core_rate: float, new: Device, changes: list[str]
) -> SensorSettings:
    name, unit, ranges = SENSOR_NAMES[sensor], RANGE_UNITS[sensor], new.ranges(sensor)
    if not ranges:
        raise MlcError(f"the program reads the {name}, and {new.name} has none", _REBUILD.format(new.name))
    full_scale = next((each for each in ranges if each >= old.range), ranges[-1])
    if full_scale < old.range and sensor in program.sensors_read:
        raise MlcError(
            f"the program needs a range of {old.range:g} {unit}, and the {name} of {new.name} "
            f"stops at {full_scale:g} {unit}",
            "If the motion stays within that, convert to a program.toml and lower its range first.",
        )
    modes = new.sensors[sensor].powers
    # A sensor that was faster or slower than the core stays so.
    wanted = old.rate * core_rate / program.rate
    powers = [old.power, *["low-power"] * ("low-power" in old.power), "high-performance"]
    usable = [p for p in powers if p in modes and not (modes[p].alone and program.gyro)]
    choices = (
        SensorSettings(rate, full_scale, power)
        for power in usable
        for rate in (0.0, *modes[power].rates)
        if rate >= wanted * (1 - RATE_TOLERANCE)
    )
    settings = next(choices, None) or SensorSettings(max(modes[usable[-1]].rates), full_scale, usable[-1])
    if settings != old:
        before, after = (f"{s.rate:g} Hz, {s.range:g} {unit}, {s.power}" for s in (old, settings))
        changes.append(f"the {name} runs at {after} (was {before})")
    return settings


def _rescaled(program: Program, factor: float, changes: list[str]) -> Program:
    if factor == 1:
        return program
    inexact = []

    def scaled(threshold: float, dimension: Dimension) -> float:
        exact = threshold * factor ** (dimension.power if dimension.sensor == Sensor.ACC else 0)
        if math.isfinite(exact) and abs(exact) > float16.MAX:
            raise MlcError(
                f"in the unit of {program.device} a threshold becomes {exact:g}, "
                f"beyond the core's largest number, {float16.MAX:g}",
                _REBUILD.format(program.device),
            )
        if float16.nearest(exact) != exact:
            inexact.append(exact)
        return exact

    dimensions = value_dimensions(program)
    features = [replace(f, threshold=scaled(f.threshold, Dimension.of(f.signal))) for f in program.features]
    trees = []
    for tree in program.trees:
        nodes = (replace(n, threshold=scaled(n.threshold, dimensions[n.value])) for n in tree.nodes)
        trees.append(replace(tree, nodes=tuple(nodes)))
    changes.append(f"accelerometer thresholds are scaled by {factor:g}, or by its power for squared features")
    if inexact:
        changes.append(f"{len(inexact)} thresholds become so small that they are rounded")
    return replace(program, features=tuple(features), trees=tuple(trees))


def _subgroups(tree: Tree, device: Device) -> dict[int, int]:
    """Map results to subgroups. Where the rule is in doubt, take the one that uses each end counter."""
    readings = [{r: r // width % device.subgroups for r in tree.results} for width in device.subgroup_widths]
    counted = {group for group, end in enumerate(tree.end_counters) if end}
    return next((reading for reading in readings if counted <= set(reading.values())), readings[0])


def _new_codes(tree: Tree, subject: str, old: Device, new: Device) -> tuple[dict[int, int], dict[int, int]]:
    """Choose the new code of each result, and the end counter of each new subgroup."""
    if not tree.end_counters:
        fit = max(tree.results) < new.result_count
        codes = tree.results if fit else new.result_codes(len(tree.results))
        return dict(zip(tree.results, codes, strict=True)), {}
    subgroups, ends = _subgroups(tree, old), dict(enumerate(tree.end_counters))
    # Results whose end counter is 0 show at once, so it does not matter which of them share a subgroup.
    smoothed = sorted({group for group in subgroups.values() if ends.get(group)})
    places = smoothed if max(smoothed, default=0) < new.subgroups else range(new.subgroups)
    moved = dict(zip(smoothed, places, strict=False))
    plain = [group for group in range(new.subgroups) if group not in moved.values()]
    codes_of: dict[int, int] = {}
    # Results that can keep their codes choose first.
    for result, group in sorted(subgroups.items(), key=lambda r: r[0] not in new.subgroup_codes(r[1])):
        homes = [moved[group]] if group in moved else [] if group in smoothed else plain
        homes = sorted(homes, key=lambda home: home != group)
        free = [code for home in homes for code in new.subgroup_codes(home) if code not in codes_of.values()]
        if not free:
            raise MlcError(
                f"the meta-classifier of {subject} does not fit: {new.name} has {new.subgroups} subgroups "
                f"of {len(new.subgroup_codes(0))} results",
                "Convert to a program.toml, and regroup the codes or remove the end counters there.",
            )
        # 0 is also what the register reads before the first decision, so no other class takes it lightly.
        codes_of[result] = result if result in free else next(filter(None, free), 0)
    return codes_of, {place: ends[group] for group, place in moved.items()}


def _recoded(tree: Tree, subject: str, old: Device, new: Device, changes: list[str]) -> Tree:
    if (old.result_count, old.subgroup_widths) == (new.result_count, new.subgroup_widths):
        return tree
    codes, ends = _new_codes(tree, subject, old, new)
    moves = [f"{tree.label(a) or 'result'} {a} -> {b}" for a, b in sorted(codes.items()) if a != b]
    if moves:
        changes.append(f"{subject} has new result codes, which firmware must follow: {', '.join(moves)}")
    if tree.end_counters and _subgroups(tree, old) != {r: old.subgroup(r) for r in tree.results}:
        changes.append(f"{subject}'s end counters are taken to cover {old.subgroup_widths[-1]} codes each")

    def child(side: Leaf | int) -> Leaf | int:
        return Leaf(codes[side.result]) if isinstance(side, Leaf) else side

    labels = [
        (codes.get(code, code), label)
        for code, label in tree.labels
        if code in codes or (not moves and code < new.result_count)
    ]
    if dropped := len(tree.labels) - len(labels):
        changes.append(f"{subject} loses the names of {dropped} codes that it never gives")
    return replace(
        tree,
        nodes=tuple(replace(node, le=child(node.le), gt=child(node.gt)) for node in tree.nodes),
        labels=tuple(labels),
        end_counters=tuple(ends.get(group, 0) for group in range(new.subgroups)),
    )


def _implied_changes(old: Device, new: Device) -> Iterator[str]:
    if old.acc_slots != new.acc_slots:
        order = ", ".join(new.acc_slots).upper()
        yield f"the accelerometer's slots are reordered to {order}; features keep their axes"
    before, after = old.layout.result_register, new.layout.result_register
    if before != after:
        yield f"results are read from embedded register {after:02X}, not {before:02X}"
    if old.conversion != new.conversion:
        yield "the part rounds samples differently, so a window near a threshold can change class"
