"""Reading logs as recordings, and folders of logs as labelled data sets."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..program import Sensor
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from ..support.progress import track
from .discovery import DataFolder, FoundLog, all_logs, discover
from .entries import MAX_DATASET_BYTES, Entry, open_entry, require_size
from .grouping import regroup
from .log import TagColumn
from .options import LogOptions, Span
from .reader import load_log
from .recording import Dataset, Recording
from .segmenting import split_log
from .text.dialect import NotALogError
from .units import NOUNS

_MAX_NOTES = 20
_SUFFIXES = ".csv, .tsv, .txt, .log, .dat or .zip files"
_USE_FOLDERS = "Put the logs of each class in a folder named after it, as in walk/1.csv and rest/1.csv."


def read_dataset(
    source: StrPath, options: LogOptions | None = None, unlabelled: str | None = None
) -> Dataset:
    """Read a data folder, a zip of one, or a single log. docs/data.md describes the layouts.

    `unlabelled` is a class for the time that no span, label column or folder labels.
    """
    return _read(discover(open_entry(source)), options or LogOptions(), str(source), unlabelled)


def read_labelled_logs(logs: Iterable[tuple[StrPath, str]], options: LogOptions | None = None) -> Dataset:
    """Read pairs of a log and its class, as ST's settings files list them."""
    options = (options or LogOptions()).model_copy(update={"label_column": "none"})
    places = [(path, Path(path).resolve().parts, label) for path, label in logs]
    # Names reach the build folder, which must not depend on where the logs lie.
    shared = len(os.path.commonprefix([parts[:-1] for _, parts, _ in places]))  # noqa: RUF071
    found = [FoundLog(open_entry(path), Path(*at[shared:]).as_posix(), label) for path, at, label in places]
    return _read(DataFolder(found), options, "the list of logs")


def read_log(path: StrPath, options: LogOptions | None = None) -> list[Recording]:
    """Read one log: a text file, or the folder or zip of one recording.

    It is split at its gaps, and by label only where `options` name a label column or spans.
    """
    return _segments_of(open_entry(path), options or LogOptions())


def read_logs(source: StrPath, options: LogOptions | None = None) -> list[Recording]:
    """Read a log, or every log in a folder, as `read_log` does. They need no classes."""
    entries = all_logs(open_entry(source))
    if not entries:
        raise MlcError(f"{source} has no logs ({_SUFFIXES})", "Name a log, or a folder that has some.")
    options = options or LogOptions()
    return [each for entry in track(entries, "reading logs") for each in _segments_of(entry, options)]


def _segments_of(entry: Entry, options: LogOptions) -> list[Recording]:
    log = load_log(entry, options)
    if not options.label_column:
        log = replace(log, labels=None)
    return split_log(log, options, Path(entry.path).as_posix(), _spans_of(log.path, options))


def _spans_of(path: str, options: LogOptions) -> list[Span]:
    """Select the spans that name this log by the last parts of its path."""

    def ending(name: str) -> str:
        return "/" + name.replace("\\", "/").removeprefix("./").strip("/").casefold()

    return [span for span in options.spans if ending(path).endswith(ending(span.log))]


class _ClassEdits:
    """The user's renames, merges and ignored classes, matched in any letter case."""

    def __init__(self, options: LogOptions) -> None:
        self.new_names = {old.casefold(): new for old, new in options.new_names.items()}
        self.ignored = {name.casefold() for name in options.ignore}
        self.mentioned = [*options.new_names, *options.ignore]
        self.seen: set[str] = set()

    def final(self, label: str) -> str | None:
        """Return the class that `label` becomes, or None if it is ignored."""
        new = self.new_names.get(label.casefold(), label)
        self.seen |= {label, new}
        return None if {label.casefold(), new.casefold()} & self.ignored else new

    def mentions(self, name: str) -> bool:
        return name.casefold() in self.new_names or name.casefold() in self.ignored

    def refuse_unknown(self) -> None:
        seen = {name.casefold() for name in self.seen}
        for name in self.mentioned:
            if name.casefold() not in seen:
                cure = f"The classes are {', '.join(sorted(self.seen))}."
                raise MlcError(f"there is no class {name!r} to rename, merge or ignore", cure)


@contextmanager
def _few_notes() -> Iterator[None]:
    """Limit the number of notes, so that one fault in a thousand logs does not bury what follows."""
    said = count(1)

    def is_early(_: object) -> bool:
        return next(said) <= _MAX_NOTES

    notes.addFilter(is_early)
    try:
        yield
    finally:
        notes.removeFilter(is_early)
    if (more := next(said) - 1 - _MAX_NOTES) > 0:
        notes.info(f"and {more} more notes on single logs")


def _read(folder: DataFolder, options: LogOptions, source: str, unlabelled: str | None = None) -> Dataset:
    if not folder.logs:
        raise MlcError(f"{source} has no logs ({_SUFFIXES})", _USE_FOLDERS)
    require_size(sum(each.entry.size for each in folder.logs), MAX_DATASET_BYTES, source, "a data set")
    classes = _ClassEdits(options)
    _refuse_empty_classes(folder, classes)
    logs_named = Counter(span for each in folder.logs for span in {*_spans_of(each.entry.path, options)})
    for span in options.spans:
        if logs_named[span] != 1:
            cause = f"a span names {span.log}, which is not one log in {source}"
            raise MlcError(cause, "Give the log's path within that folder.")
    with _few_notes():
        recordings, named = _read_labelled(folder, options, classes, unlabelled)
    classes.refuse_unknown()
    if not recordings:
        raise MlcError(f"every class of {source} is ignored", "Take a class out of --ignore.")
    if max(named.values(), default=0) > (not folder.class_folders):
        counts = ", ".join(f"{label} ({logs})" for label, logs in sorted(named.items()))
        notes.info(f"classes from the names of the logs: {counts}")
    dataset = Dataset(_in_one_spelling(recordings))
    _check_sensors(dataset)
    return dataset


