"""What the virtual sensor measures and decides while its settings stay the same."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...devices import Device
from ...image.configuration import FEATURE_TAG
from ...logs import Recording, at_rate
from ...program import Program, Sensor, SensorSettings
from ...simulator import require_simulable, run, to_inputs
from ...simulator.inputs import require_sensors
from ...support import float16
from ...support.errors import notes
from ..fifo import SLOT_MASK, TAG_SHIFT, TAGS, WORD, axis_order, from_counts

_LOGS_NAMED = 8


def _joined(motion: Sequence[Recording], sensor: Sensor) -> NDArray[np.float32]:
    return np.concatenate([each.samples.get(sensor, np.zeros((len(each), 3), np.float32)) for each in motion])


class Playback:
    """Plays the motion from the fraction `played` on, at the rate of the FIFO or else of the core.

    `feature_ids` pairs the number of each value that goes to the FIFO with its identifier there.
    """

    def __init__(
        self,
        device: Device,
        motion: Sequence[Recording],
        played: float,
        running: Mapping[Sensor, SensorSettings],
        queued: Mapping[Sensor, float],
        program: Program | None,
        feature_ids: Sequence[tuple[int, int]],
    ) -> None:
        self._rate = max([*queued.values(), program.rate if program else 0])
        motion = at_rate(motion, self._rate)
        self._length = sum(map(len, motion))
        if program and not played:
            starts = zip(motion[:_LOGS_NAMED], accumulate(map(len, motion), initial=0), strict=False)
            named = ", ".join(f"{each.name} from {start / self._rate:.0f} s" for each, start in starts)
            more = ", ..." * (len(motion) > _LOGS_NAMED)
            notes.info("playing %.0f s: %s%s", self._length / self._rate, named, more)
        self._first = round(played * self._length)
        self._taken, self._clock = 0, 0.0
        self._feature_ids = feature_ids
        self._queues = []
        samples = {sensor: _joined(motion, sensor)[self._first :] for sensor in (*TAGS, Sensor.EXTERNAL)}
        for sensor in filter(running.__contains__, TAGS):
            sensitivity = device.sensitivity(sensor, running[sensor].range)
            counts = np.clip(np.rint(samples[sensor] / sensitivity), -32768, 32767).astype(np.int16)
            if sensor == Sensor.ACC:
                counts[:, len(device.acc_axes) :] = 0
            samples[sensor] = from_counts(counts, sensitivity)
            if sensor in queued:
                in_word_order = counts[:, np.argsort(axis_order(device, sensor))]
                self._queues.append((TAGS[sensor], round(self._rate / queued[sensor]), in_word_order))
        self._window = 0
        if program:
            require_simulable(program)
            for each in motion:
                require_sensors(each.samples, program.sensors_read, each.name)
            step = round(self._rate / program.rate)
            inputs = to_inputs(program, {sensor: xyz[step - 1 :: step] for sensor, xyz in samples.items()})
            self._simulation, self._window = run(program, inputs), step * program.window

    @property
    def played(self) -> float:
        return (self._first + self._taken) / self._length

    @property
    def outputs(self) -> bytes:
        windows = self._window and self._taken // self._window
        return self._simulation.outputs[windows - 1].tobytes() if windows else b""

    def advance(self, seconds: float) -> list[bytes]:
        """Let time pass, and return the words that it adds to the FIFO."""
        self._clock += seconds
        first = self._taken
        self._taken = min(math.floor(self._clock * self._rate + 1e-6), self._length - self._first)
        return [word for index in range(first, self._taken) if self._queues for word in self._words(index)]

    def _words(self, index: int) -> list[bytes]:
        slot = index << 1 & SLOT_MASK
        words = [
            WORD.pack(tag << TAG_SHIFT | slot, *counts[index].tolist())
            for tag, step, counts in self._queues
            if (index + 1) % step == 0
        ]
        if self._feature_ids and (index + 1) % self._window == 0:
            values = self._simulation.features[index // self._window]
            for number, identifier in self._feature_ids:
                bits = np.uint16(float16.to_bits(float(values[number]))).view(np.int16)
                words.append(WORD.pack(FEATURE_TAG << TAG_SHIFT | slot, bits, identifier, 0))
        return words
