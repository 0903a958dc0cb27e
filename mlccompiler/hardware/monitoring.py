"""Following a sensor's outputs as they change."""

import csv
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..firmware.start_up import LONGEST_MS, start_ups, window_ms
from ..formats.csv_text import text_cell
from ..image import Configuration, decode, replay
from ..program import Sensor
from ..support.errors import notes
from ..support.files import StrPath
from .chip import Chip, operations
from .connection import BoardSetup, require_duration
from .flashing import flash
from .link import BoardError, Read, stage
from .new_files import new_file

_LONGEST_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class ClassChange:
    """A tree's new class, `time` seconds after loading. Trees count from 1. `label` may be ""."""

    time: float
    tree: int
    code: int
    label: str


def monitor(
    chip: Chip, configuration: Configuration, seconds: float | None = None, *, read_back: bool = True
) -> Iterator[ClassChange]:
    """Load a configuration, and yield each change of class for `seconds`, or without end.

    Like the generated firmware, it ignores what a register holds before its tree's first settled result.
    """
    program = decode(configuration)
    delays = start_ups(program)
    if settled := max((delay.settled_ms for delay in delays), default=0):
        notes.info("the first results come after %.1f s, once the features have settled", settled / 1000)
    # A sensor that lost power reads 0 like one that has not decided, but its rate is then blank too.
    rate_register = chip.device.sensors[Sensor.ACC].rate_field[0]
    rate_bits = replay(chip.device, configuration.operations).user.get(rate_register, 0)
    poll = [*operations(chip.registers.read_results, len(delays)), Read(rate_register)]
    pause = min(window_ms(program) / 2000, _LONGEST_POLL_SECONDS)
    shown: list[int | None] = [None] * len(delays)
    flash(chip, configuration, read_back=read_back)
    started = chip.link.now()
    with stage("monitor"):
        while (time := chip.link.now() - started) <= (seconds or math.inf):
            *codes, rate = chip.run(poll)
            if rate != rate_bits and rate in (0x00, 0xFF):
                raise BoardError("the sensor has lost its configuration", "Check its wiring and its supply.")
            for tree, (code, delay) in enumerate(zip(codes, delays, strict=True)):
                elapsed_ms = 1000 * time if shown[tree] is None else LONGEST_MS  # start-up is over
                if code != shown[tree] and elapsed_ms >= delay.needed_ms(code):
                    shown[tree] = code
                    yield ClassChange(round(time, 3), tree + 1, code, program.trees[tree].label(code))
            if chip.link.ended:
                return
            chip.link.sleep(pause)


def monitor_board(
    setup: BoardSetup,
    configuration: Configuration,
    seconds: float | None = None,
    *,
    output: StrPath | None = None,
    read_back: bool = True,
) -> Generator[ClassChange, None, None]:
    """Connect and `monitor`. With `output`, each change also goes to that new CSV file."""
    require_duration(seconds)
    with new_file([Path(output)]) if output else nullcontext() as log, setup.connect(configuration) as chip:
        if not chip.link.plays_logs:
            notes.info("replacing the sensor's configuration; Ctrl-C stops")
        for number, change in enumerate(monitor(chip, configuration, seconds, read_back=read_back)):
            if log:
                row = vars(change) | {"label": text_cell(change.label)}
                lines: list[Iterable[object]] = [row.values()] if number else [row.keys(), row.values()]
                csv.writer(log, lineterminator="\n").writerows(lines)
                log.flush()
            yield change
