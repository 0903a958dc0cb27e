"""`mlcc inspect`."""

from ..devices import RANGE_UNITS, SENSOR_NAMES, get_device
from ..formats import read_source
from ..formats.rules import quoted, write_rules
from ..formats.summary import summarize
from ..image import as_program, unmodelled_writes
from ..image.evidence import inferred_constructs
from ..image.sizes import usage
from ..program import Feature, Filter, Program
from ..program.units import Dimension, shortest, value_dimensions
from ..support.errors import located
from .app import ConfigArgument, DeviceOption, JsonOption, app
from .output import say, say_json, say_table


@app.command()
def inspect(config: ConfigArgument, device: DeviceOption = None, as_json: JsonOption = False) -> None:
    """Print a configuration's settings, features and trees, and its use of each limit."""
    source = read_source(config, device=device)
    with located(config):
        program = as_program(source)
        others = unmodelled_writes(source, program) if program.trees else []
    if as_json:
        say_json(summarize(program) | {"other_writes": others})
        return
    print_settings(program)
    _print_signals(program)
    _print_trees(program)
    say()
    print_usage(program)
    if others:
        say(f"\nIt also sets, outside its program: {', '.join(others)}")


def print_usage(program: Program) -> None:
    """Print the use of each limit, and the constructs that no published file confirms."""
    rows = [(use.name + " (bytes)" * (use.name == "memory"), use.used, use.limit) for use in usage(program)]
    say_table(["limit", "used", "of"], rows, right=[1, 2])
    if inferred := inferred_constructs(program):
        say(f"No file of ST's confirms for this part: {'; '.join(inferred)}.")


def print_settings(program: Program) -> None:
    """Print the core's rate and window, and each sensor's output data rate, full scale and power mode."""
    window = f"{program.window} samples ({program.window / program.rate:.3g} s)"
    say(f"{program.device}: core at {program.rate:g} Hz, window of {window}")
    for sensor in program.sensors:
        if settings := program.settings(sensor):
            rate = f"{settings.rate:g} Hz" if settings.rate else "left off"
            say(f"{SENSOR_NAMES[sensor]}: {rate}, {settings.range:g} {RANGE_UNITS[sensor]}, {settings.power}")
        else:
            say(f"{SENSOR_NAMES[sensor]}: {program.external:.4g} per count")


def _details(record: Filter | Feature, *first: str) -> str:
    coefficients = map("{} = {}".format, record.kind.coefficients, map(shortest, record.coefficients))
    return ", ".join([*first, *coefficients, *["to the FIFO"] * record.to_fifo])


def _print_signals(program: Program) -> None:
    filters = [
        (f.name or f"filter{number}", f.kind, f"{f.sensor}_{f.input}", _details(f))
        for number, f in enumerate(program.filters, start=1)
    ]
    device, features = get_device(program.device), []
    for value, dimension in zip(program.values, value_dimensions(program), strict=True):
        feature, signal = value.feature, value.feature.signal
        source = f"{signal.sensor}_{signal.axis}"
        source += "" if signal.filter is None else f" through {filters[signal.filter][0]}"
        more = ["absolute"] * feature.absolute
        if feature.kind.counts:
            more.append(f"threshold {Dimension.of(signal).show(feature.threshold, device)}")
        features.append((value.name, feature.kind, source, dimension.unit, _details(feature, *more)))
    if filters:
        say()
        say_table(["filter", "kind", "input", ""], filters)
    if features:
        say()
        say_table(["feature", "kind", "input", "unit", ""], features)


def _print_trees(program: Program) -> None:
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
