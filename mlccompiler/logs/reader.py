"""One log, of any format, to recordings."""

from dataclasses import replace
from pathlib import Path

from ..support.errors import MlcError
from ..support.files import StrPath
from .entries import Entry, open_entry
from .hsdatalog import CONFIG, is_hsdatalog, read_hsdatalog_log
from .log import Log
from .options import LogOptions, Span
from .plausibility import check_units
from .recording import Recording
from .segmenting import Place, cut
from .sensor_files import is_sensor_folder, read_sensor_folder
from .text.dialect import NotALogError
from .text.reader import read_text_log

SPREADSHEETS = (".xls", ".xlsx", ".ods", ".numbers")


def is_log_folder(folder: Entry) -> bool:
    """Whether the folder is one recording."""
    return is_hsdatalog(folder) or is_sensor_folder(folder)


def load(entry: Entry, options: LogOptions) -> Log:
    if entry.suffix in SPREADSHEETS:
        raise NotALogError(f"{entry.path} is a spreadsheet", "Save it as CSV.")
    if not entry.is_folder:
        if (
            entry.name.upper().endswith(("_ACC.DAT", "_GYRO.DAT"))
            and Path(entry.path).with_name(CONFIG).exists()
        ):
            raise MlcError(f"{entry.path} is one file of an HSDatalog acquisition", "Give its folder.")
        log = read_text_log(entry, options)
    elif is_hsdatalog(entry):
        log = read_hsdatalog_log(entry)
    elif is_sensor_folder(entry):
        log = read_sensor_folder(entry, options)
    elif entry.suffix == ".zip" and len(entry.children) == 1:
        return load(next(iter(entry.children.values())), options)
    else:
        raise MlcError(
            f"{entry.path} is a folder, and not one recording of Sensor Logger, phyphox or HSDatalog 1",
            "Name the logs in it.",
        )
    if options.check_units:
        check_units(log)
    return log


def spans_of(path: str, options: LogOptions) -> list[Span]:
    """A span names its log by the last parts of its path."""

    def ending(name: str) -> str:
        return "/" + name.replace("\\", "/").removeprefix("./").strip("/").casefold()

    return [span for span in options.spans if ending(path).endswith(ending(span.log))]


def read_log(path: StrPath, options: LogOptions | None = None) -> list[Recording]:
    """The stretches of one log: a text file, or the folder or zip of one recording.

    It is cut at its gaps, and by label only where `options` name a label column or spans.
    """
    return recordings_of(open_entry(path), options or LogOptions())


def recordings_of(entry: Entry, options: LogOptions) -> list[Recording]:
    log = load(entry, options)
    if not options.label_column:
        log = replace(log, labels=None)
    return cut(log, options, Place(Path(entry.path).as_posix()), spans_of(log.path, options))
