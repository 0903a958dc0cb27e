"""Reading `program.toml`. docs/program-file.md describes the format."""

from collections import Counter
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from ..devices import Device, get_device, listed
from ..devices.boards import Board, get_board
from ..program import Program, Sensor, SensorSettings, Tree
from ..program.limits import check
from ..support.durations import WindowLength, window_samples
from ..support.errors import MlcError, located
from ..support.schema import Folded, Hertz, Number, OneOrMore, Schema, Whole, in_unit, parse_toml, validated
from .program_writer import FORMAT_VERSION
from .rules import read_rules
from .signal_tables import FeatureTable, FilterTable, filters_and_features
from .tree_building import build_tree

_Wholes = Annotated[tuple[Whole, ...], OneOrMore]


def _shipped_board(stated: object) -> object:
    if isinstance(stated, str) and stated.lower().endswith(".toml"):
        raise ValueError("name a board of `mlcc boards`, or store a file's with `mlcc build --board`")
    return get_board(stated) if isinstance(stated, str) else stated


class _SensorTable(Schema):
    range: Annotated[float, in_unit("g")]
    rate: Hertz | None = None
    power: Annotated[str, Folded] = "high_performance"


class _GyroTable(_SensorTable):
    range: Annotated[float, in_unit("dps")]


class _ExternalTable(Schema):
    sensitivity: Number


class _TreeTable(Schema):
    rules: str
    name: str = ""
    classes: dict[str, _Wholes] = Field(default_factory=dict)
    pins: _Wholes = (1,)
    end_counters: _Wholes = ()
    events: Annotated[tuple[str, ...], OneOrMore] = ()


class _ProgramFile(Schema):
    format_version: int = FORMAT_VERSION
    device: str
    rate: Hertz
    window: Annotated[WindowLength, BeforeValidator(str)]
    latched: bool = False
    name: str | None = None
    board: Annotated[Board, BeforeValidator(_shipped_board)] | None = None
    acc: _SensorTable
    gyro: _GyroTable | None = None
    high_g: _SensorTable | None = None
    ext: _ExternalTable | None = None
    filters: dict[str, FilterTable] = Field(default_factory=dict)
    features: dict[str, FeatureTable] = Field(default_factory=dict)
    trees: Annotated[tuple[_TreeTable, ...], OneOrMore] = ()


def _settings(table: _SensorTable, sensor: Sensor, device: Device, core_rate: float) -> SensorSettings:
    power = table.power.replace("_", "-")
    with located(sensor):
        if table.rate is None:
            settings = replace(device.sensor_settings(sensor, core_rate, table.range, power), power=power)
        else:
            settings = SensorSettings(table.rate, table.range, power)
        if fault := device.settings_fault(sensor, settings):
            raise MlcError(fault)
    return settings


def _tree(table: _TreeTable, program: Program, device: Device) -> Tree:
    labels = [(code, name) for name, codes in table.classes.items() for code in codes]
    tree = build_tree(read_rules(table.rules, program, list(table.classes)), labels, device)
    if unknown := set(table.events) - {name for _, name in tree.labels}:
        raise MlcError(f"the event {min(unknown)!r} is no class of this tree")
    return replace(
        tree, end_counters=table.end_counters, pins=table.pins, name=table.name, events=table.events
    )


def states_codes(text: str) -> bool:
    """Tell whether every tree of a program file lists its result codes, so that none is a default."""
    return all(tree.classes for tree in validated(parse_toml(text, FORMAT_VERSION), _ProgramFile).trees)


def read(text: str) -> Program:
    document = parse_toml(text, FORMAT_VERSION)
    if "data" in document or "logs" in document:
        raise MlcError("this is a project, not a program", "Build it first, with `mlcc build`.")
    file = validated(document, _ProgramFile)
    with located("device"):
        device = get_device(file.device)
    if file.rate not in device.all_rates:
        rates = listed(device.rates)
        raise MlcError(f"rate: the core of {device.name} runs at {rates} Hz, not {file.rate:g}")
    filters, features = filters_and_features(file.filters, file.features, device, file.rate)
    program = Program(
        device.name,
        file.rate,
        window_samples(file.window, file.rate),
        acc=_settings(file.acc, Sensor.ACC, device, file.rate),
        gyro=_settings(file.gyro, Sensor.GYRO, device, file.rate) if file.gyro else None,
        high_g=_settings(file.high_g, Sensor.HIGH_G, device, file.rate) if file.high_g else None,
        external=file.ext.sensitivity if file.ext else None,
        filters=filters,
        features=features,
        latched=file.latched,
        name=file.name,
        board=file.board,
    )
    for name, uses in Counter(value.name for value in program.values).items():
        if uses > 1:
            raise MlcError(f"features.{name}: a recursive feature has a value of this name", "Rename one.")
    trees = []
    for number, table in enumerate(file.trees, start=1):
        with located(f"trees[{number}].rules"):
            trees.append(_tree(table, program, device))
    program = replace(program, trees=tuple(trees))
    check(program)
    return program
