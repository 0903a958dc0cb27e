"""Rows of text to arrays, in one pass on all cores.

CSV libraries fill a short row with blanks, which hides that it is torn, and stop at a long one. This scanner
tells for each line how many fields it has and which of them hold numbers.
"""

import threading
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ...support.errors import MlcError
from ...support.kernels import fan_out, inlined, kernel

MAX_LINES = 200_000_000
_BLOCK_BYTES = 2**19

# A field goes to a slot: 4 * sensor + axis, then the time, then the texts.
_SURPLUS, UNUSED, TIME, TEXT = -2, -1, 19, 20
# Bits of a line's state. Below them, each slot has one that is set where it holds a finite number.
GARBLED, OVERFULL, FILLED = 1 << 20, 1 << 21, 1 << 22
# How the marks inside numbers were used, as places in `Scan.marks`. 0.5 is surely a decimal mark; 1.024
# and 1,024 have the shape of thousands; 0,5 is the wrong mark.
DECIMAL, LIKE_THOUSANDS, THOUSANDS, WRONG, _NO_MARK = range(5)

_POWERS = 10.0 ** np.arange(309)
_LARGEST = 1e30
_LF, _CR, _TAB, _SPACE, _QUOTE, _HASH, _PLUS, _MINUS, _COMMA, _DOT, _ZERO, _NINE, _E = b'\n\r\t "#+-,.09e'
_SIGNS = np.where(np.arange(256) == _MINUS, -1.0, 1.0)  # A test would become a branch.
_U = np.uint64


@dataclass(frozen=True)
class Plan:
    """For each field its slot and factor. A row has no values past the last slot."""

    separator: str
    slots: NDArray[np.int64]
    factors: NDArray[np.float64]
    sensors: int
    texts: int


@dataclass(frozen=True)
class Scan:
    """One entry for each line. `blocks` has the first byte, the size and the first line of each block."""

    samples: NDArray[np.float32]  # sensor, line, axis
    times: NDArray[np.float64]
    states: NDArray[np.int32]
    widths: NDArray[np.uint16]
    texts: list[list[bytes]]
    marks: NDArray[np.int64]
    blocks: list[tuple[int, int, int]]


@inlined
def _plain_number(text: NDArray[np.uint8], at: int, decimal: int) -> tuple[float, int, int]:
    """The digits from `at`, with or without a decimal mark: their value, their end, and the use of marks."""
    lead = at
    whole = 0
    while _U(text[_U(at)]) - _U(_ZERO) < _U(10):
        whole = whole * 10 + (text[_U(at)] - _ZERO)
        at += 1
    if text[_U(at)] != decimal:
        return float(whole), at if at - lead < 19 else lead, _NO_MARK
    point = at = at + 1
    while _U(text[_U(at)]) - _U(_ZERO) < _U(10):
        whole = whole * 10 + (text[_U(at)] - _ZERO)
        at += 1
    if _U(at - lead - 2) >= _U(18):
        return 0.0, lead, _NO_MARK
    like_thousands = (at - point == 3) & (whole >= 1000) & (whole < 1_000_000)
    return whole / _POWERS[_U(at - point)], at, LIKE_THOUSANDS if like_thousands else DECIMAL


@inlined
def _is_padding(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB) | (byte == _CR)


@inlined
def _cell(text: NDArray[np.uint8], at: int, separator: int) -> tuple[int, int, int]:
    """Where a field's content begins and ends, inside padding and quotes, and where the field stops."""
    while _is_padding(text[_U(at)]) & ((text[_U(at)] != separator) | (separator == _SPACE)):
        at += 1
    quoted = text[_U(at)] == _QUOTE
    begin = at + quoted
    end = begin
    inside = False
    # A quote holds at most to the end of its line, so that a stray one spoils only that.
    while (text[_U(at)] != _LF) & (inside | (text[_U(at)] != separator)):
        inside ^= quoted & (text[_U(at)] == _QUOTE)
        at += 1
        if (not _is_padding(text[_U(at - 1)])) & (inside | (not quoted) | (text[_U(at - 1)] != _QUOTE)):
            end = at
    while (begin < end) & (text[_U(begin)] == _SPACE):
        begin += 1
    return begin, end, at


