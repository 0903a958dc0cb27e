"""Folders of logs to data sets."""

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
from .entries import MAX_DATASET_BYTES, open_entry, require_size
from .layout import Found, Layout, all_logs, find_layout
from .log import Log
from .options import LogOptions, Span
from .reader import load, recordings_of, spans_of
from .recording import Dataset, Recording
from .segmenting import Place, cut
from .text.dialect import NotALogError
from .units import NOUNS

_MAX_NOTES = 20
_SUFFIXES = ".csv, .tsv, .txt, .log, .dat or .zip files"
_LAYOUT = "Put the logs of each class in a folder named after it, as in walk/1.csv and rest/1.csv."


def read_dataset(source: StrPath, options: LogOptions | None = None) -> Dataset:
    """A data folder, a zip of one, or a single log. docs/data.md describes the layouts."""
    return _read(find_layout(open_entry(source)), options or LogOptions(), str(source))


def read_labelled_logs(logs: Iterable[tuple[StrPath, str]], options: LogOptions | None = None) -> Dataset:
    """Logs whose classes are given, as ST's settings files list them."""
    options = (options or LogOptions()).model_copy(update={"label_column": "none"})
    places = [(path, Path(path).resolve().parts, label) for path, label in logs]
    # Names reach the build folder, which must not depend on where the logs lie.
    shared = len(os.path.commonprefix([parts[:-1] for _, parts, _ in places]))  # noqa: RUF071
    found = [
        Found(open_entry(path), Place(Path(*parts[shared:]).as_posix(), label), False)
        for path, parts, label in places
    ]
    return _read(Layout(found), options, "the list of logs")


def read_logs(source: StrPath, options: LogOptions | None = None) -> list[Recording]:
    """As `read_log`, for a log or for every log in a folder. They need no classes."""
    entries = all_logs(open_entry(source))
    if not entries:
        raise MlcError(f"{source} has no logs ({_SUFFIXES})", "Name a log, or a folder that has some.")
    options = options or LogOptions()
    return [each for entry in track(entries, "reading logs") for each in recordings_of(entry, options)]


class _Classes:
    """The user's changes to the classes. Letter case does not tell two apart."""

    def __init__(self, options: LogOptions) -> None:
        self.new_names = {old.casefold(): new for old, new in options.new_names.items()}
        self.ignored = {name.casefold() for name in options.ignore}
        self.mentioned = [*options.new_names, *options.ignore]
        self.seen: set[str] = set()

    def final(self, label: str) -> str | None:
        new = self.new_names.get(label.casefold(), label)
        self.seen |= {label, new}
        return None if {label.casefold(), new.casefold()} & self.ignored else new

    def mentions(self, name: str) -> bool:
        return name.casefold() in self.new_names or name.casefold() in self.ignored

    def refuse_unknown(self) -> None:
        seen = {name.casefold() for name in self.seen}
        for name in self.mentioned:
            if name.casefold() not in seen:
                raise MlcError(
                    f"there is no class {name!r} to rename, merge or ignore",
                    f"The classes are {', '.join(sorted(self.seen))}.",
                )


@contextmanager
def _few_notes() -> Iterator[None]:
    """The same fault in each of a thousand logs must not bury what follows."""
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


def _read(layout: Layout, options: LogOptions, source: str) -> Dataset:
    if not layout.logs:
        raise MlcError(f"{source} has no logs ({_SUFFIXES})", _LAYOUT)
    require_size(sum(each.entry.size for each in layout.logs), MAX_DATASET_BYTES, source, "a data set")
    classes = _Classes(options)
    _refuse_empty_classes(layout, classes)
    spans = [spans_of(each.entry.path, options) for each in layout.logs]
    for span in options.spans:
        if sum(span in each for each in spans) != 1:
            cause = f"a span names {span.log}, which is not one log in {source}"
            raise MlcError(cause, "Give the log's path within that folder.")
    with _few_notes():
        recordings, named = _labelled(layout, spans, options, classes)
    classes.refuse_unknown()
    if not recordings:
        raise MlcError(f"every class of {source} is ignored", "Ignore fewer.")
    if max(named.values(), default=0) > (not layout.class_folders):
        counts = ", ".join(f"{label} ({logs})" for label, logs in sorted(named.items()))
        notes.info(f"classes from the names of the logs: {counts}")
    dataset = Dataset(_in_one_spelling(recordings))
    _check_sensors(dataset)
    return dataset


def _labelled(
    layout: Layout, spans: list[list[Span]], options: LogOptions, classes: _Classes
) -> tuple[list[Recording], Counter[str]]:
    """The recordings, and how many logs of each class were labelled by their own name."""
    by_column = (options.label_column or "none").lower() != "none"
    column_values: dict[str | None, set[str]] = defaultdict(set)
    named: Counter[str] = Counter()
    recordings = []
    for found, own_spans in track(list(zip(layout.logs, spans, strict=True)), "reading logs"):
        place = found.place
        if found.loose and classes.mentions(found.entry.stem):
            place = place._replace(label=found.entry.stem)
        if place.label and not (by_column or own_spans) and classes.final(place.label) is None:
            continue
        if (log := _load(found, options, layout)) is None:
            continue
        if not found.loose and by_column:
            place = place._replace(group=place.group or place.label)
        elif not found.loose:
            log = _without_labels(log, place, column_values[place.label])
        if not (log.labels or own_spans):
            if place.label is None or by_column:
                raise MlcError(f"nothing says which class {log.path} holds", _LAYOUT)
            named[place.label] += found.loose
        for each in cut(log, options, place, own_spans):
            if label := classes.final(each.label or ""):
                recordings.append(each if label == each.label else replace(each, label=label))
    return recordings, +named


def _load(found: Found, options: LogOptions, layout: Layout) -> Log | None:
    """A table in a class folder is meant as a log. One beside the class folders may list the subjects."""
    try:
        return load(found.entry, options)
    except NotALogError as error:
        if not (found.loose and layout.class_folders):
            raise
        notes.info(f"passed over: {error.cause}")
        return None


def _without_labels(log: Log, place: Place, seen: set[str]) -> Log:
    """The folder names the class, unless a column shows that the folder holds several."""
    if log.labels is None:
        return log
    seen |= {log.labels.names[code].casefold() for code in set(log.labels.codes.tolist())} - {""}
    if len(seen) > 1:
        raise MlcError(
            f"{log.path} lies in the class {place.label}, and the column {log.labels.column} names several "
            f"classes there ({', '.join(sorted(seen)[:4])})",
            f"Add --label-column {log.labels.column} to go by the column, or --label-column none.",
        )
    return replace(log, labels=None)


def _refuse_empty_classes(layout: Layout, classes: _Classes) -> None:
    filled = {each.place.label for each in layout.logs}
    for label, folder in layout.class_folders:
        if label not in filled and classes.final(label) is not None:
            raise MlcError(
                f"the class {label} is empty: {folder.path} has no logs ({_SUFFIXES})",
                f"Record some, remove the folder, or add --ignore {shlex.quote(label)}.",
            )


def _in_one_spelling(recordings: Sequence[Recording]) -> list[Recording]:
    """Walk and walk are one class, as S01 and s01 are one group. The commoner spelling stays."""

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
        raise MlcError(
            f"{axes[2]} has no accelerometer Z column, which {axes[3]} has", "Record all with the same axes."
        )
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
