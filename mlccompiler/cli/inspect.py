"""`mlcc inspect`."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .app import ConfigArgument, DeviceOption, JsonOption, app
from .output import say, say_json, say_table

if TYPE_CHECKING:
    from ..program import Program


@app.command()
def inspect(config: ConfigArgument, device: DeviceOption = None, as_json: JsonOption = False) -> None:
    """Print a configuration's settings, features and trees, and its use of each limit."""
    from ..formats import read_source
    from ..image import Configuration, decode, unmodelled_writes
    from ..support.errors import located

    source = read_source(config, device=device)
    with located(config):
        program = decode(source) if isinstance(source, Configuration) else source
        others = (
            unmodelled_writes(source, program) if isinstance(source, Configuration) and program.trees else []
        )
    if as_json:
        say_json(_finite(_summary(program) | {"other_writes": others}))
        return
    print_settings(program)
    _print_signals(program)
    _print_trees(program)
    say()
    print_usage(program)
    if others:
        say(f"\nIt also sets, outside its program: {', '.join(others)}")


def print_usage(program: "Program") -> None:
    """The use of each limit, and the constructs that no published file confirms."""
    from ..image.evidence import inferred_constructs
    from ..image.sizes import usage

    rows = [(use.name + " (bytes)" * (use.name == "memory"), use.used, use.limit) for use in usage(program)]
    say_table(["limit", "used", "of"], rows, right=[1, 2])
    if inferred := inferred_constructs(program):
        say(f"No file of ST's confirms for this part: {'; '.join(inferred)}.")


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _summary(program: "Program") -> dict[str, Any]:
    from ..formats.rules import write_rules
    from ..image.evidence import inferred_constructs
    from ..image.sizes import usage

    summary = asdict(program)
    for entry, tree in zip(summary["trees"], program.trees, strict=True):
        entry |= {"labels": dict(tree.labels), "rules": list(write_rules(program, tree))}
    return summary | {
        "values": [value.name for value in program.values],
        "usage": {use.name: {"used": use.used, "limit": use.limit} for use in usage(program)},
        "inferred": inferred_constructs(program),
    }


def print_settings(program: "Program") -> None:
    from ..devices import RANGE_UNITS, SENSOR_NAMES

    seconds = program.window / program.rate
    say(
        f"{program.device}: core at {program.rate:g} Hz, window of {program.window} samples ({seconds:.3g} s)"
    )
    for sensor in program.sensors:
        if settings := program.settings(sensor):
            rate = f"{settings.rate:g} Hz" if settings.rate else "left off"
            say(f"{SENSOR_NAMES[sensor]}: {rate}, {settings.range:g} {RANGE_UNITS[sensor]}, {settings.power}")
        else:
            say(f"{SENSOR_NAMES[sensor]}: {program.external:.4g} per count")


def _print_signals(program: "Program") -> None:
    from ..devices import get_device
    from ..program.units import Dimension, shortest, value_dimensions

    def details(names: tuple[str, ...], numbers: tuple[float, ...], to_fifo: bool) -> list[str]:
        coefficients = [f"{name} = {shortest(number)}" for name, number in zip(names, numbers, strict=False)]
        return coefficients + ["to the FIFO"] * to_fifo

    filter_names = [each.name or f"filter{n}" for n, each in enumerate(program.filters, start=1)]
    filters = [
        (
            name,
            f.kind,
            f"{f.sensor}_{f.input}",
            ", ".join(details(f.kind.coefficients, f.coefficients, f.to_fifo)),
        )
        for name, f in zip(filter_names, program.filters, strict=True)
    ]
    features = []
    for value, dimension in zip(program.values, value_dimensions(program), strict=True):
        feature, signal = value.feature, value.feature.signal
        source = f"{signal.sensor}_{signal.axis}"
        source += "" if signal.filter is None else f" through {filter_names[signal.filter]}"
        more = ["absolute"] * feature.absolute
        if feature.kind.counts:
            more.append(
                f"threshold {Dimension.of(signal).show(feature.threshold, get_device(program.device))}"
            )
        more += details(feature.kind.coefficients, feature.coefficients, feature.to_fifo)
        features.append((value.name, feature.kind, source, dimension.unit, ", ".join(more)))
    if filters:
        say()
        say_table(["filter", "kind", "input", ""], filters)
    if features:
        say()
        say_table(["feature", "kind", "input", "unit", ""], features)


def _print_trees(program: "Program") -> None:
    from ..devices import get_device
    from ..formats.rules import quoted, write_rules

    device = get_device(program.device)
    if not program.trees:
        say("\nThere is no decision tree.")
    for index, tree in enumerate(program.trees):
        name = f" {quoted(tree.name)}" if tree.name else ""
        pins = " and ".join(f"INT{pin}" for pin in tree.pins)
        interrupt = f"{'latched' if program.latched else 'pulsed'} on {pins}" if pins else "no interrupt"
        register = device.layout.result_register + index
        say(f"\ntree {index + 1}{name}: embedded register {register:02X}, {interrupt}")
        say("\n".join(f"  {line}" for line in write_rules(program, tree)) + "\n")
        ends = dict(enumerate(tree.end_counters))
        rows = [(code, tree.label(code), ends.get(device.subgroup(code), 0)) for code in tree.results]
        say_table(["code", "class", "end counter"], rows, right=[0, 2])
