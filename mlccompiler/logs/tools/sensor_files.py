"""Recordings that have one file for each sensor: those of phyphox, Sensor Logger and users' own scripts."""

from dataclasses import replace

from ...program import Sensor
from ...support.arrays import Floats
from ...support.errors import MlcError, notes
from ..entries import Entry
from ..log import Log
from ..names import Kind, sensor_named
from ..options import LogOptions
from ..resampling import align, join_sensors
from ..text.reader import read_text_log
from . import sensor_logger


def _tables(folder: Entry) -> dict[str, Entry]:
    files = (each for each in folder.children.values() if each.size)
    return {each.stem.lower(): each for each in files if each.suffix in (".csv", ".tsv", ".txt")}


def _files(folder: Entry) -> dict[Kind, Entry]:
    """Find each sensor's file. Sensor Logger's Accelerometer.csv lacks gravity; phyphox's has it."""
    tables = _tables(folder)
    files = {
        kind: each
        for stem, each in tables.items()
        if stem.replace(" ", "").replace("_", "").isalpha() and (kind := sensor_named(stem))
    }
    if "accelerometer" in tables and sensor_logger.wrote(tables["accelerometer"]):
        files.pop(Sensor.ACC)
        files["linear"] = tables["accelerometer"]
    if "totalacceleration" in tables:
        files[Sensor.ACC] = tables["totalacceleration"]
    return files


def _is_from_phone(folder: Entry, files: dict[Kind, Entry]) -> bool:
    return folder.child("meta") is not None or any(map(sensor_logger.wrote, files.values()))


def is_sensor_folder(folder: Entry) -> bool:
    """Tell whether a folder is one recording. A lone acceleration.csv may be a class, beside braking.csv."""
    files, tables = _files(folder), _tables(folder)
    if tables.keys() - {"readme", "notes"} in ({"raw data"}, {"accelerometer"}, {"gyroscope"}):
        return not any(each.is_folder and each.name.lower() != "meta" for each in folder.children.values())
    return len(files) > 1 or (bool(files) and _is_from_phone(folder, files))


def _times(log: Log) -> Floats:
    if log.times is None:
        raise MlcError(f"{log.path} has no times to align it by", "Put all the sensors in one file.")
    return log.times


def read_sensor_folder(folder: Entry, options: LogOptions) -> Log:
    """Read the sensors' files as one log, on the accelerometer's clock."""
    files = _files(folder)
    if not files:
        return replace(read_text_log(_tables(folder)["raw data"], options), from_phone=True)
    is_sensor_logger = any(map(sensor_logger.wrote, files.values()))
    from_phone = _is_from_phone(folder, files)
    others = [each.name for each in _tables(folder).values() if each not in files.values()]
    if others and not from_phone:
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
        options = LogOptions(units=sensor_logger.UNITS)
    logs = {kind: read_text_log(file, options, kind) for kind, file in files.items()}
    if "linear" in logs:
        logs[Sensor.ACC] = _with_gravity(logs.pop("linear"), logs.pop("gravity"))
    if not logs:
        raise MlcError(f"{folder.path} has no accelerometer or gyroscope file", "Record with either one on.")
    log, *rest = (logs[sensor] for sensor in Sensor if sensor in logs)
    if is_sensor_logger and Sensor.ACC in logs and sensor_logger.is_negated(folder):
        log = replace(log, samples={Sensor.ACC: 0 - log.samples[Sensor.ACC]})
    if rest:
        tracks = {sensor: (_times(each), values) for each in rest for sensor, values in each.samples.items()}
        log = join_sensors(log, _times(log), tracks)
    return replace(
        log,
        path=folder.path,
        from_phone=from_phone or any(each.from_phone for each in logs.values()),
        skipped_rows=sum(each.skipped_rows for each in logs.values()),
    )


def _with_gravity(linear: Log, gravity: Log) -> Log:
    pull, covered = align(_times(linear), _times(gravity), gravity.samples[Sensor.ACC])
    if not covered.any():
        raise MlcError(f"{gravity.path} and {linear.path} do not overlap in time", "Export them again.")
    return replace(linear, samples={Sensor.ACC: linear.samples[Sensor.ACC] + pull}).only(covered, ~covered)
