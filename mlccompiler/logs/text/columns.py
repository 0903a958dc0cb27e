"""Binding the columns of a log to sensors, time, label and group, and each to its unit."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...program import Sensor
from ...support.errors import MlcError
from ..names import RAW_UNITS, Kind, Meaning, meaning_of
from ..units import FACTORS, NOUNS, Quantity, Unit, parse_units, unit_of
from .dialect import NotALogError

_SKIPS = {"", "-", "_", "skip", "ignore"}
_NAME_THEM = "Name each column with --columns, as in --columns time,acc_x,acc_y,acc_z; a - skips one."
_Named = list[tuple[int, Meaning]]


class Request(NamedTuple):
    """What is known of a file besides its header. `sensor` is what a bare x, y and z would be."""

    columns: tuple[str, ...]
    units: tuple[str, ...]
    label_column: str | None
    group_column: str | None
    sensor: Kind | None = None


class Triple(NamedTuple):
    """The fields of one sensor's axes. Their `units` are None where nothing says."""

    fields: tuple[int, ...]
    units: tuple[Unit | None, ...]


@dataclass(frozen=True)
class Binding:
    names: tuple[str, ...]
    sensors: dict[Kind, Triple]
    clocks: list[tuple[int, Unit | None]]  # the likeliest first
    label: int | None
    group: int | None
    overruled: tuple[str, ...]  # names in the header that the options contradict


def quantity_for(kind: Kind) -> Quantity:
    return kind if isinstance(kind, Sensor) or kind == "time" else Sensor.ACC


@lru_cache(maxsize=256)
def bind(header: tuple[str, ...], request: Request) -> Binding:
    """The cause of an error lacks its subject, which is the file."""
    names = request.columns or header
    given = parse_units(request.units)
    meanings = _given_meanings(header, request.columns) if request.columns else list(map(meaning_of, header))
    named: dict[Kind, _Named] = defaultdict(list)
    for field, meaning in enumerate(meanings):
        if meaning:
            named[meaning.kind].append((field, meaning))
    _place_bare_axes(named, request.sensor, given)
    if "linear" in named and any("angular_velocity" in name for name in names):
        named[Sensor.ACC] += named.pop("linear")  # ROS calls it linear, and it has gravity.
    if named.get(Sensor.ACC):
        named.pop("linear", None)
    elif "linear" in named and "gravity" not in named and request.sensor != "linear":
        raise MlcError(
            f"has acceleration without gravity ({names[named['linear'][0][0]]}), which a sensor always sees",
            "Record acceleration with gravity. If these columns do have it, name them with --columns.",
        )
    if "linear" not in named and request.sensor != "gravity":
        named.pop("gravity", None)
    kinds: list[Kind] = [*Sensor, "linear", "gravity"]
    sensors = {kind: _triple(kind, named[kind], names, given) for kind in kinds if named.get(kind)}
    if not sensors:
        if not names:
            raise MlcError("has no header that says what its columns hold", _NAME_THEM)
        raise NotALogError(f"has no column of a sensor among {', '.join(names)[:200]}", _NAME_THEM)
    clocks = [(field, _unit("time", each, given)) for field, each in named["time"]]
    rank = {field: (each.qualifiers, not unit_of("time", each.unit)) for field, each in named["time"]}
    clocks.sort(key=lambda clock: rank[clock[0]])
    used = [(kind, *pair) for kind, triple in sensors.items() for pair in zip(*triple, strict=True)]
    used += [("time", *clock) for clock in clocks[:1]]
    return Binding(
        names,
        sensors,
        clocks,
        _tag_column(request.label_column, named["label"], names, "--label-column"),
        _tag_column(request.group_column, named["group"], names, "--group-column"),
        tuple(header[f] for kind, f, unit in used if f < len(header) and _differs(header[f], kind, unit)),
    )


def _differs(name: str, kind: Kind, unit: Unit | None) -> bool:
    own = meaning_of(name)
    if own is None or own.kind in ("axis", "linear"):
        return False
    return own.kind != kind or unit_of(quantity_for(kind), own.unit) not in (None, unit)


