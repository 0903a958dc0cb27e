"""The core's numbers in physical units, as the shortest decimals that read back exactly."""

import math
import re
from dataclasses import dataclass

from ..devices import Device
from ..support import float16
from ..support.errors import MlcError
from . import Axis, FeatureKind, Program, Sensor, Signal

# In g and rad/s. The first of each is the one that is written.
_UNITS = {
    Sensor.ACC: {"g": 1.0, "mg": 1e-3},
    Sensor.GYRO: {"dps": math.pi / 180, "mdps": math.pi / 180_000, "rad/s": 1.0},
}
_POWERS = {"²": "2", "⁴": "4"}
NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
_QUANTITY = re.compile(rf"({NUMBER})\s*(?:\(?([a-z/]+)\)?\^?([0-9])?)?", re.IGNORECASE)


def shortest(value: float, scale: float = 1.0) -> str:
    """Return the shortest decimal that, times `scale`, rounds to the float16 `value`."""
    if math.isinf(value):
        return str(value)
    numbers = (float(f"{value / scale:.{digits}g}") for digits in range(1, 18))
    # Whole numbers are kept whole: 2050, not the shorter 2.05e3 and its like.
    whole = [float(round(value / scale))] if abs(value / scale) >= 2048 and scale == 1 else []
    number = next(n for n in (*whole, *numbers) if float16.to_bits(n * scale) == float16.to_bits(value))
    return "-0.0" if str(number) == "-0.0" else str(number).removesuffix(".0")


def float16_below(value: float) -> float:
    """Return the next float16 below `value`. Minus infinity stays."""
    if value == -math.inf:
        return value
    bits = float16.to_bits(value)
    return float16.from_bits(bits - 1 if value > 0 else (bits | 0x8000) + 1)


@dataclass(frozen=True)
class Dimension:
    """A power of a sensor's unit. Counts have power 0."""

    sensor: Sensor
    power: int

    @classmethod
    def of(cls, signal: Signal) -> "Dimension":
        return cls(signal.sensor, 2 if signal.axis == Axis.V2 else 1)

    @property
    def _units(self) -> dict[str, float]:
        """The units by name. Counts and the third input, taken as the core sees it, have none."""
        return _UNITS.get(self.sensor, {}) if self.power else {}

    @property
    def unit(self) -> str:
        base = next(iter(self._units), "")
        return f"{base}^{self.power}" if base and self.power > 1 else base

    def scale(self, device: Device, base: str = "") -> float:
        """Return the core's number for one `base` unit, by default the unit that is written."""
        factor = self._units[base] if base else next(iter(self._units.values()), 1.0)
        return (factor * (device.acc_unit if self.sensor == Sensor.ACC else 1.0)) ** self.power

    def show(self, value: float, device: Device) -> str:
        """Write one of the core's numbers with its physical unit."""
        return f"{shortest(value, self.scale(device))} {self.unit}".rstrip()

    def read(self, text: str, device: Device) -> float:
        """Convert a number with a unit to the core's nearest float16. Only g may be left out."""
        found = _QUANTITY.fullmatch(text.strip().translate(str.maketrans(_POWERS)))
        example = f"as in `0.5 {self.unit}`" if self.unit else "with no unit"
        if not found:
            raise MlcError(f"{text[:60]!r} is not a number: write one {example}")
        number, base, power = float(found[1]), (found[2] or "").lower(), int(found[3] or 1)
        if base and (base not in self._units or power != self.power):
            raise MlcError(f"{text!r} has the wrong unit for this feature: write it {example}")
        if not base and self.sensor == Sensor.GYRO and self.power and 0 < abs(number) < math.inf:
            raise MlcError(f"{text!r} could be in dps or in rad/s: add the unit, {example}")
        value = float16.nearest(number * self.scale(device, base))
        if math.isinf(value) and "inf" not in found[1].lower():
            raise MlcError(f"{text!r} is beyond the core's largest number, {self.show(float16.MAX, device)}")
        return value


def value_dimensions(program: Program) -> list[Dimension]:
    """Return the dimension of each of `program.values`."""
    dimensions = []
    for feature in program.features:
        signal = Dimension.of(feature.signal)
        if feature.kind == FeatureKind.RECURSIVE:
            exponents = [1, 2, 1]  # mean, variance, RMS
        else:
            exponents = [0 if feature.kind.counts else 2 if feature.kind in ("variance", "energy") else 1]
        dimensions += [Dimension(signal.sensor, signal.power * exponent) for exponent in exponents]
    return dimensions
