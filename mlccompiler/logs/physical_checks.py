"""Checking that values are physically plausible in their unit. A sensor always sees gravity."""

import math

import numpy as np
from numpy.typing import NDArray

from ..program import Sensor
from ..support.errors import MlcError
from .log import Log
from .units import FACTORS

# A few rows prove nothing.
_MIN_ROWS = 10
_MIN_MG, _MAX_MG = 300, 3500
# The widest range of any part is 4000 dps on each axis.
_MAX_MDPS = 7_000_000
_ANYWAY = "If the values are right, add --no-unit-check."


def _subsample(values: NDArray[np.floating]) -> NDArray[np.float64]:
    return values[:: len(values) // 128 | 1].astype(np.float64)


def _norms(values: NDArray[np.floating]) -> tuple[float, float, float]:
    """Return the 10th, 50th and 90th percentiles of the rows' norms."""
    some = _subsample(values)
    squares = np.vecdot(some, some)
    squares.sort()
    tenth = len(squares) // 10
    return math.sqrt(squares[tenth]), math.sqrt(squares[len(squares) // 2]), math.sqrt(squares[-1 - tenth])


def likely_acceleration_unit(values: NDArray[np.float32]) -> str | None:
    """Return the unit in which these raw numbers come to about 1 g, if there is one."""
    middle = _norms(values)[1]
    return next((name for name, factor in FACTORS[Sensor.ACC].items() if 700 < middle * factor < 1800), None)


def _step(values: NDArray[np.float32], lag: int = 1) -> float:
    """Return the median size of the change over `lag` samples."""
    return _norms(_subsample(values[lag:]) - _subsample(values[:-lag]))[1]


def _is_swung(acc: NDArray[np.float32], gyro: NDArray[np.float32]) -> bool:
    """Tell whether both sensors follow a large, smooth movement, as opposed to vibration or noise."""
    return _step(acc, 4) > max(120, 1.5 * _step(acc)) and _step(gyro, 4) > 1.5 * _step(gyro)


def check_units(log: Log) -> None:
    """Refuse a log whose acceleration or rotation cannot be in the unit that it was read in."""
    if len(log) < _MIN_ROWS:
        return
    acc, gyro = log.samples.get(Sensor.ACC), log.samples.get(Sensor.GYRO)
    if acc is not None:
        low, middle, high = _norms(acc)
        # Two axes that lie level see no gravity.
        if low > _MAX_MG or (0 < high < _MIN_MG and log.acc_axes == 3):
            raise MlcError(
                f"the acceleration in {log.path} is about {middle / 1000:.3g} g, where gravity alone is 1 g: "
                f"its unit is wrong{', or gravity was taken out' if high < _MIN_MG else ''}",
                f"Give the true unit with --units: g, mg, m/s^2, or one count as in 0.061mg. {_ANYWAY}",
            )
    if gyro is None:
        return
    _, middle, high = _norms(gyro)
    fault = ""
    if high > _MAX_MDPS:
        fault = "more than a gyroscope can measure"
    elif acc is not None and high < 3000 and _is_swung(acc, gyro):
        fault = "though the accelerometer is swung about"
    elif acc is not None and middle > 50_000 and 0 < _step(acc) < 15 and _step(gyro) > 40_000:
        fault = "though the accelerometer is still"
    if fault:
        raise MlcError(
            f"the rotation in {log.path} reaches {high / 1000:.3g} dps, {fault}: its unit is wrong",
            f"Give the true unit with --units: dps, mdps, rad/s, or one count as in 8.75mdps. {_ANYWAY}",
        )