@inlined
def _any_number(text: NDArray[np.uint8], lead: int, end: int, decimal: int) -> tuple[float, int]:
    """The number without a sign that fills these bytes, or NaN; and how it uses marks."""
    whole = 0.0
    digits = run = power = 0
    point = grouped = wrong = False
    at = lead
    while at < end:
        byte = text[_U(at)]
        if _ZERO <= byte <= _NINE:
            whole = whole * 10 + (byte - _ZERO)
            digits += 1
            run += 1
        elif (byte == _DOT) | (byte == _COMMA):
            is_point = byte == decimal
            wrong |= point | (grouped & (run != 3))
            wrong |= (not is_point) & ((run == 0) | (run > 3) | (text[_U(lead)] == _ZERO))
            grouped |= point | (not is_point)
            point |= is_point
            run = 0
        else:
            break
        at += 1
    wrong |= grouped & (not point) & (run != 3)
    direction = 1
    if (text[_U(at)] | 32 == _E) & (at + 1 < end):
        direction -= 2 * (text[_U(at + 1)] == _MINUS)
        at += 1 + ((at + 2 < end) & ((text[_U(at + 1)] == _MINUS) | (text[_U(at + 1)] == _PLUS)))
        while (at < end) & (_ZERO <= text[_U(at)] <= _NINE):
            power = (power * 10 + text[_U(at)] - _ZERO) if power < 1000 else power
            at += 1
    if (at < end) | (digits == 0):
        return np.nan, _NO_MARK
    if wrong:
        return np.nan, WRONG
    power = direction * power - run * point
    size = _POWERS[_U(abs(power) if abs(power) < len(_POWERS) else len(_POWERS) - 1)]
    return (
        whole / size if power <= 0 else whole * size,
        DECIMAL if point else THOUSANDS if grouped else _NO_MARK,
    )


@kernel
def _scan_block(
    text: NDArray[np.uint8],
    separator: int,
    decimal: int,
    slots: NDArray[np.int64],
    factors: NDArray[np.float64],
    first: int,
    samples: NDArray[np.float32],
    times: NDArray[np.float64],
    states: NDArray[np.int32],
    widths: NDArray[np.uint16],
    spans: NDArray[np.int64],
    marks: NDArray[np.int64],
) -> int:
    """Scan one line for each of `spans` into the arrays from `first` on, and give the place after the last.

    `text` ends with LF, which stops every loop. Unsigned indices spare a test for negative ones.
    """
    bare_decimal = _DOT if decimal == separator else decimal
    at = 0
    for line in range(spans.shape[1]):
        if at == len(text):
            return -1
        row = _U(first + line)
        is_comment = text[_U(at)] == _HASH and text[_U(at + 1)] <= _SPACE  # not #N/A
        field = state = 0
        while True:
            slot = slots[_U(field)] if field < len(slots) else _SURPLUS
            is_numeric = _U(slot) <= _U(TIME)
            sign = text[_U(at)]
            lead = at + (sign == _MINUS)
            value, stop, mark = _plain_number(text, lead, bare_decimal)
            is_plain = (text[_U(stop)] == separator) | (text[_U(stop)] == _LF)
            if not (is_numeric & is_plain & (stop > lead) & (bare_decimal == decimal)):
                begin, end, stop = _cell(text, at, separator)
                is_numeric &= begin < end
                if is_numeric:
                    sign = text[_U(begin)]
                    lead = begin + ((sign == _MINUS) | (sign == _PLUS))
                    value, parsed, mark = _plain_number(text, lead, decimal)
                    if (parsed != end) | (parsed == lead):
                        value, mark = _any_number(text, lead, end, decimal)
                elif begin == end:
                    field -= int(separator == _SPACE)
                elif slot >= TEXT:
                    spans[_U(slot - TEXT), _U(line), _U(0)] = begin
                    spans[_U(slot - TEXT), _U(line), _U(1)] = end
                    state |= FILLED
                else:
                    state |= FILLED | OVERFULL * (slot == _SURPLUS)
            if is_numeric:
                marks[_U(mark)] += 1
                value = value * _SIGNS[sign] * factors[_U(field)] + 0.0  # Adding zero makes -0.0 into 0.0.
                state |= FILLED | (1 << slot if abs(value) < _LARGEST else GARBLED)
                if slot == TIME:
                    times[row] = value
                else:
                    samples[_U(slot) >> _U(2), row, _U(slot) & _U(3)] = value
            field += 1
            at = stop + 1
            if text[_U(stop)] == _LF:
                break
        states[row] = 0 if is_comment else state
        widths[row] = field if field < 0xFFFF else 0xFFFF
    return at


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == _LF)) + (block[-1] != _LF)


