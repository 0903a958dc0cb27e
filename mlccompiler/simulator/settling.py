"""How long after a reset the core's results still depend on its initial state."""

import math
from functools import lru_cache

import numpy as np

from ..program import Axis, Filter, Program, Sensor, Signal
from ..support.arrays import Float16s
from .features import CROSSINGS
from .signals import compute_signals

# Gravity is a step of 1 at reset. A filter has settled when 2 mg of it are left.
_TOLERANCE = 0.002
_STEP_SAMPLES = 8192
PEAK_HISTORY = 2


def response(filter: Filter, samples: Float16s) -> Float16s:
    """Run a filter from reset on one channel of samples."""
    wanted = Signal(Sensor.ACC, Axis.X, 0)
    signals = compute_signals([wanted], [filter], {Sensor.ACC: np.repeat(samples[:, None], 3, axis=1)})
    return signals.table[:, signals.columns[wanted]]


@lru_cache(maxsize=256)
def settling_samples(filter: Filter) -> int:
    """Count the samples until a filter's step response stays near its final band."""
    step = response(filter, np.ones(_STEP_SAMPLES, np.float32))
    end = step[-_STEP_SAMPLES // 4 :]
    astray = (step < end.min() - _TOLERANCE) | (step > end.max() + _TOLERANCE)
    return int(np.flatnonzero(astray).max(initial=-1)) + 1


def _slowest_filter(program: Program) -> int:
    read = {f.signal.filter for f in program.features if f.signal.filter is not None}
    return max((settling_samples(program.filters[index]) for index in read), default=0)


def _looks_back(program: Program) -> bool:
    """Tell whether a feature depends on the window before, as zero crossings do through its mean."""
    return any(feature.kind in CROSSINGS for feature in program.features)


def settling_windows(program: Program) -> int:
    """Count the windows after reset whose results differ from those of a long-running sensor."""
    return max(math.ceil(_slowest_filter(program) / program.window), int(_looks_back(program)))


def settling_seconds(program: Program) -> float:
    """Return the settling time of the program's slowest filter."""
    return _slowest_filter(program) / program.rate


def lead_in(program: Program) -> int:
    """Count the samples to play before a window for it to equal that of a long-running sensor."""
    return max(_slowest_filter(program), program.window * _looks_back(program)) + PEAK_HISTORY
