"""Capturing samples and outputs together from a running sensor, for the self-test."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..devices import Device, get_device
from ..image import Configuration, Write, decode, encode, memory
from ..image.configuration import FEATURE_TAG
from ..program import Program, Sensor, SensorSettings
from ..simulator import require_simulable
from ..support.errors import CheckError, MlcError, notes
from ..support.files import StrPath
from .capture_file import MAX_WORDS, Capture, dump_capture
from .chip import operations
from .connection import BoardSetup, require_duration
from .fifo import Poll, fifo_start, from_counts, read_fifo
from .flashing import banked_writes, core_starts, flash
from .link import stage
from .new_files import free_paths, new_file

# What a link at 115200 baud carries beside the samples.
_MOST_FEATURES_PER_SECOND = 150
_USUAL_SECONDS = 60.0
_SYNTHETIC_SEGMENTS = 12


def _with_queued_features(device: Device, configuration: Configuration, program: Program) -> Configuration:
    if not device.layout.fifo_enable:
        return configuration
    if len(program.values) * program.rate / program.window > _MOST_FEATURES_PER_SECOND:
        notes.info("features come too fast to be read from the FIFO, so only the outputs are compared")
        return configuration
    features = tuple(replace(feature, to_fifo=True) for feature in program.features)
    return encode(replace(program, features=features))


def _with_fifo(device: Device, configuration: Configuration, start: list[Write]) -> Configuration:
    """Insert the FIFO's start just before the accelerometer's, so that it holds all that the core sees."""
    steps = configuration.operations
    register, mask = device.sensors[Sensor.ACC].rate_field
    core = max(core_starts(device, steps), default=0)
    starts = (
        index
        for index, bank, write in banked_writes(device, steps)
        if index > core and bank == memory.USER_BANK and write.address == register and write.value & mask
    )
    at = next(starts, len(steps))
    return replace(configuration, operations=(*steps[:at], *start, *steps[at:]))


def record_capture(
    setup: BoardSetup,
    configuration: Configuration,
    seconds: float | None = None,
    *,
    output: StrPath | None = None,
    read_back: bool = True,
) -> Path:
    """Load a configuration and save a capture as `output` or `capture-N.json`. Returns its path.

    It lasts `seconds`: by default 60, or all of a virtual board's motion. Ctrl-C or an error keeps what came.
    """
    require_duration(seconds)
    program, device = decode(configuration), get_device(configuration.device)
    require_simulable(program)
    if Sensor.EXTERNAL in program.sensors_read:
        raise MlcError("the configuration reads an external sensor, which the self-test cannot record")
    wanted = {Sensor.ACC, *program.sensors_read}
    settings = {s: each for s in Sensor if s in wanted and (each := program.settings(s))}
    rate = min(each.rate for each in settings.values())
    queuing = _with_queued_features(device, configuration, program)
    loaded = _with_fifo(device, queuing, fifo_start(device, list(settings), rate))
    paths = [Path(output)] if output else free_paths(Path(), "capture-{}.json")
    polls: list[Poll] = []
    with setup.connect(configuration, _SYNTHETIC_SEGMENTS) as chip, new_file(paths) as file:
        if not chip.link.plays_logs:
            seconds = seconds or _USUAL_SECONDS
            notes.info("replacing the sensor's configuration")
            notes.info("capturing for %g s: move the board so that its class changes often", seconds)
        try:
            with suppress(KeyboardInterrupt), stage("capture"):
                flash(chip, loaded, read_back=read_back)
                rows = 0
                for poll in read_fifo(chip, list(settings), len(program.trees)):
                    polls.append(poll)
                    rows += len(poll.row_ends)
                    if poll.queued >= MAX_WORDS:
                        notes.info("stopped after %.0f s, at the size limit of a capture", rows / rate)
                    if poll.queued >= MAX_WORDS or (seconds and rows >= seconds * rate):
                        break
                chip.run(operations(chip.registers.fifo.stop))
        finally:
            if has_samples := any(poll.row_ends for poll in polls):
                file.write(dump_capture(_assemble(loaded, settings, rate, polls)))
                notes.info("saved the capture as %s", file.name)
    if not has_samples:
        raise CheckError("inconclusive: the capture ended before its first sample", "Capture for longer.")
    return Path(file.name)


def _assemble(
    loaded: Configuration, settings: dict[Sensor, SensorSettings], rate: float, polls: Sequence[Poll]
) -> Capture:
    device = get_device(loaded.device)
    samples = {
        s: from_counts(np.concatenate([poll.counts[s] for poll in polls]), device.sensitivity(s, each.range))
        for s, each in settings.items()
    }
    ends = [end for poll in polls for end in poll.row_ends]
    # A reading is placed among the samples by the words queued before it, once those have been read.
    placed = (poll for poll in polls if poll.queued <= ends[-1])
    readings = list(dict.fromkeys((bisect_right(ends, poll.queued), *poll.outputs) for poll in placed))
    addresses = (each.address for each in loaded.identifiers if each.tag == FEATURE_TAG)
    numbers = {address: number for number, address in enumerate(addresses)}
    features = [(row, numbers[at], bits) for p in polls for row, at, bits in p.features if at in numbers]
    return Capture(device.name, rate, samples, readings, features)
