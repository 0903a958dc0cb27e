"""Following a sensor's outputs as they change."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..firmware.start_up import start_ups, window_ms
from ..image import Configuration, decode, replay
from ..program import Sensor
from ..support.errors import notes
from .chip import Chip, operations
from .flashing import flash
from .link import BoardError, PlaybackEnded, Read, stage

_LONGEST_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Change:
    """`time` is in seconds from loading. Trees count from 1. `label` is "" for a code without a name."""

    time: float
    tree: int
    code: int
    label: str


def monitor(
    chip: Chip, configuration: Configuration, seconds: float | None = None, *, read_back: bool = True
) -> Iterator[Change]:
    """Load the configuration, so that its names are surely the sensor's, and yield each change of class.

    Like the generated firmware, it passes over what a register holds before its tree's first settled result.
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
                needed = delay.settled_ms if code else delay.zero_ms
                decided = needed is not None and (shown[tree] is not None or 1000 * time >= needed)
                if decided and code != shown[tree]:
                    shown[tree] = code
                    yield Change(round(time, 3), tree + 1, code, program.trees[tree].label(code))
            try:
                chip.link.sleep(pause)
            except PlaybackEnded:
                return
