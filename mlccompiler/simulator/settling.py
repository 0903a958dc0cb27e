"""How long a sensor's first results are coloured by its start."""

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
_PEAK_HISTORY = 2


def response(filter: Filter, samples: Float16s) -> Float16s:
    """Its output for one channel of input, from reset."""
    wanted = Signal(Sensor.ACC, Axis.X, 0)
    signals = compute_signals([wanted], [filter], {Sensor.ACC: np.repeat(samples[:, None], 3, axis=1)})
    return signals.table[:, signals.columns[wanted]]


@lru_cache(maxsize=256)
def settling_samples(filter: Filter) -> int:
    """Samples until its step response stays near the band in which it ends."""
    step = response(filter, np.ones(_STEP_SAMPLES, np.float32))
    end = step[-_STEP_SAMPLES // 4 :]
    astray = (step < end.min() - _TOLERANCE) | (step > end.max() + _TOLERANCE)
    return int(np.flatnonzero(astray).max(initial=-1)) + 1


def _slowest_filter(program: Program) -> int:
    read = {f.signal.filter for f in program.features if f.signal.filter is not None}
    return max((settling_samples(program.filters[index]) for index in read), default=0)


def _looks_back(program: Program) -> bool:
    """Crossings are counted about the mean of the window before, which is 0 at first."""
    return any(feature.kind in CROSSINGS for feature in program.features)


def settling_windows(program: Program) -> int:
    """Windows after reset whose results are not yet those of a sensor that has long been running."""
    return max(math.ceil(_slowest_filter(program) / program.window), int(_looks_back(program)))


def settling_seconds(program: Program) -> float:
    return _slowest_filter(program) / program.rate


def lead_in(program: Program) -> int:
    """The samples to play before a window for it to be that of a sensor that has long been running."""
    return max(_slowest_filter(program), program.window * _looks_back(program)) + _PEAK_HISTORY