def _given_meanings(header: tuple[str, ...], columns: tuple[str, ...]) -> list[Meaning | None]:
    """A column that is given without a unit keeps the one in the header."""
    meanings = []
    for field, name in enumerate(columns):
        meaning = None if name.lower() in _SKIPS else meaning_of(name)
        if meaning and not meaning.unit and field < len(header):
            bracketed = re.search(r"[\[(]([^\[(]*)[\])]", header[field])
            own = meaning_of(header[field])
            meaning = meaning._replace(unit=own.unit if own else bracketed[1] if bracketed else "")
        meanings.append(meaning)
    return meanings


def _place_bare_axes(named: dict[Kind, _Named], sensor: Kind | None, given: dict[Quantity, Unit]) -> None:
    """Beside a named accelerometer, a bare x is more likely a position than a sensor."""
    bare = named.pop("axis", [])
    others = [kind for kind in named if kind not in ("time", "label", "group")]
    if sensor and others == [Sensor.ACC] and quantity_for(sensor) is Sensor.ACC:
        named[sensor] = named.pop(Sensor.ACC)
    elif bare and (not others or (others == [Sensor.GYRO] and Sensor.ACC in given)):
        unplaced = [each for each in Sensor if each in given and each not in others]
        named[sensor or (unplaced[0] if unplaced else Sensor.ACC)] = bare


def _unit(kind: Kind, meaning: Meaning, given: dict[Quantity, Unit]) -> Unit | None:
    quantity = quantity_for(kind)
    return given.get(quantity) or unit_of(quantity, meaning.unit)


def _triple(kind: Kind, named: _Named, names: tuple[str, ...], given: dict[Quantity, Unit]) -> Triple:
    quantity = quantity_for(kind)
    wants_counts = quantity in given and given[quantity].name not in FACTORS[quantity]

    def rank(meaning: Meaning) -> tuple[bool, int, bool]:
        is_counts = meaning.unit.lower() in RAW_UNITS
        return is_counts != wants_counts, meaning.qualifiers, not unit_of(quantity, meaning.unit)

    chosen = []
    for axis, letter in enumerate("XYZ"):
        candidates = [(field, each) for field, each in named if each.axis == axis]
        best = min((rank(each) for _, each in candidates), default=None)
        rivals = [(field, each) for field, each in candidates if rank(each) == best]
        units = {unit_of(quantity, each.unit) for _, each in rivals}
        # The same reading may stand in two units, side by side.
        if len(rivals) > len(units) or (len(rivals) > 1 and rivals[0][1].qualifiers):
            listed = " and ".join(names[field] for field, _ in rivals[:3])
            raise MlcError(f"has more than one {NOUNS[quantity]} {letter} column: {listed}", _NAME_THEM)
        if not rivals and (kind, letter) != (Sensor.ACC, "Z"):
            cause = f"has {names[named[0][0]]} and no {NOUNS[quantity]} {letter} column"
            raise MlcError(cause, _NAME_THEM)
        chosen += rivals[:1]
    if len(chosen) == 2:
        _refuse_misspelt_z(chosen[1][0], names)
    return Triple(tuple(field for field, _ in chosen), tuple(_unit(kind, each, given) for _, each in chosen))


def _refuse_misspelt_z(y_field: int, names: tuple[str, ...]) -> None:
    """A log has two axes only if the column after Y is plainly not Z."""
    after = names[y_field + 1] if y_field + 1 < len(names) else "-"
    if after.lower() in _SKIPS or re.match(r"(?i)t(emp|\b)", after):
        return
    meaning = meaning_of(after)
    if meaning is None or meaning.axis == 2:
        raise MlcError(f"has accelerometer X and Y columns, then {after!r} where Z was expected", _NAME_THEM)


def _tag_column(asked: str | None, named: _Named, names: tuple[str, ...], option: str) -> int | None:
    if asked is None:
        return min(named, key=lambda each: each[1].qualifiers)[0] if named else None
    folded = [name.casefold() for name in names]
    if asked.casefold() in folded:
        return folded.index(asked.casefold())
    if asked.lower() == "none":
        return None
    raise MlcError(f"has no column {asked!r}", f"Give {option} one of {', '.join(names)[:200]}.")
