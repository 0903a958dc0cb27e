"""Recording samples and outputs together from a running sensor."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from ..image import Configuration, Operation, Write, decode, encode, memory
from ..image.configuration import FEATURE_TAG
from ..program import Program, Sensor
from ..simulator import require_simulable
from ..support.errors import MlcError, notes
from .capture import MAX_WORDS, Capture
from .chip import Chip, operations
from .fifo import Poll, fifo_start, from_counts, read_fifo
from .flashing import banked_writes, core_starts, flash
from .link import stage

# What a link at 115200 baud carries beside the samples.
_MOST_FEATURES_PER_SECOND = 150


def _with_queued_features(chip: Chip, configuration: Configuration, program: Program) -> Configuration:
    if not chip.device.layout.fifo_enable:
        return configuration
    if len(program.values) * program.rate / program.window > _MOST_FEATURES_PER_SECOND:
        notes.info("features come too fast to be read from the FIFO, so only the outputs are compared")
        return configuration
    features = tuple(replace(feature, to_fifo=True) for feature in program.features)
    return encode(replace(program, features=features))


def _with_fifo(chip: Chip, configuration: Configuration, start: list[Write]) -> Configuration:
    """The FIFO starts just before the accelerometer, so that it holds all that the core has seen."""
    steps = configuration.operations
    register, mask = chip.device.sensors[Sensor.ACC].rate_field
    core = max(core_starts(chip.device, steps), default=0)
    starts = (
        index
        for index, bank, write in banked_writes(chip.device, steps)
        if index > core and bank == memory.USER_BANK and write.address == register and write.value & mask
    )
    at = next(starts, len(steps))
    spliced: tuple[Operation, ...] = (*steps[:at], *start, *steps[at:])
    return replace(configuration, operations=spliced)


class Capturing:
    """Loads a configuration and gathers a capture. `result` has what came so far, however `run` ended."""

    def __init__(self, chip: Chip, configuration: Configuration) -> None:
        self._chip = chip
        program = self._program = decode(configuration)
        require_simulable(program)
        if Sensor.EXTERNAL in program.sensors_read:
            raise MlcError("the configuration reads an external sensor, which the self-test cannot record")
        wanted = {Sensor.ACC, *program.sensors_read}
        self._settings = {s: each for s in Sensor if s in wanted and (each := program.settings(s))}
        self._rate = min(each.rate for each in self._settings.values())
        configuration = _with_queued_features(chip, configuration, program)
        addresses = (each.address for each in configuration.identifiers if each.tag == FEATURE_TAG)
        self._values = {address: number for number, address in enumerate(addresses)}
        start = fifo_start(chip.device, list(self._settings), self._rate)
        self._configuration = _with_fifo(chip, configuration, start)
        self._polls: list[Poll] = []

    def run(self, seconds: float | None = None, *, read_back: bool = True) -> None:
        """Until `seconds` of samples have come, or the virtual board's motion ends."""
        chip, rows = self._chip, 0
        flash(chip, self._configuration, read_back=read_back)
        with stage("capture"):
            for poll in read_fifo(chip, list(self._settings), len(self._program.trees)):
                self._polls.append(poll)
                rows += len(poll.row_ends)
                if poll.queued >= MAX_WORDS:
                    notes.info("stopped after %.0f s, at the size limit of a capture", rows / self._rate)
                    break
                if seconds is not None and rows >= seconds * self._rate:
                    break
            chip.run(operations(chip.registers.fifo.stop))

    @property
    def result(self) -> Capture:
        polls, device = self._polls, self._chip.device
        samples = {
            sensor: from_counts(
                np.concatenate([np.zeros((0, 3), np.int16), *(poll.counts[sensor] for poll in polls)]),
                device.sensitivity(sensor, each.range),
            )
            for sensor, each in self._settings.items()
        }
        ends = [end for poll in polls for end in poll.row_ends]
        # A reading is placed among the samples by the words queued before it, once those have been read.
        placed = (poll for poll in polls if ends and poll.queued <= ends[-1])
        readings = list(dict.fromkeys((bisect_right(ends, poll.queued), *poll.outputs) for poll in placed))
        features = [
            (row, self._values[identifier], bits)
            for poll in polls
            for row, identifier, bits in poll.features
            if identifier in self._values
        ]
        return Capture(device.name, self._rate, samples, readings, features)
