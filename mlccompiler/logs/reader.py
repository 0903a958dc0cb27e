"""Choosing the reader for a log's format."""

from pathlib import Path

from ..support.errors import MlcError
from .entries import Entry
from .log import Log
from .options import LogOptions
from .physical_checks import check_units
from .text.dialect import NotALogError
from .text.reader import read_text_log
from .tools.hsdatalog import CONFIG, is_hsdatalog, read_hsdatalog_log
from .tools.sensor_files import is_sensor_folder, read_sensor_folder

SPREADSHEETS = (".xls", ".xlsx", ".ods", ".numbers")


def load_log(entry: Entry, options: LogOptions) -> Log:
    """Read a text file, or the folder or zip of one recording, and check its units."""
    if entry.suffix in SPREADSHEETS:
        raise NotALogError(f"{entry.path} is a spreadsheet", "Save it as CSV.")
    if not entry.is_folder:
        is_binary = entry.name.upper().endswith(("_ACC.DAT", "_GYRO.DAT"))
        if is_binary and Path(entry.path).with_name(CONFIG).exists():
            raise MlcError(f"{entry.path} is one file of an HSDatalog acquisition", "Give its folder.")
        log = read_text_log(entry, options)
    elif is_hsdatalog(entry):
        log = read_hsdatalog_log(entry)
    elif is_sensor_folder(entry):
        log = read_sensor_folder(entry, options)
    elif entry.suffix == ".zip" and len(entry.children) == 1:
        return load_log(next(iter(entry.children.values())), options)
    else:
        raise MlcError(
            f"{entry.path} is a folder, and not one recording of Sensor Logger, phyphox or HSDatalog 1",
            "Name the logs in it.",
        )
    if options.check_units:
        check_units(log)
    return log
