"""Gaps, rates, and sensors that run on separate clocks."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..devices import is_near
from ..program import Sensor
from ..support.errors import MlcError, notes
from .log import GAP_STEPS, Log, Times
from .rates import resample
from .units import NOUNS

GAP_SECONDS = 0.25
# Rates outside these mean that the unit of the times is wrong.
_RATES = (0.5, 10_000.0)
# A rate is measured over at least this many samples and seconds.
_ENOUGH_SAMPLES, _ENOUGH_SECONDS = 50, 2.0
_EVEN_CURE = "If the rows are evenly spaced, add --log-rate with their rate."


class Stretch(NamedTuple):
    """Rows without a gap. `picks` are their places, with fractions, where they must be spaced out anew."""

    first: int
    stop: int
    start: float
    rate: float | None
    picks: Times | None = None


def _usual_step(times: Times) -> float:
    """The median step. Where most rows share their time with another, it is the tick of the clock."""
    stride = len(times) // 4096 | 1
    steps = times[1::stride] - times[:-1:stride]
    steps.sort()
    if len(steps) and steps[len(steps) // 2] == 0:
        steps = np.diff(times)
        steps = np.sort(steps[steps != 0])
    return float(steps[len(steps) // 2]) if len(steps) else 0.0


def _gap_limit(step: float) -> float:
    return max(GAP_STEPS * step, GAP_SECONDS) * (1 + 1e-6)


def _ticks(times: Times) -> tuple[int, float]:
    """Steps and seconds from the first change of a clock to its last, which is exact if it is coarse."""
    last = int(times.searchsorted(times[-1]))
    first = int(times.searchsorted(times[0], "right")) if last < len(times) - 1 else 0
    if first >= last:
        first, last = 0, len(times) - 1
    return last - first, float(times[last] - times[first])


def _cuts(times: Times, step: float) -> list[int]:
    """The rows that follow a gap, or a jump back that is more than jitter."""
    cuts, limit = [], _gap_limit(step)
    for first in range(0, len(times), 2**16):  # in parts, which stay in the cache
        part = times[first : first + 2**16 + 1]
        steps = part[1:] - part[:-1]
        cuts += (((steps > limit) | (steps < -1.5 * step)).nonzero()[0] + first + 1).tolist()
    return cuts


def find_stretches(log: Log, log_rate: float | None, check_units: bool) -> list[Stretch]:
    times = log.times
    if times is None or log_rate or len(times) < 2:
        rate = log_rate or log.statement.rate
        edges = [0, *log.breaks.tolist(), len(log)]
        return [Stretch(first, stop, first / rate if rate else 0.0, rate) for first, stop in pairwise(edges)]
    step = _usual_step(times)
    if step < 0:
        raise MlcError(f"the times of {log.path} run backwards", "Sort its rows from earliest to latest.")
    if step == 0:
        raise MlcError(f"the times of {log.path} do not advance", _EVEN_CURE)
    runs = list(pairwise([0, *_cuts(times, step), len(times)]))
    ticks = [_ticks(times[first:stop]) for first, stop in runs]
    seconds = sum(each for _, each in ticks)
    if seconds < 1e-9 or (len(runs) > 3 and seconds / len(runs) < GAP_SECONDS):
        raise MlcError(
            f"the times of {log.path} jump {len(runs) - 1} times in {len(times)} rows: its rows are out of "
            "order, come in bursts or mix several sensors",
            f"Sort the rows by time, with one sensor unit to a file. {_EVEN_CURE}",
        )
    rate = sum(steps for steps, _ in ticks) / seconds
    if check_units and not _RATES[0] <= rate <= _RATES[1]:
        raise MlcError(
            f"the times of {log.path} give {rate:.3g} samples a second, so their unit must be wrong",
            "Give the true one, as in --units ms, or the rate with --log-rate.",
        )
    stretches, origin = [], float(times[0])
    for (first, stop), (steps, seconds) in zip(runs, ticks, strict=True):
        if first and times[first] < times[first - 1]:
            origin -= times[first - 1] - times[first] + 1 / rate  # The clock was reset, or wrapped.
        measurable = steps >= _ENOUGH_SAMPLES and seconds >= _ENOUGH_SECONDS
        own = steps / seconds if measurable and not is_near(steps / seconds, rate) else rate
        picks = _even_picks(times[first:stop], own, log.path) if measurable else None
        stretches.append(Stretch(first, stop, float(times[first] - origin), float(f"{own:.7g}"), picks))
    return stretches


def without_stray_times(log: Log, stretches: list[Stretch]) -> Log:
    """A row alone between two gaps has a torn time, which would shift every time after it."""
    strays = [each.first for each in stretches if each.stop - each.first == 1]
    if log.times is None or len(strays) in (0, len(stretches)):
        return log
    notes.info(f"{log.path}: skipped {len(strays)} of its rows, whose time is far from all others")
    kept = np.ones(len(log), bool)
    kept[strays] = False
    return replace(log.only(kept, ~kept), skipped_rows=log.skipped_rows + len(strays))


def _even_picks(times: Times, rate: float, path: str) -> Times | None:
    """Where the rate drifts within a stretch, as a busy phone's does, the rows cannot be used as they are."""
    least = max(_ENOUGH_SAMPLES, _ENOUGH_SECONDS * rate, len(times) / 8)
    if len(times) < 2 * least:
        return None
    size = int(len(times) // (len(times) // least))
    if all(0.9 < (late - early) * rate / size < 1.1 for early, late in pairwise(times[:: size - 1].tolist())):
        return None
    ticks = [_ticks(times[first : first + size]) for first in range(0, len(times) - size + 1, size)]
    rates = [steps / seconds for steps, seconds in ticks if seconds > 0]
    if all(abs(each / rate - 1) < 0.2 for each in rates):
        return None
    notes.info(f"{path} varies from {min(rates):.3g} to {max(rates):.3g} Hz: spaced evenly at {rate:.3g} Hz")
    moments, rows = np.unique(times, return_index=True)
    picks: Times = np.interp(np.arange(times[0], times[-1], 1 / rate), moments, rows)
    return picks


def interpolated(values: NDArray[np.float32], places: Times) -> NDArray[np.float32]:
    rows = np.arange(len(values))
    return np.stack([np.interp(places, rows, axis) for axis in values.T], axis=1).astype(np.float32)


def on_clock(
    clock: Times, times: Times, values: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """A sensor's values at the moments of another's `clock`, and which of those moments it covers."""
    if np.array_equal(clock, times):
        return values, np.ones(len(clock), bool)
    order = np.argsort(times, kind="stable")
    times, values = times[order], values[order]
    step = _usual_step(times)
    after = np.searchsorted(times, clock).clip(0, len(times) - 1)
    before = (after - 1).clip(0)
    nearest = np.minimum(abs(times[after] - clock), abs(times[before] - clock))
    bridged = (times[before] <= clock) & (clock <= times[after])
    covered = (nearest <= step * 1.001) | (bridged & (times[after] - times[before] <= _gap_limit(step)))
    places = np.nan_to_num(np.interp(clock, times, np.arange(len(times)))).clip(0, len(times) - 1)
    surplus = np.ptp(places[covered]) / covered.sum() if covered.any() else 0
    if surplus > 1.5:
        # Picking from a faster sensor would fold its vibration into the band.
        factor = min(round(surplus), 256)
        smooth = resample(resample(values, factor, 1), 1, factor)
        values = smooth[: len(values)]
    return interpolated(values, places), covered


def joined(log: Log, clock: Times, others: dict[Sensor, tuple[Times, NDArray[np.float32]]]) -> Log:
    """`log` with more sensors, for as long as they all run."""
    samples, kept = dict(log.samples), np.ones(len(log), bool)
    for sensor, (times, values) in others.items():
        aligned, covered = on_clock(clock, times, values)
        if 2 * covered.sum() > len(covered):
            samples[sensor] = aligned
            kept &= covered
        else:
            notes.info(f"{log.path}: left out the {NOUNS[sensor]}, which ran for under half of the log")
    if not kept.any():
        raise MlcError(f"the sensors of {log.path} never ran all at once", "Record it again, or remove it.")
    if (~kept).sum() > max(GAP_STEPS, len(kept) / 20):
        notes.info(f"{log.path}: left out {(~kept).sum()} of {len(kept)} rows, during which a sensor was off")
    return replace(log, samples=samples).only(kept, ~kept)
