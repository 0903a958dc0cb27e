"""Writing a log that reads back as it was recorded."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..program import Sensor
from .metadata import LogMetadata

_COLUMNS = {
    Sensor.ACC: ("acc", "mg", 1),
    Sensor.GYRO: ("gyro", "dps", 1000),
    Sensor.EXTERNAL: ("mag", "mG", 1),
    Sensor.HIGH_G: ("acc_h", "mg", 1),
}


def format_log(
    samples: Mapping[Sensor, ArrayLike],
    statement: LogMetadata,
    times: ArrayLike | None = None,
    extra: Mapping[str, ArrayLike] | None = None,
) -> bytes:
    """The text of a log.

    Args:
        samples: Shape (n, 3), or (n, 2) for a two-axis accelerometer, in mg, mdps or mG.
        times: In seconds. Without them, the statement's rate counts.
        extra: Columns of numbers by name, which reading passes over.
    """
    columns = {} if times is None else {"time[s]": np.round(np.asarray(times, np.float64), 6)}
    for sensor, (name, unit, factor) in _COLUMNS.items():
        if sensor in samples:
            for axis, values in zip("xyz", np.asarray(samples[sensor], np.float64).T, strict=False):
                columns[f"{name}_{axis}[{unit}]"] = values / factor
    columns |= {name: np.asarray(values, np.float64) for name, values in (extra or {}).items()}
    row = ",".join("%.6f" if name == "time[s]" else "%.9g" for name in columns)
    rows = [row % values for values in zip(*(each.tolist() for each in columns.values()), strict=True)]
    return "\n".join([statement.line(), ",".join(columns), *rows, ""]).encode()