def _read_labelled(
    folder: DataFolder, options: LogOptions, classes: _ClassEdits, unlabelled: str | None
) -> tuple[list[Recording], Counter[str]]:
    """Read every log. Also count, for each class, the logs that took it from their own name."""
    by_column = (options.label_column or "none").lower() != "none"
    if folder.class_folders and not (by_column or options.spans):
        folder.logs = regroup(folder.logs, options, classes.mentions)
    span_labels = {span.label.casefold() for span in options.spans}
    column_values: dict[str | None, set[str]] = defaultdict(set)
    named: Counter[str] = Counter()
    recordings = []
    for entry, name, label, group, split, loose in track(folder.logs, "reading logs"):
        spans = _spans_of(entry.path, options)
        if loose and classes.mentions(entry.stem):
            label = entry.stem
        elif loose and unlabelled and label and span_labels and not classes.mentions(label):
            # Beside logs with spans, monday.csv is a day without events and not a class.
            label = label if label.casefold() in span_labels else None
        if label and not (by_column or spans) and classes.final(label) is None:
            continue
        try:
            log = load_log(entry, options)
        except NotALogError as error:
            # A table in a class folder is meant as a log. One beside the class folders may list the subjects.
            if not (loose and folder.class_folders):
                raise
            notes.info(f"passed over: {error.cause}")
            continue
        if not loose and by_column:
            group = group or label
        elif not loose and log.labels:
            _refuse_several_classes(log.path, log.labels, label, column_values[label])
            log = replace(log, labels=None)
        if not (log.labels or spans):
            if by_column or not (label or unlabelled):
                raise MlcError(f"nothing says which class {log.path} holds", _USE_FOLDERS)
            if label:
                named[label] += loose
        for each in split_log(log, options, name, spans, unlabelled):
            if final := classes.final(each.label or label or unlabelled or ""):
                recordings.append(replace(each, label=final, group=each.group or group, split=split))
    return recordings, +named


def _refuse_several_classes(path: str, labels: TagColumn, label: str | None, seen: set[str]) -> None:
    """Refuse a class folder whose label columns, gathered in `seen`, name more than one class."""
    seen |= {labels.names[code].casefold() for code in set(labels.codes.tolist())} - {""}
    if len(seen) > 1:
        raise MlcError(
            f"{path} lies in the class {label}, and the column {labels.column} names several "
            f"classes there ({', '.join(sorted(seen)[:4])})",
            f"Add --label-column {labels.column} to go by the column, or --label-column none.",
        )


def _refuse_empty_classes(folder: DataFolder, classes: _ClassEdits) -> None:
    filled = {each.label for each in folder.logs}
    for label, entry in folder.class_folders:
        if label not in filled and classes.final(label) is not None:
            raise MlcError(
                f"the class {label} is empty: {entry.path} has no logs ({_SUFFIXES})",
                f"Record some, remove the folder, or add --ignore {shlex.quote(label)}.",
            )


def _in_one_spelling(recordings: Sequence[Recording]) -> list[Recording]:
    """Give classes and groups that differ only in letter case their commonest spelling."""

    def usual(names: Iterable[str | None]) -> dict[str | None, str]:
        ranked = sorted(Counter(filter(None, names)).items(), key=lambda each: (each[1], each[0]))
        spelling = {name.casefold(): name for name, _ in ranked}
        return {name: spelling[name.casefold()] for name, _ in ranked if spelling[name.casefold()] != name}

    labels, groups = usual(each.label for each in recordings), usual(each.group for each in recordings)
    for old, new in labels.items():
        notes.info(f"took {old} and {new} for one class")
    return [
        replace(each, label=labels.get(each.label, each.label), group=groups.get(each.group, each.group))
        if each.label in labels or each.group in groups
        else each
        for each in recordings
    ]


def _check_sensors(dataset: Dataset) -> None:
    axes = {each.acc_axes: each.name for each in dataset.recordings if Sensor.ACC in each.samples}
    if len(axes) > 1:
        raise MlcError(f"{axes[2]} has no accelerometer Z column, unlike {axes[3]}", "Record the same axes.")
    if 2 in axes:
        notes.info("the logs have no accelerometer Z column, so they suit only a two-axis part")
    for sensor in Sensor:
        having = next((each for each in dataset.recordings if sensor in each.samples), None)
        if having and sensor not in dataset.sensors:
            lacking = next(each for each in dataset.recordings if sensor not in each.samples)
            cause = f"{lacking.name} has no {NOUNS[sensor]}, which {having.name} has"
            if not dataset.sensors:
                raise MlcError(
                    f"no sensor is in every log: {cause}",
                    "Record all with the same sensors. Where each sensor has a file, put those of one "
                    "recording in a folder, as accelerometer.csv and gyroscope.csv.",
                )
            notes.info(f"{cause}: training can use only the sensors that all logs have")
