"""Recording samples through the FIFO."""

import math
from collections.abc import Iterator, Mapping
from typing import TextIO

import numpy as np

from ..devices import Device
from ..devices.sensor import merge_bits
from ..image import Write
from ..logs import LogMetadata, format_log
from ..logs.recording import Samples
from ..program import Sensor, SensorSettings
from ..support.errors import MlcError
from .chip import Chip, operations
from .fifo import as_decimals, fifo_start, from_counts, read_fifo
from .link import stage

Settings = Mapping[Sensor, SensorSettings]

# The fastest core rate that the older parts have. A build can bring a log down from it, but not up.
USUAL_RATE = 104.0
# A gyroscope takes about 70 ms to start, and the first samples of each sensor are off.
_TURN_ON_SECONDS, _TURN_ON_SAMPLES = 0.1, 5


def nearest_rate(device: Device, rate: float) -> float:
    return min(device.rates, key=lambda each: abs(math.log(each / rate)))


def recording_settings(
    device: Device,
    rate: float | None = None,
    ranges: Mapping[Sensor, float | None] | None = None,
    power: str = "high-performance",
) -> dict[Sensor, SensorSettings]:
    """For each sensor in `ranges`, by default all. A range of None is the widest."""
    rate = nearest_rate(device, USUAL_RATE) if rate is None else rate
    if not 0 < rate < math.inf:
        raise MlcError(f"the rate must be a positive number of Hz, not {rate:g}")
    if ranges is None:
        ranges = dict.fromkeys(filter(device.ranges, (Sensor.ACC, Sensor.GYRO)))
    settings = {}
    for sensor, chosen in ranges.items():
        full_scale = max(device.ranges(sensor), default=0) if chosen is None else chosen
        mode = device.sensor_settings(sensor, min(device.rates), full_scale, power).power
        settings[sensor] = SensorSettings(rate, full_scale, mode)
        if fault := device.settings_fault(sensor, settings[sensor]):
            raise MlcError(fault)
        if device.sensors[sensor].powers[mode].alone and len(ranges) > 1:
            raise MlcError(f"{mode} mode needs the gyroscope off", "Add --no-gyro.")
    fifo_start(device, list(settings), rate)
    return settings


def start_sensors(chip: Chip, settings: Settings) -> None:
    """Reset the sensor, which unloads its configuration, and let it measure."""
    device = chip.device
    values = merge_bits(
        bits for sensor, each in settings.items() for bits in device.sensors[sensor].to_bits(each)
    )
    chip.reset()
    with stage("start"):
        chip.run(
            Write(register, values[register]) for register in device.layout.start_order if register in values
        )
        chip.link.sleep(_TURN_ON_SECONDS + _TURN_ON_SAMPLES / rate_of(settings))


def rate_of(settings: Settings) -> float:
    return next(iter(settings.values())).rate


def stream_samples(chip: Chip, settings: Settings, seconds: float | None = None) -> Iterator[Samples]:
    """Consecutive runs of samples in mg and mdps, from sensors that `start_sensors` has started.

    A loss of samples ends it with a CheckError; all that came before is whole.
    """
    device, rate = chip.device, rate_of(settings)
    sensitivities = {sensor: device.sensitivity(sensor, each.range) for sensor, each in settings.items()}
    wanted = None if seconds is None else max(1, round(seconds * rate))
    with stage("record"):
        chip.run(fifo_start(device, list(settings), rate))
        for poll in read_fifo(chip, list(settings)):
            if poll.row_ends:
                yield {s: from_counts(counts[:wanted], sensitivities[s]) for s, counts in poll.counts.items()}
            if wanted is not None and (wanted := wanted - len(poll.row_ends)) <= 0:
                break
        chip.run(operations(chip.registers.fifo.stop))


class LogWriter:
    """Appends samples to a log as they come, so that it is whole whenever the recording ends."""

    def __init__(self, file: TextIO, device: Device, settings: Settings, remark: str = "") -> None:
        ranges = {sensor: each.range for sensor, each in settings.items()}
        self._statement = LogMetadata(
            device.name, rate_of(settings), ranges, next(iter(settings.values())).power
        )
        self._file, self._rate = file, rate_of(settings)
        self._axes = {Sensor.ACC: len(device.acc_axes)}
        self._remark = f"# {remark}\n" if remark else ""
        self.rows = 0

    def write(self, samples: Samples) -> None:
        columns = {sensor: as_decimals(xyz)[:, : self._axes.get(sensor)] for sensor, xyz in samples.items()}
        rows = self.rows + np.arange(min(map(len, columns.values())))
        statement, header, body = (
            format_log(columns, self._statement, rows / self._rate).decode().split("\n", 2)
        )
        self._file.write(body if self.rows else f"{statement}\n{self._remark}{header}\n{body}")
        self.rows += len(rows)
        self._file.flush()
