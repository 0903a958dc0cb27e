"""Cutting a log into recordings at its gaps, its changes of label and the user's spans."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.errors import MlcError, notes
from .log import Log, Tags
from .options import LogOptions, Span
from .recording import Recording, Split, fingerprint_of
from .timing import Stretch, find_stretches, interpolated, without_stray_times


class Place(NamedTuple):
    """What a log's place in a data set says of it."""

    name: str
    label: str | None = None
    group: str | None = None
    split: Split | None = None


class _Piece(NamedTuple):
    first: int
    stop: int
    label: str | None
    group: str | None


def _rate(stretch: Stretch, log: Log, need: str) -> float:
    if stretch.rate is None:
        raise MlcError(
            f"{log.path} has no times, and {need} in seconds", "Add --log-rate with the samples per second."
        )
    return stretch.rate


def _row_at(seconds: float, stretch: Stretch, rate: float, length: int) -> int:
    return math.ceil(min(max((seconds - stretch.start) * rate - 1e-3, 0), length))


def _length(stretch: Stretch) -> int:
    return stretch.stop - stretch.first if stretch.picks is None else len(stretch.picks)


def _tag_pieces(log: Log, stretch: Stretch, place: Place) -> Iterator[_Piece]:
    if not (log.labels or log.groups):
        yield _Piece(0, _length(stretch), place.label, place.group)
        return

    def codes(tags: Tags) -> NDArray[np.int32]:
        own = tags.codes[stretch.first : stretch.stop]
        return own if stretch.picks is None else own[stretch.picks.round().astype(int)]

    columns = [(tags.names, codes(tags)) if tags else None for tags in (log.labels, log.groups)]
    changes = {row + 1 for each in columns if each for row in np.flatnonzero(np.diff(each[1])).tolist()}
    for first, stop in pairwise([0, *sorted(changes), _length(stretch)]):
        label, group = (each and each[0][each[1][first]] for each in columns)
        if label != "":
            yield _Piece(first, stop, label or place.label, group or place.group)


def _span_pieces(log: Log, stretch: Stretch, place: Place, spans: Sequence[Span]) -> Iterator[_Piece]:
    rate, length = _rate(stretch, log, "its spans are"), _length(stretch)
    for span in spans:
        first, stop = (_row_at(each, stretch, rate, length) for each in (span.start, span.end or math.inf))
        yield _Piece(first, stop, span.label, span.group or place.group)


def _check_spans(spans: Sequence[Span], duration: float, log: Log) -> None:
    for before, after in pairwise(spans):
        if (before.end or math.inf) > after.start:
            raise MlcError(
                f"the spans {before.label} and {after.label} of {log.path} overlap at {after.start:g} s",
                "End each span before the next starts.",
            )
    if spans[-1].start >= duration:
        raise MlcError(
            f"the span {spans[-1].label} starts at {spans[-1].start:g} s, and {log.path} ends at "
            f"{duration:.4g} s",
            "Give times in seconds from the log's first sample.",
        )


def _check_labels(log: Log) -> None:
    for tags, option in [(log.labels, "--label-column"), (log.groups, "--group-column")]:
        if tags and (changes := np.count_nonzero(np.diff(tags.codes))) > max(len(log) / 3, 5):
            raise MlcError(
                f"the column {tags.column} of {log.path} changes {changes} times in {len(log)} rows",
                f"Keep the rows in the order of recording, or add {option} none.",
            )
    if log.labels and "" in log.labels.names:
        bare = np.count_nonzero(log.labels.codes == log.labels.names.index(""))
        runs = np.count_nonzero(np.diff(log.labels.codes)) // 2 + 1
        if bare and len(log) - bare <= runs:
            raise MlcError(
                f"the column {log.labels.column} of {log.path} is empty in {bare} of {len(log)} rows",
                "Fill in the class on each row that has one, or add --label-column none.",
            )
        if bare:
            notes.info(f"{log.path}: left out {bare} of {len(log)} rows, which have no label")


def _turned(values: NDArray[np.float32], axes: tuple[str, ...]) -> NDArray[np.float32]:
    signs = np.array([-1 if axis[0] == "-" else 1 for axis in axes], np.float32)
    return np.ascontiguousarray(values[:, ["xyz".index(axis[-1]) for axis in axes]] * signs + np.float32(0))


def cut(log: Log, options: LogOptions, place: Place, spans: Sequence[Span] = ()) -> list[Recording]:
    stretches = find_stretches(log, options.log_rate, options.check_units)
    if (mended := without_stray_times(log, stretches)) is not log:
        log, stretches = mended, find_stretches(mended, options.log_rate, options.check_units)
    spans = sorted(spans, key=lambda span: span.start)
    last = stretches[-1]
    duration = last.start + _length(last) / last.rate if last.rate else math.inf
    if spans:
        _check_spans(spans, duration, log)
    else:
        _check_labels(log)
    if options.axes and log.acc_axes == 2 and options.axes[2][-1] != "z":
        raise MlcError(f"{log.path} has no Z axis, which --axes moves", "Keep z last, as in --axes y,-x,z.")
    recordings = []
    for stretch in stretches:
        whole = {sensor: values[stretch.first : stretch.stop] for sensor, values in log.samples.items()}
        if stretch.picks is not None:
            whole = {sensor: interpolated(values, stretch.picks) for sensor, values in whole.items()}
        low, high = 0, _length(stretch)
        if any(options.trim):
            rate = _rate(stretch, log, "--trim is")
            ends = options.trim[0], duration - options.trim[1]
            low, high = (_row_at(each, stretch, rate, high) for each in ends)
        for piece in _span_pieces(log, stretch, place, spans) if spans else _tag_pieces(log, stretch, place):
            first, stop = max(piece.first, low), min(piece.stop, high)
            if first >= stop:
                continue
            samples = {sensor: values[first:stop] for sensor, values in whole.items()}
            recordings.append(
                Recording(
                    {s: _turned(v, options.axes) for s, v in samples.items()} if options.axes else samples,
                    stretch.rate,
                    name=place.name,
                    start=stretch.start + first / stretch.rate if stretch.rate else 0.0,
                    label=piece.label,
                    group=piece.group,
                    split=place.split,
                    fingerprint=fingerprint_of({s: v[piece.first : piece.stop] for s, v in whole.items()}),
                    ranges=log.statement.ranges,
                    power=log.statement.power,
                    part=log.statement.part,
                    from_phone=log.from_phone and not options.axes,
                    acc_axes=log.acc_axes,
                    gaps=len(stretches) - 1,
                    skipped_rows=log.skipped_rows,
                )
            )
    if not recordings:
        raise MlcError(
            f"nothing is left of {log.path}, which lasts {duration:.3g} s",
            "Use a smaller --trim or wider spans, or remove the log.",
        )
    return recordings
