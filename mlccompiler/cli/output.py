"""Printing: results to standard output; notes, progress and errors to standard error."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..support import progress
from ..support.errors import notes

# Work that ends sooner than this shows no progress.
_QUIET_SECONDS = 1.0
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if code != ord("\n")}
_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Escape control characters, so that users' names cannot act as terminal commands."""
    return text.translate(_CONTROLS)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def say_aside(text: str) -> None:
    print(f"{_CLEAR_LINE if sys.stderr.isatty() else ''}{printable(text)}", file=sys.stderr, flush=True)


def say_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Iterable[int] = ()) -> None:
    """Print a plain table that is never wrapped or cut. `right` lists the columns to align right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    numeric = set(right)
    table = Table(box=None, pad_edge=False, show_header=any(header))
    for index, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="right" if index in numeric else "left")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say_aside(f"note: {record.getMessage()}")


@contextmanager
def notes_and_progress() -> Iterator[None]:
    """Show notes, and progress as one changing line on a terminal or one line per stage elsewhere."""
    started = time.monotonic()
    announced: set[str] = set()

    def show(stage: str, done: int, total: int) -> None:
        if time.monotonic() - started < _QUIET_SECONDS:
            return
        if sys.stderr.isatty():
            line = f"{printable(stage)} {done}/{total}" if done < total else ""
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
        elif done < total and stage not in announced:
            announced.add(stage)
            say_aside(f"{stage} ...")

    handler = _NoteHandler()
    notes.addHandler(handler)
    notes.setLevel(logging.INFO)
    token = progress.listener.set(show)
    try:
        yield
    finally:
        progress.listener.reset(token)
        notes.removeHandler(handler)