def scan(stream: IO[bytes], offset: int, plan: Plan, decimal: str, path: str) -> Scan:
    """Count the lines, then read the blocks again into place: the text is never all in memory."""
    stream.seek(offset)
    blocks, lines = [], 0
    while block := stream.read(_BLOCK_BYTES):
        block += stream.readline() if len(block) == _BLOCK_BYTES else b""
        blocks.append((offset, len(block), lines))
        offset, lines = offset + len(block), lines + _count_lines(block)
        if lines > MAX_LINES:
            raise MlcError(f"{path} has more than {MAX_LINES:,} lines, the limit for one log", "Split it.")
    samples = np.zeros((plan.sensors, lines, 3), np.float32)
    times = np.zeros(lines if TIME in plan.slots.tolist() else 0)
    states, widths = np.empty(lines, np.int32), np.empty(lines, np.uint16)
    ends = [first for _, _, first in blocks[1:]] + [lines]
    turns = iter(enumerate(blocks))
    lock = threading.Lock()
    texts: dict[int, list[list[bytes]]] = {}

    def scan_next(_: object) -> NDArray[np.int64]:
        with lock:  # In order, since a zip can seek only forwards.
            number, (start, size, first) = next(turns)
            stream.seek(start)
            block = stream.read(size)
        block += b"" if block.endswith(b"\n") else b"\n"
        block = block.replace(b"\t", b" ") if plan.separator == " " else block
        source = np.frombuffer(block, np.uint8), ord(plan.separator), ord(decimal), plan.slots, plan.factors
        spans, marks = np.zeros((plan.texts, ends[number] - first, 2), np.int64), np.zeros(5, np.int64)
        if _scan_block(*source, first, samples, times, states, widths, spans, marks) != len(block):
            raise MlcError(f"{path} changed while it was read", "Wait until it is written.")
        texts[number] = [_cut(block, column) for column in spans]
        return marks

    marks = sum(fan_out(scan_next, blocks), np.zeros(5, np.int64))[:_NO_MARK]
    columns = [[cell for n in sorted(texts) for cell in texts[n][column]] for column in range(plan.texts)]
    return Scan(samples, times, states, widths, columns, marks, blocks)


def _cut(block: bytes, spans: NDArray[np.int64]) -> list[bytes]:
    """Equal cells share one object, so a column of labels takes little memory."""
    shared: dict[bytes, bytes] = {}
    cells = map(block.__getitem__, map(slice, *spans.T.tolist()))
    return [shared.setdefault(cell, cell) for cell in cells]


def lines_at(stream: IO[bytes], scanned: Scan, rows: list[int]) -> list[bytes]:
    """The text of these lines, which are in order."""
    found: list[bytes] = []
    ends = [first for _, _, first in scanned.blocks[1:]] + [len(scanned.states)]
    for (start, size, first), end in zip(scanned.blocks, ends, strict=True):
        lines: list[bytes] = []
        while len(found) < len(rows) and rows[len(found)] < end:
            if not lines:
                stream.seek(start)
                lines = stream.read(size).split(b"\n")
            found.append(lines[rows[len(found)] - first][:4096])
    return found
