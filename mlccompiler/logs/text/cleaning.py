"""Stripping what editors, terminals and print statements add to rows, so that one scanner reads all."""

import io
import re
from collections import Counter
from typing import IO, NamedTuple

from ...support.files import decode_text
from ..entries import Entry, require_size

# Such a log is rewritten in memory.
MAX_REWRITTEN_BYTES = 512 * 2**20
HEAD_BYTES = 2**16

_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
# What surrounds the values, in the order in which it comes off.
_WRAPPINGS = [
    # The time of arrival that the Arduino IDE, minicom and others put first. It is not the time of sampling.
    (re.compile(rb"(?m)^(?:\d\d:\d\d:\d\d[.:]\d+ -?>|\[[\d /T-]*\d\d:\d\d:\d\d[.\d]*\]) ?"), b""),
    (re.compile(rb"(?m)^[(\[](.*)[)\]],?\r?$"), rb"\1"),
    # A spreadsheet that took the whole row for one cell.
    (re.compile(rb'(?m)^"([^\n",;\t]*[,;\t][^\n"]*)"\r?$'), rb"\1"),
    (re.compile(rb"(?m)^([^\n;,]*,[^\n;]*);+\r?$"), rb"\1"),
]
_NAMED_VALUE = re.compile(rb"([A-Za-z][\w ]{0,30}?) ?[:=] *(" + _NUMBER + rb")(?![\d:])")
_PLAIN_ROW = re.compile(rb"[-+\d.,\t ][-+\d.,;\teEx ]*(?<!;)\r?")
_LIKE_A_ROW = re.compile(rb'-?\d|.*\d[ \t\r,;"]*+$')
_COLOUR = re.compile(rb"\x1b\[[\d;]*[A-Za-z]")
_WIDE_CHARACTERS = re.compile(rb"(?:[\t -~]\0{1,3}){12}")
_MINUS = "−".encode()


class PlainText(NamedTuple):
    """Rows of bare values that end in LF, with their first bytes and a `sample` of whole lines."""

    stream: IO[bytes]
    head: bytes
    sample: list[bytes]


def plain_text(entry: Entry, stream: IO[bytes]) -> PlainText:
    """Return a log as plain rows. The stream is used as it is unless its head shows a need to rewrite it."""

    def whole() -> bytes:
        require_size(entry.size, MAX_REWRITTEN_BYTES, entry.path, "a log that is not plain rows in UTF-8")
        return head + stream.read()

    head = stream.read(HEAD_BYTES)
    text = None
    # The scanner reads bytes in place, which needs one byte for each digit.
    if b"\0" in head and _WIDE_CHARACTERS.search(head):
        text = decode_text(whole()).replace("\0", "").encode()
    elif head.find(b"\n", 0, -2) < 0 and b"\r" in head[:-2]:
        text = whole().replace(b"\r", b"\n")
    if not (text or head).isascii() and _MINUS in (text or head):
        text = (text or whole()).replace(_MINUS, b"-")
    if b"\x1b" in (text or head):
        text = _COLOUR.sub(b"", text or whole())
    lines = _sample_lines((text or head)[:HEAD_BYTES])
    if not all(map(_PLAIN_ROW.fullmatch, lines)):
        for wrapping, inside in _WRAPPINGS:
            if 2 * sum(bool(wrapping.match(line)) for line in lines) > len(lines):
                text = wrapping.sub(inside, text or whole())
                lines = _sample_lines(text[:HEAD_BYTES])
        if template := _usual_template(lines):
            text = _under_a_header(text or whole(), template)
            lines = _sample_lines(text[:HEAD_BYTES])
    return PlainText(stream if text is None else io.BytesIO(text), (text or head)[:HEAD_BYTES], lines)


def _sample_lines(head: bytes) -> list[bytes]:
    """Pick whole lines from the end of `head`, where titles and headers have given way to rows."""
    whole = head if len(head) < HEAD_BYTES else head.rpartition(b"\n")[0]
    for count in (9, 90, HEAD_BYTES):
        lines = whole.rsplit(b"\n", count)
        lines = [line[:4096] for line in lines[len(lines) > count :] if line.strip(b' \t\r,;"\0')]
        if len(list(filter(_LIKE_A_ROW.match, lines))) >= 7:
            break
    return lines[-24:]


def _usual_template(lines: list[bytes]) -> bytes | None:
    """Return a typical line, if most lines name their values as in `ax:0.1,ay:0.2,az:0.9`."""
    named = [line for line in lines if len(_NAMED_VALUE.findall(line)) >= 2]
    if 2 * len(named) <= len(lines):
        return None
    shapes = [tuple(name for name, _ in _NAMED_VALUE.findall(line)) for line in named]
    return named[shapes.index(Counter(shapes).most_common(1)[0][0])]


def _like(text: bytes) -> bytes:
    """Make a pattern for the text between two values. Its spacing and its numbers may vary."""
    words = [rb"\d++".join(map(re.escape, re.split(rb"\d+", word))) for word in text.split()]
    return b"[ \t]*+".join([b"", *words, b""])


def _under_a_header(text: bytes, template: bytes) -> bytes:
    """Rewrite lines like `template` as CSV under a header. Others stay, and are skipped as damaged."""
    values = list(_NAMED_VALUE.finditer(template))
    pattern, end = b"(?m)^", 0
    for value in values:
        name = re.escape(template[value.start() : value.start(2)].rstrip())
        pattern += _like(template[end : value.start()]) + name + b" *(" + _NUMBER + b")"
        end = value.end()
    row = re.compile(pattern + _like(template[end:]) + b"\r?$")
    names, sensor = [], b""
    for value in values:
        # In "Accel X: 1, Y: 2" the sensor's name carries on.
        *words, last = value[1].split()
        sensor = b" ".join(words) if words else sensor
        names.append(sensor + b" " + last if last.lower() in (b"x", b"y", b"z") else value[1])
    return b",".join(names) + b"\n" + row.sub(lambda found: b",".join(found.groups()), text)
