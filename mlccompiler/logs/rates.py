"""Choosing the core's rate, and bringing recordings to it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from statistics import median

import numpy as np
from numpy.typing import NDArray

from ..devices import is_near
from ..support.errors import MlcError, notes
from .recording import Dataset, Recording

MAX_UPSAMPLING = 100
# Two units of one sensor can be this far apart.
_SAME_SETTING = 1.15


def require_rates(recordings: Sequence[Recording]) -> list[float]:
    """The rate of each recording, or an error that says how to give those that are unknown."""
    unknown = list(dict.fromkeys(each.name for each in recordings if each.rate is None))
    if unknown:
        which = f"{unknown[0]} and {len(unknown) - 1} more have" if unknown[1:] else f"{unknown[0]} has"
        raise MlcError(
            f"{which} no times, so the rate of recording is unknown",
            "Add --log-rate with the samples per second, as in --log-rate 26, or log_rate in mlc.toml.",
        )
    return [each.rate for each in recordings if each.rate is not None]


def choose_rate(dataset: Dataset, rates: Sequence[float], asked: float | None = None) -> float:
    """Which of a part's `rates` to train at: `asked`, else the one nearest the slowest log's."""
    measured = require_rates(dataset.recordings)
    if asked is not None and asked not in rates:
        listed = ", ".join(f"{rate:g}" for rate in rates)
        raise MlcError(f"the core of this part cannot run at {asked:g} Hz", f"Give --rate one of {listed}.")
    slowest = min(measured)
    chosen = asked or min(rates, key=lambda rate: abs(math.log(rate / slowest)))
    reachable = [rate for rate in rates if rate < slowest or is_near(slowest, rate)]
    if chosen not in reachable:
        _refuse_unequal_classes(dataset, measured, max(reachable, default=None))
    return float(chosen)


def _refuse_unequal_classes(dataset: Dataset, measured: Sequence[float], safe: float | None) -> None:
    by_class = defaultdict(list)
    for recording, rate in zip(dataset.recordings, measured, strict=True):
        by_class[recording.label].append(rate)
    typical = sorted((median(rates), label) for label, rates in by_class.items())
    (slow, slow_class), (fast, fast_class) = typical[0], typical[-1]
    if fast > slow * _SAME_SETTING:
        raise MlcError(
            f"the classes were recorded at different rates ({slow_class} at {slow:.4g} Hz, {fast_class} at "
            f"{fast:.4g} Hz), so a tree would learn the rate and not the motion",
            f"Add --rate {safe:g} to bring all down to the slowest, or record them at one rate."
            if safe
            else "Record them at one rate.",
        )


def at_rate(recordings: Iterable[Recording], rate: float) -> list[Recording]:
    """The recordings as a core at `rate` Hz gets them: as they are within 10%, else resampled."""
    result = []
    resampled: dict[object, float] = {}
    for number, recording in enumerate(recordings):
        samples = recording.samples
        if recording.rate is not None and not is_near(recording.rate, rate):
            if rate > recording.rate * MAX_UPSAMPLING:
                raise MlcError(
                    f"{recording.name or 'a recording'} is at {recording.rate:.4g} Hz, too slow to stand for "
                    f"{rate:g} Hz",
                    "Check the unit of its times, or give its true rate with --log-rate.",
                )
            samples = {sensor: resample(values, recording.rate, rate) for sensor, values in samples.items()}
            resampled[recording.name or number] = recording.rate
        result.append(replace(recording, samples=samples, rate=rate))
    if resampled:
        ends = dict.fromkeys(f"{end(resampled.values()):.4g}" for end in (min, max))
        count = f"{len(resampled)} log{'s' * (len(resampled) > 1)}"
        notes.info(f"resampled {count} from {' to '.join(ends)} Hz to the core's {rate:g} Hz")
    return result


def resample(values: NDArray[np.float32], old: float, new: float) -> NDArray[np.float32]:
    """Rows at `old` Hz brought to `new` Hz, without what lies above half of either."""
    from scipy.signal import resample_poly

    ratio = Fraction(max(old, new) / min(old, new)).limit_denominator(256)
    up, down = (ratio if new > old else 1 / ratio).as_integer_ratio()
    if len(values) < 2:
        return np.repeat(values, math.ceil(up / down), axis=0)
    # Padding with zeros would pull the ends towards free fall. Going up, the slope carries on past each end;
    # going down, that would pin the ends to single unfiltered samples.
    ends = "antireflect" if up > down else "reflect"
    result = resample_poly(values.astype(np.float64), up, down, window=_low_pass(up, down), padtype=ends)
    return np.ascontiguousarray(result, dtype=np.float32)


@lru_cache(maxsize=16)
def _low_pass(up: int, down: int) -> NDArray[np.float64]:
    from scipy.signal import firwin

    taps: NDArray[np.float64] = firwin(32 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 7.0))
    # Each phase gets a gain of exactly one, or gravity would come out with a ripple that a tree could learn.
    for phase in range(up):
        taps[phase::up] /= up * taps[phase::up].sum()
    return taps
