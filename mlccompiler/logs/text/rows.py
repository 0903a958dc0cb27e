"""Telling which lines of a text log are samples, and reporting the others."""

import re
from typing import IO, NamedTuple

import numpy as np

from ...support.arrays import Indices, Mask
from ...support.errors import MlcError, notes
from .dialect import Dialect, header_in, line_text
from .scanner import FILLED, GARBLED, OVERFULL, TIME, FieldMap, Scan, scan

# 1 024, (0.5) and 0.5-: skipping such rows would take out just the large or the negative values.
_STYLED_NUMBER = re.compile(r"\d[ '’\xa0\u202f]\d{3}\b|\(\d[\d.,]*\)|\d-(?![\d.])|[\u2013−]\d")
_PLAIN = "Save it with plain numbers: a minus in front, one decimal mark, no separator of thousands."


class RowKinds(NamedTuple):
    """The lines that hold each sensor, the damaged lines, and the lines that repeat the header."""

    present: list[Mask]
    damaged: Mask
    restarts: list[int]


def scan_numbers(stream: IO[bytes], dialect: Dialect, fields: FieldMap) -> Scan:
    """Scan with the decimal mark that the whole file bears out, or refuse numbers that are ambiguous."""
    path = dialect.path
    for decimal in ".,":
        scanned = scan(stream, dialect, fields, decimal)
        sure, unsure, thousands, wrong = scanned.marks.tolist()
        # Among commas, a point that stands alone is never taken for a separator of thousands.
        sure += unsure if dialect.separator in ", " and decimal == "." else 0
        if wrong <= sure:
            break
    if not len(scanned.states):
        raise MlcError(f"{path} has no rows below its header", "Record it again, or remove it.")
    if thousands and wrong > 2:
        raise MlcError(f"{path} has both decimal points and decimal commas", _PLAIN)
    if (unsure or thousands) and not sure:
        like = "1.024" if unsure else "1,024"
        raise MlcError(f"{path} has only numbers like {like}, which may mean a thousand or one", _PLAIN)
    return scanned


def classify_rows(scanned: Scan, dialect: Dialect, masks: list[int], timed: Mask | None) -> RowKinds:
    """Classify each line. `masks` has each sensor's slot bits; `timed` marks valid times of day."""
    states, widths = scanned.states, scanned.widths
    wanted = FILLED | (1 << TIME if len(scanned.times) else 0)
    sound = (states & (wanted | GARBLED | OVERFULL)) == wanted
    if timed is not None:
        sound &= timed
    if widths.min() != widths.max():
        counts = np.bincount(widths[sound], minlength=1)
        usual = len(counts) - 1 - counts[::-1].argmax()
        sound &= widths >= usual
        if not dialect.header:
            sound &= widths == usual
    if states.min() == states.max() and states[0] & sum(masks) == sum(masks):
        present = [sound] * len(masks)
    else:
        # A sensor whose cells are all empty has no sample. One with only some is damaged.
        present = [(states & mask) == mask for mask in masks]
        for mask, has in zip(masks, present, strict=True):
            sound &= has | ((states & mask) == 0)
        present = [has & sound for has in present]
    damaged = ~sound if sound.all() else ~sound & (states != 0)
    if not damaged.any():
        return RowKinds(present, damaged, [])

    lines = np.flatnonzero(damaged)
    wordy = lines[(states[lines] & (GARBLED - 1)) == 0][:100_000].tolist()
    restarts = _repeated_headers(scanned, dialect, wordy)
    damaged[restarts] = False
    if damaged.any():
        _report_damage(scanned, dialect, np.flatnonzero(damaged), int(sound.sum()))
    return RowKinds(present, damaged, restarts)


def _repeated_headers(scanned: Scan, dialect: Dialect, rows: list[int]) -> list[int]:
    restarts = []
    for row, line in zip(rows, scanned.lines_at(rows), strict=True):
        header = header_in(line_text(line).rstrip("\r\n"), dialect.separator)
        if header and dialect.header:
            if not all(old.startswith(new) for old, new in zip(dialect.header, header, strict=False)):
                cause = f"{dialect.path} has another header on line {dialect.lines_above + row + 1}"
                raise MlcError(f"{cause}, with other columns", "Split it into one file for each header.")
            restarts.append(row)
    return restarts


def _report_damage(scanned: Scan, dialect: Dialect, damaged: Indices, sound: int) -> None:
    """Note the rows that are skipped, or refuse a log in which skipping them would distort the signal."""
    path = dialect.path
    numbers = [str(dialect.lines_above + row + 1) for row in damaged[:5].tolist()]
    if len(damaged) > 2 or len(damaged) >= sound:
        texts = [line_text(line).strip() for line in scanned.lines_at(damaged[:50].tolist())]
        if 2 * np.count_nonzero(scanned.states[damaged] & OVERFULL) > len(damaged) + sound:
            raise MlcError(
                f"the rows of {path} have more values than its header has names, as on line {numbers[0]}: "
                f"{texts[0][:80]}",
                "Name each column with --columns. With decimal commas, separate the columns with semicolons.",
            )
        styled = [text for text in texts if _STYLED_NUMBER.search(text) and not re.search("[a-z]{4}", text)]
        if dialect.separator != " " and len(styled) > 2 and 2 * len(styled) > len(texts):
            raise MlcError(f"{path} has numbers with spaces, brackets or the like: {styled[0][:80]}", _PLAIN)
        if len(damaged) >= sound:
            raise MlcError(
                f"{len(damaged)} of the {len(damaged) + sound} rows of {path} are torn or hold something "
                f"other than numbers, as on line {numbers[0]}: {texts[0][:80]}",
                "Record it again, with all the values of a sample on one row.",
            )
    plural = "s" * (len(damaged) > 1)
    notes.info(
        f"{path}: skipped {len(damaged)} torn or unreadable row{plural} "
        f"(line{plural} {', '.join(numbers)}{', ...' if len(damaged) > 5 else ''})"
    )
