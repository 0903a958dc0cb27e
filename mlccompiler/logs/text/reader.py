"""Reading one delimited text file."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...program import Sensor
from ...support.arrays import Floats, Mask
from ...support.errors import MlcError, notes
from ..entries import Entry
from ..log import Log, TagColumn
from ..names import Kind, names_sensors
from ..options import LogOptions
from ..physical_checks import likely_acceleration_unit
from ..resampling import join_sensors
from ..tools.mlcc import parse_metadata
from ..units import NOUNS
from .cleaning import plain_text
from .clocks import clock_times, is_clock, likely_unit
from .columns import Binding, Column, bind, sensor_of
from .dialect import Dialect, NotALogError, find_dialect, is_number, line_text
from .rows import RowKinds, classify_rows, scan_numbers
from .scanner import TEXT, TIME, UNUSED, FieldMap, Scan

# Core Motion reads -1 g on the axis that points up, where a sensor reads +1 g.
_APPLE_COLUMN = re.compile(r"accelerometerAccelerationX|userAcceleration")
# Headers that only phone apps write: phyphox, Physics Toolbox, and those that keep Core Motion's names.
_PHONE_COLUMN = re.compile(rf"((Acceleration|Gyroscope) x|X) \((m/s\^2|rad/s)\)|gFx|{_APPLE_COLUMN.pattern}")
_SOURCE_COLUMN = re.compile(r"(sensor|device|node|imu)[ _]?(id|type|name)?|type|id", re.IGNORECASE)
_SOURCE_CELL = re.compile(r"[AGM]|(?i:(acc|gyr|mag)\w*)")
# For each sensor, its values on every line, and the lines on which they are samples.
_Tracks = dict[Kind, tuple[NDArray[np.float32], Mask]]
_NO_TAG = {"nan", "na", "n/a", "#n/a"}


def has_rows(entry: Entry, of_sensors: bool = False) -> bool:
    """Tell whether a file is text with a log's header or rows of numbers.

    With `of_sensors`, rows do not count under a header that names no sensor.
    """
    with entry.open() as file:
        try:
            header = find_dialect(plain_text(entry, file), entry.path).header
        except MlcError as error:
            return not isinstance(error, NotALogError)
    return not (of_sensors and header) or names_sensors(header)


def read_text_log(entry: Entry, options: LogOptions, sensor: Kind | None = None) -> Log:
    """Read a text log. `sensor` is given for a file that holds just that sensor; its times are required."""
    path = entry.path
    with entry.open() as file:
        text = plain_text(entry, file)
        dialect = find_dialect(text, path)
        binding = _binding(dialect, options, sensor)
        clock = None if options.log_rate and not sensor else _clock(binding, dialect, path)
        text_clock = clock[0] if clock and not is_number(_cell(dialect, clock[0])) else None
        texts = list(dict.fromkeys(f for f in (text_clock, binding.label, binding.group) if f is not None))
        scanned = scan_numbers(text.stream, dialect, _field_map(binding, clock, texts))
        cells = dict(zip(texts, scanned.texts, strict=True))
        times = clock_times(cells[text_clock]) if text_clock is not None else None
        masks = [(2 ** len(each) - 1) << 4 * n for n, each in enumerate(binding.sensors.values())]
        rows = classify_rows(scanned, dialect, masks, None if times is None else np.isfinite(times))
    if dialect.rows_above:
        notes.info(f"{path}: skipped the rows above its header, on line {dialect.lines_above}")

    tracks = _tracks(scanned, binding, rows, path)
    first, (_, kept) = next(iter(tracks.items()))
    doubtful_time_unit = ""
    if clock and times is None:
        times = scanned.times
        if clock[1] is None:
            unit, is_certain = likely_unit(times[kept])
            times *= unit.factor if unit else 1
            if not is_certain:
                doubtful_time_unit = unit.name if unit else "ms"
    _require_units(binding, tracks, doubtful_time_unit, options, path)
    if "gravity" in tracks and "linear" in tracks:
        (linear, has_linear), (gravity, has_gravity) = tracks.pop("linear"), tracks.pop("gravity")
        first, kept = Sensor.ACC, has_linear & has_gravity
        tracks = {first: (linear + gravity, kept), **tracks}
    if first is Sensor.ACC and any(map(_APPLE_COLUMN.match, binding.names)):
        tracks[first] = 0 - tracks[first][0], kept
    acc = binding.sensors.get(Sensor.ACC)
    log = Log(
        path,
        {sensor_of(k): values for k, (values, has) in tracks.items() if has is kept or (has == kept).all()},
        times,
        np.array(rows.restarts, np.int64),
        labels=None if binding.label is None else _tags(binding.names[binding.label], cells[binding.label]),
        groups=None if binding.group is None else _tags(binding.names[binding.group], cells[binding.group]),
        metadata=parse_metadata(dialect.preamble, path),
        from_phone=any(map(_PHONE_COLUMN.match, dialect.header)),
        acc_axes=len(acc) if acc else 3,
        skipped_rows=int(np.count_nonzero(rows.damaged)) + dialect.rows_above,
    )
    log = log.only(kept, rows.damaged if kept.all() else _lost(scanned, rows, tracks))
    return _with_sparse_sensors(log, tracks, kept, times)


def _lost(scanned: Scan, rows: RowKinds, tracks: _Tracks) -> Mask:
    """Mark the damaged rows, and those that hold no sample of any sensor."""
    some = np.logical_or.reduce([has for _, has in tracks.values()])
    lost: Mask = rows.damaged | (~some & (scanned.states != 0))
    return lost


def _cell(dialect: Dialect, field: int) -> str:
    """Return a typical cell of a column."""
    cells = sorted(filter(None, [row[field] for row in dialect.rows if field < len(row)]))
    return cells[len(cells) // 2] if cells else ""


def _binding(dialect: Dialect, options: LogOptions, sensor: Kind | None) -> Binding:
    given = options.columns, options.units, options.label_column, options.group_column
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
        binding = bind(dialect.header, *given, sensor)
        if any(len({field < width for field, _ in axes}) > 1 for axes in binding.sensors.values()):
            raise MlcError(
                f"has {len(binding.names)} names in its header, and {width} values in a row",
                "Name the columns that the rows do have with --columns.",
            )
        _refuse_mixed_sources(dialect, binding)
    except MlcError as error:
        raise type(error)(f"{dialect.path} {error.cause}", error.cure) from None
    if binding.overruled:
        notes.info(f"{dialect.path}: the options overrule the header's {', '.join(binding.overruled)}")
    return binding


def _refuse_mixed_sources(dialect: Dialect, binding: Binding) -> None:
    """Refuse rows that alternate between sensors, which would read as one sensor in violent motion."""
    rows = dialect.rows
    for field, cell in enumerate(rows[0] if len(rows) > 4 else ()):
        name = binding.names[field] if field < len(binding.names) else ""
        if field != binding.label and (_SOURCE_COLUMN.fullmatch(name) or _SOURCE_CELL.fullmatch(cell)):
            cells = [row[field] for row in rows if row[field].lower() not in _NO_TAG]
            if len(set(cells)) <= 4 and sum(a != b for a, b in pairwise(cells)) > len(rows) / 2:
                raise MlcError(
                    f"has rows that take turns between {' and '.join(sorted(set(cells)))}",
                    "Put each sensor in columns of its own, or in a file of its own.",
                )


def _clock(binding: Binding, dialect: Dialect, path: str) -> Column | None:
    """Choose the time column: numbers with a unit, else a time of day, else numbers without."""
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


def _field_map(binding: Binding, clock: Column | None, texts: list[int]) -> FieldMap:
    slots, factors = [UNUSED] * len(binding.names), [1.0] * len(binding.names)
    places = [(TIME, *clock)] if clock else []
    for number, axes in enumerate(binding.sensors.values()):
        places += [(4 * number + axis, *column) for axis, column in enumerate(axes)]
    for slot, field, unit in places + [(TEXT + number, field, None) for number, field in enumerate(texts)]:
        slots[field], factors[field] = slot, unit.factor if unit else 1.0
    return FieldMap(np.array(slots, np.int64), np.array(factors), len(binding.sensors), len(texts))


def _tracks(scanned: Scan, binding: Binding, rows: RowKinds, path: str) -> _Tracks:
    """Collect the sensors that have samples."""
    every = zip(binding.sensors, scanned.samples, rows.present, strict=True)
    tracks = {kind: (values, has) for kind, values, has in every if has.any()}
    if not tracks or {"linear", "gravity"} & (binding.sensors.keys() - tracks.keys()):
        raise MlcError(f"{path} has no samples in its sensors' columns", "Record it again, or remove it.")
    return tracks


def _require_units(binding: Binding, tracks: _Tracks, time_unit: str, options: LogOptions, path: str) -> None:
    """Refuse columns without a unit, and suggest the likely ones. `time_unit` is set if the times lack it."""
    missing = {}
    for kind, (values, has) in tracks.items():
        if any(unit is None for _, unit in binding.sensors[kind]):
            likely = {Sensor.GYRO: "dps", Sensor.EXTERNAL: "uT"}.get(sensor_of(kind))
            missing[NOUNS[sensor_of(kind)]] = likely or likely_acceleration_unit(values[has]) or "0.061mg"
    if time_unit:
        missing["times"] = time_unit
    if missing:
        example = ",".join(dict.fromkeys([*options.units, *missing.values()]))
        raise MlcError(
            f"{path} does not say the unit of its {' or '.join(missing)}",
            f"Add --units with the true units, as in --units {example}. For raw counts give the size of one, "
            f"as in 0.061mg.{' With --log-rate the times are not needed.' * bool(time_unit)}",
        )


def _tags(column: str, cells: list[bytes]) -> TagColumn:
    """Encode a column of text. Cells that differ only in case or spacing get their commonest spelling."""
    known: dict[str, tuple[int, str]] = {}
    places = {}
    for cell, _ in Counter(cells).most_common():
        name = " ".join(unicodedata.normalize("NFC", line_text(cell)).replace('""', '"').split())
        name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)  # as pandas writes whole numbers
        name = "" if name.lower() in _NO_TAG else name
        places[cell] = known.setdefault(name.casefold(), (len(known), name))[0]
    codes = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
    return TagColumn(column, [name for _, name in known.values()], codes)


def _with_sparse_sensors(log: Log, tracks: _Tracks, kept: Mask, times: Floats | None) -> Log:
    """Add the sensors whose samples lie on other rows than the first sensor's."""
    sparse = {sensor_of(kind): track for kind, track in tracks.items() if sensor_of(kind) not in log.samples}
    if not sparse:
        return log
    if times is None or (np.diff(times[kept]) < 0).any():
        times = np.arange(len(kept), dtype=np.float64)
    others = {sensor: (times[has], values[has]) for sensor, (values, has) in sparse.items()}
    return join_sensors(log, times[kept], others)
