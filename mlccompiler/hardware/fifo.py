"""Reading a sensor's FIFO as rows of samples. A lost sample is an error."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..devices import Device
from ..devices.registers import register_map
from ..image import Write
from ..image.configuration import FEATURE_TAG
from ..program import Sensor
from ..support.errors import MlcError
from .chip import Chip, operations
from .link import MAX_DATA, BoardError, Read

# A tag, whose bits 2:1 count time slots, and three numbers.
WORD = struct.Struct("<B3h")
TAG_SHIFT, SLOT_MASK = 3, 0x06
TAGS = {Sensor.GYRO: 0x01, Sensor.ACC: 0x02}

_SENSORS = {tag: sensor for sensor, tag in TAGS.items()}
_STATUS_BYTES = 2
_POLL_SECONDS = 0.03
_EMPTY_POLLS = 100


def fifo_start(device: Device, sensors: Sequence[Sensor], rate: float) -> list[Write]:
    """Return the writes that make the FIFO queue these sensors at `rate` Hz."""
    fifo = register_map(device).fifo
    batch = 0
    if fifo.batch_codes:
        if f"{rate:g}" not in fifo.batch_codes:
            rates = ", ".join(fifo.batch_codes)
            raise MlcError(f"the FIFO of {device.name} is not read at {rate:g} Hz", f"Choose from {rates}.")
        batch = sum(fifo.batch_codes[f"{rate:g}"] << fifo.batch_shifts[sensor] for sensor in sensors)
    return [Write(fifo.batch, batch), *(Write(step.address, step.value) for step in fifo.start)]


def axis_order(device: Device, sensor: Sensor) -> list[int]:
    """Return the positions of X, Y and Z in a word of the FIFO."""
    order = register_map(device).fifo.acc_order if sensor == Sensor.ACC else "xyz"
    return [order.index(axis) for axis in "xyz"]


def from_counts(counts: NDArray[np.int16], sensitivity: float) -> NDArray[np.float32]:
    return (counts.astype(np.float64) * sensitivity).astype(np.float32)


def as_decimals(samples: NDArray[np.float32]) -> NDArray[np.float64]:
    """Round samples for printing. No sensitivity has more than three decimals."""
    return samples.astype(np.float64).round(3)


@dataclass(frozen=True)
class Poll:
    """The result of one read of the FIFO.

    `counts` has an (n, 3) array for each sensor. `features` lists (rows so far, identifier, float16 bits).
    `outputs` were read when the sensor had queued `queued` words in all, and `row_ends` has that count for
    the last word of each row.
    """

    counts: dict[Sensor, NDArray[np.int16]]
    features: list[tuple[int, int, int]]
    outputs: bytes
    queued: int
    row_ends: list[int]


def _lost(rows: int) -> BoardError:
    cure = "Use a lower rate, a faster baud in the board file, or a less busy computer."
    return BoardError(f"samples were lost after the first {rows}: the FIFO was not read in time", cure)


class _Rows:
    """Joins the FIFO words of several sensors into rows."""

    def __init__(self, device: Device, sensors: Sequence[Sensor]) -> None:
        self._orders = {sensor: axis_order(device, sensor) for sensor in sensors}
        self._pending: dict[Sensor, list[int]] = {}
        self._slot = 0
        self.words = self.count = 0

    def unpack(self, data: bytes, outputs: bytes, queued: int) -> Poll:
        rows, features, ends = [], [], []
        for tag, *numbers in WORD.iter_unpack(data):
            self.words += 1
            sensor = _SENSORS.get(tag >> TAG_SHIFT)
            if tag >> TAG_SHIFT == FEATURE_TAG:
                features.append((self.count, numbers[1] & 0xFFFF, numbers[0] & 0xFFFF))
            elif sensor in self._orders:
                # One sensor may start before the other, so the first row is taken from one time slot.
                if not self.count and tag & SLOT_MASK != self._slot:
                    self._pending, self._slot = {}, tag & SLOT_MASK
                if self.count and sensor in self._pending:
                    raise _lost(self.count)
                self._pending[sensor] = numbers
                if len(self._pending) == len(self._orders):
                    rows.append(self._pending)
                    ends.append(self.words)
                    self._pending, self.count = {}, self.count + 1
        counts = {
            sensor: np.array([row[sensor] for row in rows], np.int16).reshape(-1, 3)[:, order]
            for sensor, order in self._orders.items()
        }
        return Poll(counts, features, outputs, queued, ends)


def read_fifo(chip: Chip, sensors: Sequence[Sensor], trees: int = 0) -> Iterator[Poll]:
    """Drain a FIFO that has been started, reading the outputs of `trees` trees along the way."""
    fifo = chip.registers.fifo
    rows = _Rows(chip.device, sensors)
    # The status travels in one message with the words that it vouches for, so no delay can come between.
    results = chip.registers.read_results if trees else ()
    head = [*operations(results, trees), Read(fifo.status, _STATUS_BYTES)]
    most = (MAX_DATA - trees - _STATUS_BYTES) // WORD.size
    waiting = empty_polls = 0
    while True:
        taken = min(waiting, most)
        data = chip.run([*head, *[Read(fifo.data, WORD.size)] * taken])
        status = int.from_bytes(data[trees : trees + _STATUS_BYTES], "little")
        level = (status & fifo.level) // (fifo.level & -fifo.level)
        if level < taken or level > fifo.capacity or empty_polls > _EMPTY_POLLS:
            raise BoardError("the sensor stopped giving samples", "Check its wiring and its supply.")
        if status & fifo.overrun or level >= fifo.capacity - 1:
            raise _lost(rows.count)
        poll = rows.unpack(data[trees + _STATUS_BYTES :], data[:trees], rows.words + level)
        yield poll
        empty_polls = 0 if poll.row_ends else empty_polls + 1
        waiting = level - taken
        if not waiting:
            if chip.link.ended:
                return
            chip.link.sleep(_POLL_SECONDS)
