"""The projects of MEMS Studio and ST Edge AI: `mlc_settings.json`, with the logs and trees that it names."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, cast

from pydantic import FiniteFloat

from ..devices import RANGE_UNITS, Device, get_device
from ..program import (
    Axis,
    Feature,
    FeatureKind,
    Filter,
    FilterInput,
    FilterKind,
    Program,
    Sensor,
    SensorSettings,
    Signal,
    Tree,
)
from ..program.limits import check
from ..support import float16
from ..support.errors import MlcError, located, notes
from ..support.files import StrPath, read_text
from ..support.schema import in_unit
from .file_finder import FileFinder
from .json_schema import Byte, JsonObject, Word, expected, expecting, parse_json, read_as
from .st_names import kind_named, signal_named
from .tree_text import read_tree_text

SETTINGS_KEY = "mlc_odr"  # tells settings from the other JSON files
_FILTER_KINDS = dict(zip(("HP", "BP", "IIR1", "IIR2"), FilterKind, strict=True))
_KEY_PREFIXES = {Sensor.ACC: "accelerometer", Sensor.GYRO: "gyroscope"}
_THIRD_INPUTS = ("external_sensor", "temperature", "qvar", "vafe")


@dataclass(frozen=True)
class TreeSettings:
    """One tree of a project. `tree` is the imported one, or None where it is still to be trained."""

    labels: tuple[tuple[int, str], ...] = ()
    end_counters: tuple[int, ...] = ()
    tree: Tree | None = None

    @property
    def codes(self) -> dict[str, int]:
        return {label: code for code, label in self.labels}


@dataclass(frozen=True)
class Settings:
    """One of ST's projects. `program` has its trees if the project names a file for each, and else none.

    `logs` pairs each log with its class. Logs may be missing only where no tree is left to train.
    """

    program: Program
    trees: tuple[TreeSettings, ...]
    logs: tuple[tuple[Path, str], ...] = ()


class _Object(JsonObject):
    def number(self, name: str, place: str = "", unit: str = "") -> float:
        """Read a key that only some inputs or kinds use. Elsewhere ST's tools may leave anything in it."""
        if not hasattr(self, name):
            raise MlcError(f"{place}{name}: this key is missing")
        wanted = expecting(f"a number of {unit}" if unit else "a number")
        shape: Any = Annotated[FiniteFloat, in_unit(unit), wanted]
        return float(read_as(shape, getattr(self, name), place + name))


class _Record(_Object):
    input: str
    fifo: bool = False

    def source(self, endings: tuple[str, ...], place: str) -> tuple[Sensor, str]:
        source = signal_named(self.input)
        if source is None or source[1] not in endings:
            raise MlcError(
                f"{place}input: " + expected(f"an input such as Acc_{endings[0].upper()}", self.input)
            )
        return source


class _Filter(_Record):
    filter_id: str
    filter_type: str


class _Feature(_Record):
    feature_name: str
    signed: bool = True
    threshold: object = 0


class _Result(JsonObject):
    value: Byte
    label: str


class _Tree(JsonObject):
    filename: str = ""
    results: tuple[_Result, ...] = ()
    metaclassifier: tuple[Byte, ...] = ()


class _Log(JsonObject):
    filename: str
    label: str


class _Document(_Object):
    name: str
    input_type: str
    window_length: Word
    decision_tree_count: Byte | None = None
    filters: tuple[_Filter, ...] = ()
    features: tuple[_Feature, ...] = ()
    dectrees: tuple[object, ...] = ()  # those beyond the count are never read


def _sensor_settings(document: _Document, sensor: Sensor, device: Device) -> SensorSettings:
    rate = document.number(f"{_KEY_PREFIXES[sensor]}_odr", unit="Hz")
    full_scale = document.number(f"{_KEY_PREFIXES[sensor]}_fs", unit=RANGE_UNITS[sensor])
    if sensor not in device.sensors:
        return SensorSettings(rate, full_scale)
    # The settings name no power mode, and ST's generator leaves the one that the part resets to.
    power = device.sensors[sensor].reset_power
    # ST's tools spell one rate both 6664 and 6667 Hz. A rate that is merely near is a mistake.
    spelt = (r for r in device.sensors[sensor].powers[power].rates if math.isclose(r, rate, rel_tol=0.001))
    return SensorSettings(next(spelt, rate), full_scale, power)


def _filter(entry: _Filter, place: str) -> Filter:
    kind = _FILTER_KINDS.get(entry.filter_type.upper())
    if kind is None:
        raise MlcError(f"{place}filter_type: {expected('one of HP, BP, IIR1, IIR2', entry.filter_type)}")
    sensor, input = entry.source(("xyz", "v", "v2"), place)
    coefficients = tuple(entry.number(name, place) for name in kind.coefficients)
    return Filter(kind, sensor, cast(FilterInput, input), coefficients, entry.fifo, entry.filter_id)


def _feature(entry: _Feature, place: str, filters: tuple[Filter, ...]) -> Feature:
    name, kind = entry.feature_name, kind_named(entry.feature_name)
    if kind is None or (kind == FeatureKind.RECURSIVE and "MEAN" not in name.upper()):
        raise MlcError(
            f"{place}feature_name: {expected('a feature whose encoding is known, such as MEAN', name)}"
        )
    sensor, axis = entry.source(tuple(Axis), place)
    signal = Signal(sensor, Axis(axis))
    if through := re.search(r"_(?:[xyzv]|v2)_(.+)", entry.input.lower()):
        names = [each.name.lower() for each in filters]
        if names.count(through[1]) != 1:
            raise MlcError(f"{place}input: no single filter has the filter_id {through[1]!r}")
        signal = replace(signal, filter=names.index(through[1]))
    absolute = not entry.signed or name.upper().startswith("ABS_")
    threshold = entry.number("threshold", place) if kind.counts else 0.0
    coefficients = tuple(entry.number(each, place) for each in kind.coefficients)
    return Feature(kind, signal, absolute, threshold, coefficients, entry.fifo)


