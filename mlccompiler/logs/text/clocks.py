"""Reading times that are written as a time of day, or as numbers without a unit."""

import math
import re

import numpy as np

from ...support.arrays import Floats
from ..log import GAP_STEPS
from ..units import FACTORS, Unit

_DAY = 86_400
_CLOCK = re.compile(
    rb"(?<![\d:])(?:(\d{1,3}):(\d\d?):(\d\d?)(?:[.,:](\d+))?|(\d{1,3}):(\d\d)[.,](\d+))(?: ?([AaPp])\.?[Mm])?"
)
# From 2001 to 2100, in seconds since 1970.
_EPOCHS = (1e9, 4.2e9)
_USUAL_RATES = (4.0, 4000.0)


def is_clock(cell: str) -> bool:
    return _CLOCK.search(cell.encode()) is not None


def _second_of_day(cell: bytes) -> float:
    if not (found := _CLOCK.search(cell)):
        return math.nan
    minutes, seconds, fraction = found.group(2, 3, 4) if found[1] else found.group(5, 6, 7)
    hours = int(found[1] or 0)
    if found[8]:
        hours = hours % 12 + 12 * (found[8] in b"Pp")
    return float(hours * 3600 + int(minutes) * 60 + int(seconds) + float(b"0." + (fraction or b"")))


def clock_times(cells: list[bytes]) -> Floats:
    """Convert times of day to seconds, or NaN. Dates are left unread, so 01/02 needs no guess."""
    times = np.fromiter(map(_second_of_day, cells), np.float64, len(cells))
    known = np.isfinite(times)
    times[known] = np.unwrap(times[known], period=_DAY)
    return times


def likely_unit(times: Floats) -> tuple[Unit | None, bool]:
    """Find the unit that gives a usual rate, and whether it is certain, as it is for times since 1970."""
    steps = np.diff(times[:1000])
    if not (steps > 0).any():
        return None, False
    steps = steps[(steps >= 0) & (steps <= GAP_STEPS * np.median(steps[steps > 0]))]
    for name, factor in FACTORS["time"].items():
        if _USUAL_RATES[0] <= 1 / (np.mean(steps) * factor) < _USUAL_RATES[1]:
            return Unit(name, factor), bool(_EPOCHS[0] < times[0] * factor < _EPOCHS[1])
    return None, False
