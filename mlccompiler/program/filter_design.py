"""Butterworth filters from cut-offs in Hz. Closed forms let the numerator fit the float16 poles."""

import cmath
import math
from collections.abc import Sequence

from ..support import float16
from ..support.errors import MlcError
from . import Filter, FilterInput, FilterKind, Sensor

# How far the gain at a cut-off may stray from 1/sqrt(2) once the coefficients are float16.
_TOLERANCE = 0.1


def is_stable(filter: Filter) -> bool:
    a2, a3 = filter.transfer["a2"], filter.transfer["a3"]
    return abs(a3) < 1 and abs(a2) < 1 + a3


def gain_at(filter: Filter, frequency: float, rate: float) -> float:
    """Return the magnitude of the response at `frequency` Hz, for a core that runs at `rate` Hz."""
    b1, b2, b3, a2, a3, gain = filter.transfer.values()
    delay = cmath.exp(-2j * math.pi * frequency / rate)
    return abs(gain * (b1 + b2 * delay + b3 * delay**2) / (1 + a2 * delay + a3 * delay**2))


def _one_edge(warped: float, order: int, sign: int) -> tuple[FilterKind, tuple[float, ...]]:
    """Design a low pass (`sign` 1) or a high pass (-1), fitting the numerator to the rounded poles."""
    if order == 1:
        a2 = float16.nearest((warped - 1) / (warped + 1))
        b1 = float16.nearest((1 + sign * a2) / 2)
        return FilterKind.IIR1, (b1, sign * b1, a2)
    a1 = 1 + math.sqrt(2) * warped + warped**2
    a2, a3 = float16.nearest(2 * (warped**2 - 1) / a1), float16.nearest((a1 - 2 * math.sqrt(2) * warped) / a1)
    b1 = float16.nearest((1 + sign * a2 + a3) / 4)
    return FilterKind.IIR2, (b1, sign * 2 * b1, b1, a2, a3)


def _band(low: float, high: float) -> tuple[FilterKind, tuple[float, ...]]:
    a1 = 1 + high - low + low * high
    a2, a3 = 2 * (low * high - 1) / a1, float16.nearest((a1 - 2 * (high - low)) / a1)
    return FilterKind.BAND_PASS, (a2, a3, (1 - a3) / 2)


def design(
    shape: str, cutoffs: Sequence[float], order: int, rate: float, sensor: Sensor, input: FilterInput
) -> Filter:
    """Design a `low_pass` or `high_pass` of order 1 or 2 from one cut-off, or a `band_pass` from two."""
    if len(cutoffs) != (2 if shape == "band_pass" else 1) or sorted(set(cutoffs)) != list(cutoffs):
        wanted = "two rising cut-offs, as in [1, 5]" if shape == "band_pass" else "one cut-off"
        raise MlcError(f"a {shape} takes {wanted}")
    if not all(0 < cutoff < rate / 2 for cutoff in cutoffs):
        raise MlcError(f"a cut-off must be above 0 and below {rate / 2:g} Hz, half of the core's rate")
    warped = [math.tan(math.pi * cutoff / rate) for cutoff in cutoffs]
    sign = 1 if shape == "low_pass" else -1
    kind, coefficients = _band(*warped) if shape == "band_pass" else _one_edge(warped[0], order, sign)
    filter = Filter(kind, sensor, input, coefficients)
    if not is_stable(filter) or any(
        abs(gain_at(filter, cutoff, rate) * math.sqrt(2) - 1) > _TOLERANCE for cutoff in cutoffs
    ):
        raise MlcError(
            f"the core's 16-bit coefficients cannot hold this cut-off at {rate:g} Hz",
            "Move it away from 0 and from half of the rate, or use order 1 or a lower rate.",
        )
    return filter
