"""The projects of MEMS Studio and ST Edge AI: `mlc_settings.json`, with the logs and trees that it names."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import cast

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
from .json_tree import Json
from .st_names import kind_named, signal_named
from .tree_text import read_tree_text

_FILTER_KINDS = dict(zip(("HP", "BP", "IIR1", "IIR2"), FilterKind, strict=True))
_KEY_PREFIXES = {Sensor.ACC: "accelerometer", Sensor.GYRO: "gyroscope"}
_THIRD_INPUTS = ("external_sensor", "temperature", "qvar", "vafe")
# ST's tools spell the highest rate both 6664 and 6667 Hz.
_RATE_TOLERANCE = 0.001


@dataclass(frozen=True)
class TreeSettings:
    """One tree of a project. `tree` is the imported one, or None where it is still to be trained."""

    labels: tuple[tuple[int, str], ...]
    end_counters: tuple[int, ...]
    tree: Tree | None

    @property
    def codes(self) -> dict[str, int]:
        return {label: code for code, label in self.labels}


@dataclass(frozen=True)
class Settings:
    """`program` has its trees if the project names a file for every one, and otherwise none.

    `logs` pairs each log with its class. Logs may be missing only where no tree is left to train.
    """

    program: Program
    trees: tuple[TreeSettings, ...]
    logs: tuple[tuple[Path, str], ...]


class _Finder:
    """Finds the files of a project that may have been saved on another computer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _beside(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for folder, _, names in os.walk(self.folder):
            for name in names:
                found[name.casefold()].append(Path(folder, name))
        return found

    def find(self, field: Json, others: Collection[str] = ()) -> Path | None:
        """`others` are the folded names of folders that hold other files of the project."""
        stated = PureWindowsPath(field.text())
        parts = stated.parts[bool(stated.anchor) :]
        if not parts:
            return None
        # ST's tutorials keep their logs beside the workspace, so the folder above is tried too.
        tails = [Path(*parts[start:]) for start in range(max(0, len(parts) - 20), len(parts))]
        above = self.folder.resolve().parent
        near = [base / tail for tail in tails[:-1] for base in (self.folder, above)]
        for path in (self.folder / stated.as_posix(), *near):
            if os.path.isfile(path):  # noqa: PTH113, since Path.is_file raises for a name that is too long
                return path
        return self._by_name(field, parts, others)

    def _by_name(self, field: Json, parts: tuple[str, ...], others: Collection[str]) -> Path | None:
        alike = self._beside.get(parts[-1].casefold(), [])
        in_folder = [p for p in alike if parts[1:] and p.parent.name.casefold() == parts[-2].casefold()]
        alike = in_folder or [
            p for p in alike if p.parent == self.folder or p.parent.name.casefold() not in others
        ]
        if len(alike) > 1:
            raise field.fault(f"this could be {alike[0]} or {alike[1]}", "Correct the path in the file.")
        return alike[0] if alike else None


def _sensor_settings(document: Json, sensor: Sensor, device: Device) -> SensorSettings:
    prefix = _KEY_PREFIXES[sensor]
    rate = document.at(f"{prefix}_odr").number("Hz")
    full_scale = document.at(f"{prefix}_fs").number(RANGE_UNITS[sensor])
    if sensor not in device.sensors:
        return SensorSettings(rate, full_scale)
    # The settings name no power mode, and ST's generator leaves the one that the part resets to.
    power = device.sensors[sensor].reset_power
    rates = device.sensors[sensor].powers[power].rates
    return SensorSettings(
        next((r for r in rates if abs(r - rate) <= r * _RATE_TOLERANCE), rate), full_scale, power
    )


def _source(field: Json, endings: tuple[str, ...]) -> tuple[Sensor, str]:
    source = signal_named(field.text())
    if source is None or source[1] not in endings:
        raise field.expected(f"an input such as Acc_{endings[0].upper()}")
    return source


def _filter(entry: Json) -> Filter:
    kind = _FILTER_KINDS.get(entry.at("filter_type").text().upper())
    if kind is None:
        raise entry.at("filter_type").expected(f"one of {', '.join(_FILTER_KINDS)}")
    sensor, input = _source(entry.at("input"), ("xyz", "v", "v2"))
    coefficients = tuple(entry.at(name).number() for name in kind.coefficients)
    fifo, name = entry.at("fifo", False).flag(), entry.at("filter_id").text()
    return Filter(kind, sensor, cast(FilterInput, input), coefficients, fifo, name)


def _feature(entry: Json, filters: list[Filter]) -> Feature:
    name, source = entry.at("feature_name"), entry.at("input")
    kind = kind_named(name.text())
    if kind is None or (kind == FeatureKind.RECURSIVE and "MEAN" not in name.text().upper()):
        raise name.expected("a feature whose encoding is known, such as MEAN")
    sensor, axis = _source(source, tuple(Axis))
    signal = Signal(sensor, Axis(axis))
    if through := re.search(r"_(?:[xyzv]|v2)_(.+)", source.text().lower()):
        names = [each.name.lower() for each in filters]
        if names.count(through[1]) != 1:
            raise source.fault(f"no single filter has the filter_id {through[1]!r}")
        signal = replace(signal, filter=names.index(through[1]))
    return Feature(
        kind,
        signal,
        absolute=not entry.at("signed", True).flag() or name.text().upper().startswith("ABS_"),
        threshold=entry.at("threshold", 0).number() if kind.counts else 0.0,
        coefficients=tuple(entry.at(c).number() for c in kind.coefficients),
        to_fifo=entry.at("fifo", False).flag(),
    )


def _sensitivity(document: Json, device: Device) -> float:
    """Of the third input. ST Edge AI states it as the bits of a half."""
    for key in (f"{name}_sensitivity" for name in ("ext", *_THIRD_INPUTS)):
        if key in document:
            if not (bits := re.fullmatch("(?:0x)?([0-9a-f]{4})", document.at(key).text().strip().lower())):
                raise document.at(key).expected("four hex digits, such as 3C00")
            return float16.from_bits(int(bits[1], 16))
    default = device.layout.default_external
    notes.info(f"the third input gets the sensitivity {default:g}; to change it, edit [ext] in program.toml")
    return default


def _program(document: Json) -> Program:
    device = get_device(document.at("name").text())
    inputs = set(re.split("[+/]", document.at("input_type").text().lower()))
    if not inputs <= {"accelerometer_only", *_KEY_PREFIXES.values(), *_THIRD_INPUTS}:
        raise document.at("input_type").expected("known inputs, as in accelerometer+gyroscope")
    external = _sensitivity(document, device) if inputs.intersection(_THIRD_INPUTS) else None
    filters = [_filter(entry) for entry in document.at("filters", []).items()]
    program = Program(
        device.name,
        document.at("mlc_odr").number("Hz"),
        document.at("window_length").whole(10**6),
        acc=_sensor_settings(document, Sensor.ACC, device),
        gyro=_sensor_settings(document, Sensor.GYRO, device) if "gyroscope" in inputs else None,
        external=external,
        filters=tuple(filters),
        features=tuple(_feature(entry, filters) for entry in document.at("features", []).items()),
    )
    check(program)
    return program


def _tree(entry: Json, program: Program, finder: _Finder) -> TreeSettings:
    labels = tuple((r.at("value").whole(255), r.at("label").text()) for r in entry.at("results", []).items())
    end_counters = tuple(counter.whole(255) for counter in entry.at("metaclassifier", []).items())
    file = entry.at("filename", "")
    if not file.text():
        return TreeSettings(labels, end_counters, None)
    path = finder.find(file)
    if path is None:
        raise file.fault(
            f"cannot find the tree {file.text()}",
            'Put it beside the settings, or set the name to "" to have the tree trained.',
        )
    with located(path):
        tree = replace(read_tree_text(read_text(path), program, labels), end_counters=end_counters)
    return TreeSettings(tree.labels, end_counters, tree)


def _without_logs(document: Json, finder: _Finder) -> Settings:
    program = _program(document)
    entries = document.at("dectrees", []).items()
    count = document.at("decision_tree_count", len(entries) or 1).whole(get_device(program.device).max_trees)
    trees = [_tree(entry, program, finder) for entry in entries[:count]]
    trees += [TreeSettings((), (), None)] * (count - len(trees))
    imported = tuple(each.tree for each in trees if each.tree)
    check(replace(program, trees=imported))
    return Settings(replace(program, trees=imported if len(imported) == count else ()), tuple(trees), ())


def settings_program(document: Json, folder: Path) -> Program:
    return _without_logs(document, _Finder(folder)).program


def _logs(document: Json, finder: _Finder, needed: bool) -> tuple[tuple[Path, str], ...]:
    found: dict[Path, Json] = {}
    logs, missing = [], []
    entries = document.at("datalogs", []).items()
    # Classes often share file names, so a match by name alone may be another class's log.
    folders = {PureWindowsPath(entry.at("filename").text()).parent.name.casefold() for entry in entries}
    for entry in entries:
        file = entry.at("filename")
        path = finder.find(file, folders)
        if path is None:
            missing.append(file.text())
            continue
        other = found.setdefault(path.resolve(), file)
        if PureWindowsPath(other.text()) != PureWindowsPath(file.text()):
            raise file.fault(
                f"both {file.text()} and {other.text()} lead to {path}",
                "Put the logs beside the settings, in folders named as in those paths.",
            )
        logs.append((path, entry.at("label").text()))
    if missing:
        cause = f"cannot find {len(missing)} of the logs, such as {missing[0]}"
        if needed:
            raise MlcError(cause, "Put the logs, or their folders, beside the settings.")
        notes.info(cause)
    return tuple(logs)


def read_settings(path: StrPath) -> Settings:
    """Read a project, with every feature kept in its order and the codes that it gives its classes."""
    finder = _Finder(Path(path).parent)
    text = read_text(path)
    with located(path):
        document = Json.parse(text)
        if "mlc_odr" not in document:
            raise MlcError(
                "these are not the MLC settings of MEMS Studio or ST Edge AI: there is no `mlc_odr`",
                "A register configuration is read by `mlcc inspect` and `mlcc convert`.",
            )
        settings = _without_logs(document, finder)
        return replace(settings, logs=_logs(document, finder, needed=not settings.program.trees))
