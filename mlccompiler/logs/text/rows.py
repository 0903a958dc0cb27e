"""Which lines of a text log are samples, and what is said about the others."""

import re
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support.errors import MlcError, notes
from . import scanner
from .dialect import Dialect, header_in, line_text
from .scanner import FILLED, GARBLED, OVERFULL, TIME, Plan, Scan

# 1 024, (0.5) and 0.5-: skipping such rows would take out just the large or the negative values.
_DRESSED_NUMBER = re.compile(r"\d[ '’\xa0\u202f]\d{3}\b|\(\d[\d.,]*\)|\d-(?![\d.])|[\u2013−]\d")
_PLAIN_NUMBERS = "Save it with plain numbers: a minus in front, one decimal mark, no separator of thousands."


class Rows(NamedTuple):
    """For each sensor the lines that have it; the damaged lines; and those where the header comes again."""

    present: list[NDArray[np.bool_]]
    damaged: NDArray[np.bool_]
    restarts: list[int]


def scan_numbers(stream: IO[bytes], dialect: Dialect, plan: Plan, path: str) -> Scan:
    """Scan with the decimal mark that the whole file bears out."""
    for decimal in ".,":
        scanned = scanner.scan(stream, dialect.offset, plan, decimal, path)
        sure, unsure, thousands, wrong = scanned.marks.tolist()
        # Among commas, a point that stands alone is never taken for a separator of thousands.
        sure += unsure if dialect.separator in ", " and decimal == "." else 0
        if wrong <= sure:
            break
    if not len(scanned.states):
        raise MlcError(f"{path} has no rows below its header", "Record it again, or remove it.")
    if thousands and wrong > 2:
        raise MlcError(f"{path} has both decimal points and decimal commas", _PLAIN_NUMBERS)
    if (unsure or thousands) and not sure:
        example = f"1{'.' if unsure else ','}024"
        raise MlcError(
            f"{path} has only numbers like {example}, which may mean a thousand or one", _PLAIN_NUMBERS
        )
    return scanned


def sort_rows(
    stream: IO[bytes],
    scanned: Scan,
    dialect: Dialect,
    masks: list[int],
    timed: NDArray[np.bool_] | None,
    path: str,
) -> Rows:
    """`masks` has the bits of each sensor's slots; `timed` the lines whose time, written as text, is good."""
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
        return Rows(present, damaged, [])

    lines = np.flatnonzero(damaged)
    wordy = lines[(states[lines] & (GARBLED - 1)) == 0][:100_000].tolist()
    restarts = _repeated_headers(wordy, scanner.lines_at(stream, scanned, wordy), dialect, path)
    damaged[restarts] = False
    if damaged.any():
        _report(stream, scanned, dialect, np.flatnonzero(damaged), int(sound.sum()), path)
    return Rows(present, damaged, restarts)


def _repeated_headers(rows: list[int], lines: list[bytes], dialect: Dialect, path: str) -> list[int]:
    restarts = []
    for row, line in zip(rows, lines, strict=True):
        header = header_in(line_text(line).rstrip("\r"), dialect.separator)
        if header and dialect.header:
            if not all(old.startswith(new) for old, new in zip(dialect.header, header, strict=False)):
                raise MlcError(
                    f"{path} has another header on line {dialect.lines_above + row + 1}, with other columns",
                    "Split it into one file for each header.",
                )
            restarts.append(row)
    return restarts


def _report(
    stream: IO[bytes], scanned: Scan, dialect: Dialect, damaged: NDArray[np.intp], sound: int, path: str
) -> None:
    numbers = [str(dialect.lines_above + row + 1) for row in damaged[:5].tolist()]
    if len(damaged) > 2 or len(damaged) >= sound:
        texts = [line_text(line).strip() for line in scanner.lines_at(stream, scanned, damaged[:50].tolist())]
        if 2 * np.count_nonzero(scanned.states[damaged] & OVERFULL) > len(damaged) + sound:
            raise MlcError(
                f"the rows of {path} have more values than its header has names, as on line {numbers[0]}: "
                f"{texts[0][:80]}",
                "Name each column with --columns. With decimal commas, separate the columns with semicolons.",
            )
        dressed = [text for text in texts if _DRESSED_NUMBER.search(text) and not re.search("[a-z]{4}", text)]
        if dialect.separator != " " and len(dressed) > 2 and 2 * len(dressed) > len(texts):
            raise MlcError(
                f"{path} has numbers with spaces, brackets or the like: {dressed[0][:80]}", _PLAIN_NUMBERS
            )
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
