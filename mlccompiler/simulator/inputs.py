"""Converting physical samples to the core's float16 inputs."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from ..devices import SENSOR_NAMES, get_device
from ..program import Program, Sensor
from ..support.arrays import Float16s
from ..support.errors import MlcError
from ..support.kernels import in_parts, kernel
from .arithmetic import add, rounded, truncated

_Samples = Mapping[Sensor, NDArray[np.floating]]
Inputs = dict[Sensor, Float16s]

LARGEST_COUNT = 32768
_MG_PER_COUNT = 0.061
_RESOLVES_TIES = 1024  # below this, float32 holds the four decimals of a tie
_PART = 2**18


@kernel
def _truncate(samples: NDArray[np.floating], limit: float, times: float, over: float, out: Float16s) -> None:
    for i in range(samples.size):
        out[i] = truncated(np.float64(min(max(np.float64(samples[i]), -limit), limit) * times / over))


@kernel
def _fix14(samples: NDArray[np.floating], limit: float, unit: float, out: Float16s) -> None:
    for i in range(samples.size):
        mg = min(abs(np.float64(samples[i])), np.float64(limit)) * unit
        counts = np.floor(mg / _MG_PER_COUNT + 0.5)
        # A tie in the log's decimal text rounds up, also where float32 stored it a hair low.
        counts += (np.float32((counts + 0.5) * _MG_PER_COUNT) == np.float32(mg)) & (mg < _RESOLVES_TIES)
        high = np.floor(counts / 65536)
        size = add(rounded(np.float32((counts - high * 65536) / 16384)), rounded(np.float32(4 * high)))
        out[i] = -size if samples[i] < 0 else size


def clip_level(program: Program, sensor: Sensor) -> float:
    """Return the largest sample in mg or mdps. A gyroscope reaches about 15% past its full scale."""
    settings = program.settings(sensor)
    if settings is None:
        return math.inf
    rail = LARGEST_COUNT * get_device(program.device).sensitivity(sensor, settings.range)
    return max(settings.range * 1000, rail)


def _convert(program: Program, sensor: Sensor, samples: NDArray[np.floating], limit: float) -> Float16s:
    device = get_device(program.device)
    flat = np.ascontiguousarray(samples, np.result_type(samples, np.float32)).ravel()
    out = np.empty(flat.size, np.float32)
    unit = float(device.acc_unit) if sensor == Sensor.ACC else 1.0
    times, over = (math.pi, 180_000.0) if sensor == Sensor.GYRO else (unit, 1000.0)

    def convert(first: int, stop: int) -> None:
        if sensor == Sensor.ACC and device.conversion == "fixed14":
            _fix14(flat[first:stop], limit, unit, out[first:stop])
        else:
            _truncate(flat[first:stop], limit, times, over, out[first:stop])

    in_parts(convert, flat.size, _PART)
    values = out.reshape(-1, 3)
    if sensor == Sensor.ACC:
        values[:, len(device.acc_axes) :] = 0
    return values


def require_sensors(
    samples: _Samples,
    sensors: Iterable[Sensor],
    log: str,
    reason: str = "the configuration reads that sensor",
) -> None:
    """Refuse a log that lacks one of these sensors. `reason` says why it is needed."""
    for sensor in sensors:
        if sensor not in samples:
            raise MlcError(
                f"{log or 'a recording'} has no {SENSOR_NAMES[sensor]} columns, and {reason}",
                "Record that sensor too, or name its columns with --columns.",
            )


def to_inputs(program: Program, samples: _Samples, clip: bool = True) -> Inputs:
    """Clip, scale and convert the sensors that the program reads, from (n, 3) in mg, mdps or mG."""
    require_sensors(samples, program.sensors_read, "the log")
    return {
        sensor: _convert(program, sensor, samples[sensor], clip_level(program, sensor) if clip else math.inf)
        for sensor in program.sensors_read
    }
