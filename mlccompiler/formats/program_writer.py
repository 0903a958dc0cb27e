"""Writing `program.toml`. docs/program-file.md describes the format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..devices import RANGE_UNITS, get_device
from ..devices.boards import all_boards
from ..program import Feature, Filter, Program, Tree
from ..program.units import Dimension, shortest
from ..support.schema import folded
from .rules import quoted, write_rules

FORMAT_VERSION = 2


def _key(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_-]+", name) else quoted(name)


def _inline(name: str, fields: dict[str, str]) -> str:
    return f"{_key(name)} = {{ {', '.join(f'{key} = {value}' for key, value in fields.items())} }}"


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    return quoted(value) if isinstance(value, str) else str(value).lower()


def _firmware_keys(program: Program) -> dict[str, object]:
    """Give the name and the board. A user's own board is stored whole, so that its file may move."""
    board = program.board and (
        program.board.name
        if program.board in all_boards()
        else program.board.model_dump(exclude_defaults=True)
    )
    return {key: value for key, value in {"name": program.name, "board": board}.items() if value}


def _flags(**flags: bool) -> dict[str, str]:
    return {name: "true" for name, on in flags.items() if on}


def _free_name(name: str, endings: Iterable[str], taken: set[str]) -> str:
    while any(name + ending in taken for ending in endings):
        name += "_"
    taken.update(name + ending for ending in endings)
    return name


def with_unique_names(program: Program) -> Program:
    """Give every filter and feature a name, and no name twice."""
    taken: set[str] = set()
    filters = [
        replace(each, name=_free_name(each.name or f"filter{number}", [""], taken))
        for number, each in enumerate(program.filters, start=1)
    ]
    taken, features, values = set(), [], list(program.values)
    for feature in program.features:
        endings = feature.kind.value_suffixes
        name = values[0].name.removesuffix(endings[0])
        del values[: len(endings)]
        features.append(replace(feature, name=_free_name(name, {"", *endings}, taken)))
    return replace(program, filters=tuple(filters), features=tuple(features))


def _settings(program: Program) -> Iterator[str]:
    yield f"format_version = {FORMAT_VERSION}"
    yield f'device = "{program.device}"'
    yield f"rate = {program.rate:g}  # Hz"
    yield f"window = {program.window}  # samples, {program.window / program.rate:.3g} s"
    if program.latched:
        yield "latched = true"
    yield from (f"{key} = {_value(value)}" for key, value in _firmware_keys(program).items())
    for sensor in program.sensors:
        yield f"\n[{sensor}]"
        if settings := program.settings(sensor):
            yield f"range = {settings.range:g}  # {RANGE_UNITS[sensor]}"
            yield f"rate = {settings.rate:g}  # Hz"
            yield f'power = "{settings.power}"'
        elif program.external is not None:
            yield f"sensitivity = {shortest(program.external)}  # its unit per count"


def _filter(filter: Filter) -> str:
    fields = {"kind": f'"{filter.kind}"', "input": f'"{filter.sensor}_{filter.input}"'}
    fields |= zip(filter.kind.coefficients, map(shortest, filter.coefficients), strict=True)
    return _inline(filter.name, fields | _flags(fifo=filter.to_fifo))


def _feature(feature: Feature, program: Program) -> str:
    signal = feature.signal
    fields = {"kind": f'"{feature.kind}"', "input": f'"{signal.sensor}_{signal.axis}"'}
    if signal.filter is not None:
        fields["filter"] = quoted(program.filters[signal.filter].name)
    if feature.kind.counts:
        fields["threshold"] = f'"{Dimension.of(signal).show(feature.threshold, get_device(program.device))}"'
    fields |= zip(feature.kind.coefficients, map(shortest, feature.coefficients), strict=True)
    return _inline(feature.name, fields | _flags(absolute=feature.absolute, fifo=feature.to_fifo))


def _tree(tree: Tree, program: Program) -> Iterator[str]:
    yield "\n[[trees]]"
    if tree.name:
        yield f"name = {quoted(tree.name)}"
    yield f"pins = {list(tree.pins)}"
    if tree.end_counters:
        yield f"end_counters = {list(tree.end_counters)}"
    if tree.events:
        yield f"events = {_value(tree.events)}"
    yield from ("rules = '''", *write_rules(program, tree), "'''")
    codes: dict[str, list[int]] = {}
    for code, label in tree.labels:
        codes.setdefault(label, []).append(code)
    if codes:
        yield "\n[trees.classes]"
        yield from (f"{_key(label)} = {each if each[1:] else each[0]}" for label, each in codes.items())


def write(program: Program) -> bytes:
    program = with_unique_names(program)
    lines = list(_settings(program))
    if program.filters:
        lines += ["\n[filters]", *map(_filter, program.filters)]
    if program.features:
        lines += ["\n[features]", *(_feature(feature, program) for feature in program.features)]
    for tree in program.trees:
        lines += _tree(tree, program)
    return "\n".join([*lines, ""]).encode(errors="replace")


def update(text: str, program: Program) -> bytes:
    """Put the program's name, board and events into its hand-edited file, keeping comments and layout."""
    import tomlkit

    def put(table: Any, key: str, value: object) -> None:
        table[next((own for own in table if folded(own) == key), key)] = tomlkit.value(_value(value))

    document = tomlkit.parse(text)
    for key, value in {"format_version": FORMAT_VERSION, **_firmware_keys(program)}.items():
        put(document, key, value)
    tables: Any = next((value for key, value in document.items() if folded(key) == "trees"), [])
    for table, tree in zip(tables if isinstance(tables, list) else [tables], program.trees, strict=True):
        if tree.events:
            put(table, "events", tree.events)
    return tomlkit.dumps(document).encode(errors="replace")
