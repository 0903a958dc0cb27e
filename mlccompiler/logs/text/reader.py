"""Reading one delimited text file."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...program import Sensor
from ...support.errors import MlcError, notes
from ..entries import Entry
from ..log import Log, Tags, Times
from ..metadata import find_statement
from ..names import Kind
from ..options import LogOptions
from ..plausibility import likely_acceleration_unit
from ..timing import joined
from ..units import FACTORS, NOUNS, Unit
from .cleaning import plain_text
from .clocks import clock_times, is_clock, likely_unit
from .columns import Binding, Request, bind, quantity_for
from .dialect import Dialect, NotALogError, find_dialect, is_number, line_text
from .rows import Rows, scan_numbers, sort_rows
from .scanner import TEXT, TIME, UNUSED, Plan, Scan

# Core Motion reads -1 g on the axis that points up, where a sensor reads +1 g.
_APPLE_COLUMN = re.compile(r"accelerometerAccelerationX|userAcceleration")
# Headers that only phone apps write: phyphox, Physics Toolbox, and those that keep Core Motion's names.
_PHONE_COLUMN = re.compile(rf"((Acceleration|Gyroscope) x|X) \((m/s\^2|rad/s)\)|gFx|{_APPLE_COLUMN.pattern}")
_SOURCE_COLUMN = re.compile(r"(sensor|device|node|imu)[ _]?(id|type|name)?|type|id", re.IGNORECASE)
_SOURCE_CELL = re.compile(r"[AGM]|(?i:(acc|gyr|mag)\w*)")
_NO_TAG = {"nan", "na", "n/a", "#n/a"}


def has_rows(entry: Entry) -> bool:
    with entry.open() as file:
        try:
            find_dialect(plain_text(entry, file), entry.path)
        except MlcError as error:
            return not isinstance(error, NotALogError)
    return True


def read_text_log(entry: Entry, options: LogOptions, sensor: Kind | None = None) -> Log:
    """`sensor` is given for one file of a recording that has a file for each; its times are always read."""
    path = entry.path
    with entry.open() as file:
        text = plain_text(entry, file)
        stream, dialect = text.stream, find_dialect(text, path)
        binding = _binding(dialect, options, sensor, path)
        clock = None if options.log_rate and not sensor else _clock(binding, dialect, path)
        text_clock = clock[0] if clock and not is_number(_cell(dialect, clock[0])) else None
        texts = list(dict.fromkeys(f for f in (text_clock, binding.label, binding.group) if f is not None))
        plan = _plan(dialect, binding, clock, texts)
        scanned = scan_numbers(stream, dialect, plan, path)
        cells = dict(zip(texts, scanned.texts, strict=True))
        times = clock_times(cells[text_clock]) if text_clock is not None else None
        masks = [(2 ** len(each.fields) - 1) << 4 * n for n, each in enumerate(binding.sensors.values())]
        rows = sort_rows(stream, scanned, dialect, masks, None if times is None else np.isfinite(times), path)
    if dialect.rows_above:
        notes.info(f"{path}: skipped the rows above its header, on line {dialect.lines_above}")

    tracks = _tracks(scanned, binding, rows, path)
    first, (_, kept) = next(iter(tracks.items()))
    missing = _missing_units(binding, tracks)
    if clock and times is None:
        times = scanned.times
        if clock[1] is None:
            unit, is_certain = likely_unit(times[kept])
            times *= unit.factor if unit else 1
            if not is_certain:
                missing["times"] = unit.name if unit else "ms"
    if missing:
        raise _units_error(missing, options, path)
    if "gravity" in tracks and "linear" in tracks:
        (linear, has_linear), (gravity, has_gravity) = tracks.pop("linear"), tracks.pop("gravity")
        first, kept = Sensor.ACC, has_linear & has_gravity
        tracks = {first: (linear + gravity, kept), **tracks}
    if first is Sensor.ACC and any(map(_APPLE_COLUMN.match, binding.names)):
        tracks[first] = 0 - tracks[first][0], kept
    acc = binding.sensors.get(Sensor.ACC)
    log = Log(
        path,
        {_sensor(kind): values for kind, (values, has) in tracks.items() if _same(has, kept)},
        times,
        np.array(rows.restarts, np.intp),
        labels=None if binding.label is None else _tags(binding.names[binding.label], cells[binding.label]),
        groups=None if binding.group is None else _tags(binding.names[binding.group], cells[binding.group]),
        statement=find_statement(dialect.preamble, path),
        from_phone=any(map(_PHONE_COLUMN.match, dialect.header)),
        acc_axes=len(acc.fields) if acc else 3,
        skipped_rows=int(np.count_nonzero(rows.damaged)) + dialect.rows_above,
    )
    log = log.only(kept, rows.damaged if kept.all() else _lost(scanned, rows, tracks))
    return _with_sparse_sensors(log, tracks, kept, times)


_Tracks = dict[Kind, tuple[NDArray[np.float32], NDArray[np.bool_]]]


def _sensor(kind: Kind) -> Sensor:
    return kind if isinstance(kind, Sensor) else Sensor.ACC


def _same(one: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    return one is other or np.array_equal(one, other)


def _lost(scanned: Scan, rows: Rows, tracks: _Tracks) -> NDArray[np.bool_]:
    """Damaged rows, and those that hold no sample of any sensor."""
    some = np.logical_or.reduce([has for _, has in tracks.values()])
    lost: NDArray[np.bool_] = rows.damaged | (~some & (scanned.states != 0))
    return lost


def _cell(dialect: Dialect, field: int) -> str:
    """A usual cell of this column."""
    cells = sorted(filter(None, [row[field] for row in dialect.rows if field < len(row)]))
    return cells[len(cells) // 2] if cells else ""


def _binding(dialect: Dialect, options: LogOptions, sensor: Kind | None, path: str) -> Binding:
    request = Request(options.columns, options.units, options.label_column, options.group_column, sensor)
    width = len(dialect.rows[0])
    try:
        if not sensor and dialect.header[:2] == ("time", "seconds_elapsed") and "x" in dialect.header:
            raise MlcError(
                "is one file of a Sensor Logger recording, and does not say which sensor it holds",
                "Give the recording's whole folder or zip.",
            )
        if options.columns:
            used = max(field + 1 for row in dialect.rows for field, cell in enumerate(row) if cell)
            if not used <= len(options.columns) <= width:
                raise MlcError(
                    f"has {used} columns, and --columns names {len(options.columns)}",
                    f"Name each, with - for one to skip. A row reads: {', '.join(dialect.rows[0])[:100]}",
                )
        binding = bind(dialect.header, request)
        if any(min(each.fields) < width <= max(each.fields) for each in binding.sensors.values()):
            raise MlcError(
                f"has {len(binding.names)} names in its header, and {width} values in a row",
                "Name the columns that the rows do have with --columns.",
            )
        _refuse_mixed_sources(dialect, binding)
    except MlcError as error:
        raise type(error)(f"{path} {error.cause}", error.cure) from None
    if binding.overruled:
        notes.info(f"{path}: the options overrule the header's {', '.join(binding.overruled)}")
    return binding


def _refuse_mixed_sources(dialect: Dialect, binding: Binding) -> None:
    """Rows that take turns between sensors would read as one sensor in violent motion."""
    rows = dialect.rows
    for field, cell in enumerate(rows[0] if len(rows) > 4 else ()):
        name = binding.names[field] if field < len(binding.names) else ""
        if field != binding.label and (_SOURCE_COLUMN.fullmatch(name) or _SOURCE_CELL.fullmatch(cell)):
            cells = [row[field] for row in rows if row[field].lower() not in _NO_TAG]
            take_turns = len(set(cells)) <= 4 and sum(a != b for a, b in pairwise(cells)) > len(rows) / 2
            if take_turns:
                raise MlcError(
                    f"has rows that take turns between {' and '.join(sorted(set(cells)))}",
                    "Put each sensor in columns of its own, or in a file of its own.",
                )


def _clock(binding: Binding, dialect: Dialect, path: str) -> tuple[int, Unit | None] | None:
    """The time column: numbers with a unit, else a time of day, else numbers without."""
    ranked = []
    for place, (field, unit) in enumerate(binding.clocks):
        cell = _cell(dialect, field)
        if is_number(cell) and cell.count(".") < 2:
            ranked.append((0 if unit else 2, place))
        elif is_clock(cell):
            ranked.append((1, place))
    if ranked:
        return binding.clocks[min(ranked)[1]]
    for field, _ in binding.clocks:
        if cell := _cell(dialect, field):
            raise MlcError(
                f"{path} has {cell[:40]!r} in its column {binding.names[field]}, which is not a time",
                "Write times as plain numbers or as 13:05:59.125, or do without them by adding --log-rate.",
            )
    return None


def _plan(
    dialect: Dialect, binding: Binding, clock: tuple[int, Unit | None] | None, texts: list[int]
) -> Plan:
    slots, factors = [UNUSED] * len(binding.names), [1.0] * len(binding.names)
    places = [(TIME, *clock)] if clock else []
    for number, triple in enumerate(binding.sensors.values()):
        places += [(4 * number + axis, *each) for axis, each in enumerate(zip(*triple, strict=True))]
    for slot, field, unit in places + [(TEXT + number, field, None) for number, field in enumerate(texts)]:
        slots[field], factors[field] = slot, unit.factor if unit else 1.0
    arrays = np.array(slots, np.int64), np.array(factors)
    return Plan(dialect.separator, *arrays, len(binding.sensors), len(texts))


def _tracks(scanned: Scan, binding: Binding, rows: Rows, path: str) -> _Tracks:
    """Each sensor that has samples, with the lines that hold them."""
    every = zip(binding.sensors, scanned.samples, rows.present, strict=True)
    tracks = {kind: (values, has) for kind, values, has in every if has.any()}
    if not tracks or {"linear", "gravity"} & (binding.sensors.keys() - tracks.keys()):
        raise MlcError(f"{path} has no samples in its sensors' columns", "Record it again, or remove it.")
    return tracks


def _missing_units(binding: Binding, tracks: _Tracks) -> dict[str, str]:
    """For each thing that lacks a unit, the likely one."""
    missing = {}
    for kind, (values, has) in tracks.items():
        if None in binding.sensors[kind].units:
            quantity = quantity_for(kind)
            likely = "dps" if quantity is Sensor.GYRO else "uT"
            if FACTORS[quantity] is FACTORS[Sensor.ACC]:
                likely = likely_acceleration_unit(values[has]) or "0.061mg"
            missing[NOUNS[quantity]] = likely
    return missing


def _units_error(missing: dict[str, str], options: LogOptions, path: str) -> MlcError:
    example = ",".join(dict.fromkeys([*options.units, *missing.values()]))
    return MlcError(
        f"{path} does not say the unit of its {' or '.join(missing)}",
        f"Add --units with the true units, as in --units {example}. For raw counts give the size of one, "
        f"as in 0.061mg.{' --log-rate does without the times.' * ('times' in missing)}",
    )


def _tags(column: str, cells: list[bytes]) -> Tags:
    """Cells that differ only in letter case or spacing get the commonest of their spellings."""
    known: dict[str, tuple[int, str]] = {}
    places = {}
    for cell, _ in Counter(cells).most_common():
        name = " ".join(unicodedata.normalize("NFC", line_text(cell)).replace('""', '"').split())
        name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)  # as pandas writes whole numbers
        name = "" if name.lower() in _NO_TAG else name
        places[cell] = known.setdefault(name.casefold(), (len(known), name))[0]
    codes = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
    return Tags(column, [name for _, name in known.values()], codes)


def _with_sparse_sensors(log: Log, tracks: _Tracks, kept: NDArray[np.bool_], times: Times | None) -> Log:
    """Add the sensors that have rows of their own."""
    sparse = {_sensor(kind): track for kind, track in tracks.items() if _sensor(kind) not in log.samples}
    if not sparse:
        return log
    if times is None or (np.diff(times[kept]) < 0).any():
        times = np.arange(len(kept), dtype=np.float64)
    others = {sensor: (times[has], values[has]) for sensor, (values, has) in sparse.items()}
    return joined(log, times[kept], others)
