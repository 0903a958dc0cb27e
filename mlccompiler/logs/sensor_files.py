"""Recordings that have one file for each sensor: Sensor Logger, phyphox and the like."""

import csv
from dataclasses import replace

from ..program import Sensor
from ..support.errors import MlcError, notes
from ..support.files import decode_text
from .entries import Entry
from .log import Log, Times
from .names import Kind, sensor_named
from .options import LogOptions
from .text.reader import read_text_log
from .timing import joined, on_clock

_SENSOR_LOGGER_UNITS = ("m/s^2", "rad/s", "uT", "s")


def _tables(folder: Entry) -> dict[str, Entry]:
    return {
        each.stem.lower(): each
        for each in folder.children.values()
        if each.suffix in (".csv", ".tsv", ".txt") and each.size
    }


def _files(folder: Entry) -> dict[Kind, Entry]:
    """By sensor. Sensor Logger's Accelerometer.csv has no gravity; phyphox's has."""
    tables = _tables(folder)
    files = {
        kind: each
        for stem, each in tables.items()
        if stem.replace(" ", "").replace("_", "").isalpha() and (kind := sensor_named(stem))
    }
    if "accelerometer" in tables and _is_sensor_logger(tables["accelerometer"]):
        files.pop(Sensor.ACC)
        files["linear"] = tables["accelerometer"]
    if "totalacceleration" in tables:
        files[Sensor.ACC] = tables["totalacceleration"]
    return files


def _is_sensor_logger(file: Entry) -> bool:
    with file.open() as stream:
        return b"seconds_elapsed" in stream.read(256).replace(b"\0", b"")


def _is_from_phone(folder: Entry, files: dict[Kind, Entry]) -> bool:
    return folder.child("meta") is not None or any(map(_is_sensor_logger, files.values()))


def is_sensor_folder(folder: Entry) -> bool:
    """One file named acceleration.csv may be a class, beside braking.csv."""
    files, tables = _files(folder), _tables(folder)
    if tables.keys() - {"readme", "notes"} in ({"raw data"}, {"accelerometer"}, {"gyroscope"}):
        return not any(each.is_folder and each.name.lower() != "meta" for each in folder.children.values())
    return len(files) > 1 or (bool(files) and _is_from_phone(folder, files))


def _is_negated(folder: Entry) -> bool:
    """iOS gives acceleration the other sign, unless the app was told to standardise it."""
    metadata = folder.child("Metadata.csv")
    lines = decode_text(metadata.document()).lower().split("\n") if metadata else []
    lines = [line[:10_000] for line in lines if line.strip(",; \t")]
    separator = max(",;\t", key=lines[0].count) if lines else ","
    facts = next(csv.DictReader(lines[:2], delimiter=separator, restval=""), {})
    if facts.get("platform") not in ("ios", "android"):
        if folder.child("TotalAcceleration.csv"):
            return False  # Only Android has that file.
        raise MlcError(
            f"{folder.path} has no Metadata.csv that names its platform, so the sign of gravity is unknown",
            "Keep all the files that Sensor Logger exports.",
        )
    return facts["platform"] == "ios" and facts.get("standardisation") != "true"


def _times(log: Log) -> Times:
    if log.times is None:
        raise MlcError(
            f"{log.path} has no times by which to align it with the other sensors",
            "Put the sensors side by side in one file.",
        )
    return log.times


def read_sensor_folder(folder: Entry, options: LogOptions) -> Log:
    files = _files(folder)
    if not files:
        return replace(read_text_log(_tables(folder)["raw data"], options), from_phone=True)
    is_sensor_logger = any(map(_is_sensor_logger, files.values()))
    from_phone = _is_from_phone(folder, files)
    if not from_phone and (
        others := [each.name for each in _tables(folder).values() if each not in files.values()]
    ):
        notes.info(f"took {folder.path} for one recording, and passed over {', '.join(sorted(others))}")
    if Sensor.ACC in files or "linear" not in files:
        files = {kind: each for kind, each in files.items() if isinstance(kind, Sensor)}
    elif "gravity" not in files:
        raise MlcError(
            f"{files['linear'].path} holds acceleration without gravity, which a sensor always sees",
            "Record again with gravity: Total Acceleration or Gravity in Sensor Logger, "
            '"Acceleration with g" in phyphox.',
        )
    if is_sensor_logger:
        options = LogOptions(units=_SENSOR_LOGGER_UNITS)
    logs = {kind: read_text_log(file, options, kind) for kind, file in files.items()}
    if "linear" in logs:
        logs[Sensor.ACC] = _with_gravity(logs.pop("linear"), logs.pop("gravity"))
    if not logs:
        raise MlcError(f"{folder.path} has no accelerometer or gyroscope file", "Record with either one on.")
    log, *rest = (logs[sensor] for sensor in Sensor if sensor in logs)
    if is_sensor_logger and Sensor.ACC in logs and _is_negated(folder):
        log = replace(log, samples={Sensor.ACC: 0 - log.samples[Sensor.ACC]})
    if rest:
        tracks = {sensor: (_times(each), values) for each in rest for sensor, values in each.samples.items()}
        log = joined(log, _times(log), tracks)
    return replace(
        log,
        path=folder.path,
        from_phone=from_phone or any(each.from_phone for each in logs.values()),
        skipped_rows=sum(each.skipped_rows for each in logs.values()),
    )


def _with_gravity(linear: Log, gravity: Log) -> Log:
    pull, covered = on_clock(_times(linear), _times(gravity), gravity.samples[Sensor.ACC])
    if not covered.any():
        raise MlcError(f"{gravity.path} and {linear.path} do not overlap in time", "Export them again.")
    return replace(linear, samples={Sensor.ACC: linear.samples[Sensor.ACC] + pull}).only(covered, ~covered)