def _external_sensitivity(document: _Document, device: Device) -> float:
    for key in (f"{name}_sensitivity" for name in ("ext", *_THIRD_INPUTS)):
        if (stated := getattr(document, key, None)) is not None:
            # ST Edge AI states the bits of a float16.
            if not (bits := re.fullmatch("(?:0x)?([0-9a-f]{4})", str(stated).strip().lower())):
                raise MlcError(f"{key}: {expected('four hex digits, such as 3C00', stated)}")
            return float16.from_bits(int(bits[1], 16))
    default = device.layout.default_external
    notes.info(
        f"the external sensor gets the sensitivity {default:g}; to change it, edit [ext] in program.toml"
    )
    return default


def _program(document: _Document) -> Program:
    device = get_device(document.name)
    inputs = set(re.split("[+/]", document.input_type.lower()))
    if not inputs <= {"accelerometer_only", *_KEY_PREFIXES.values(), *_THIRD_INPUTS}:
        raise MlcError(
            f"input_type: {expected('inputs such as accelerometer+gyroscope', document.input_type)}"
        )
    filters = tuple(_filter(entry, f"filters[{n}].") for n, entry in enumerate(document.filters))
    program = Program(
        device.name,
        document.number("mlc_odr", unit="Hz"),
        document.window_length,
        acc=_sensor_settings(document, Sensor.ACC, device),
        gyro=_sensor_settings(document, Sensor.GYRO, device) if "gyroscope" in inputs else None,
        external=_external_sensitivity(document, device) if inputs.intersection(_THIRD_INPUTS) else None,
        filters=filters,
        features=tuple(_feature(f, f"features[{n}].", filters) for n, f in enumerate(document.features)),
    )
    check(program)
    return program


def _tree(entry: _Tree, key: str, program: Program, finder: FileFinder) -> TreeSettings:
    labels = tuple((result.value, result.label) for result in entry.results)
    if not entry.filename:
        return TreeSettings(labels, entry.metaclassifier)
    with located(f"{key}.filename"):
        if not (path := finder.find(entry.filename)):
            raise MlcError(
                f"cannot find the tree {entry.filename}",
                'Put it beside the settings, or set the name to "" to have the tree trained.',
            )
    with located(path):
        tree = replace(read_tree_text(read_text(path), program, labels), end_counters=entry.metaclassifier)
    return TreeSettings(tree.labels, entry.metaclassifier, tree)


def settings_without_logs(keys: dict[str, Any], finder: FileFinder) -> Settings:
    """Read the program and the trees of a parsed `mlc_settings.json`."""
    document = read_as(_Document, keys)
    program, count = _program(document), document.decision_tree_count
    count = len(document.dectrees) or 1 if count is None else count
    if count > (limit := get_device(program.device).max_trees):
        raise MlcError(f"decision_tree_count: {expected(f'at most {limit}', count)}")
    entries = read_as(list[_Tree], document.dectrees[:count], "dectrees")
    trees = [_tree(entry, f"dectrees[{n}]", program, finder) for n, entry in enumerate(entries)]
    trees += [TreeSettings()] * (count - len(trees))
    imported = tuple(each.tree for each in trees if each.tree)
    check(replace(program, trees=imported))
    return Settings(replace(program, trees=imported if len(imported) == count else ()), tuple(trees))


def _logs(entries: list[_Log], finder: FileFinder, needed: bool) -> tuple[tuple[Path, str], ...]:
    found: dict[Path, str] = {}
    logs, missing = [], []
    # Classes often share file names, so a match by name alone may be another class's log.
    folders = {PureWindowsPath(entry.filename).parent.name.casefold() for entry in entries}
    for index, entry in enumerate(entries):
        with located(f"datalogs[{index}].filename"):
            if not (path := finder.find(entry.filename, folders)):
                missing.append(entry.filename)
                continue
            other = found.setdefault(path.resolve(), entry.filename)
            if PureWindowsPath(other) != PureWindowsPath(entry.filename):
                raise MlcError(
                    f"both {entry.filename} and {other} lead to {path}",
                    "Put the logs beside the settings, in folders named as in those paths.",
                )
        logs.append((path, entry.label))
    if missing:
        cause = f"cannot find {len(missing)} of the logs, such as {missing[0]}"
        if needed:
            raise MlcError(cause, "Put the logs, or their folders, beside the settings.")
        notes.info(cause)
    return tuple(logs)


def is_settings(path: StrPath) -> bool:
    """Tell whether a JSON file holds ST's settings. Raises `MlcError` if it is not JSON."""
    with located(path):
        return SETTINGS_KEY in parse_json(read_text(path))


def read_settings(path: StrPath) -> Settings:
    """Read a project, keeping every feature in its order and the codes that it gives its classes."""
    finder = FileFinder(Path(path).parent)
    with located(path):
        keys = parse_json(read_text(path))
        if SETTINGS_KEY not in keys:
            raise MlcError(
                "these are not the MLC settings of MEMS Studio or ST Edge AI: there is no `mlc_odr`",
                "A register configuration is read by `mlcc inspect` and `mlcc convert`.",
            )
        settings = settings_without_logs(keys, finder)
        entries = read_as(list[_Log], keys.get("datalogs") or [], "datalogs")
        return replace(settings, logs=_logs(entries, finder, needed=not settings.program.trees))
