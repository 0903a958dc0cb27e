"""The sensors, axes and feature kinds that a part can have."""

from dataclasses import dataclass
from enum import StrEnum


class Sensor(StrEnum):
    ACC = "acc"
    GYRO = "gyro"
    EXTERNAL = "ext"
    HIGH_G = "high_g"


class Axis(StrEnum):
    X = "x"
    Y = "y"
    Z = "z"
    V = "v"  # the norm
    V2 = "v2"  # the squared norm


XYZ = (Axis.X, Axis.Y, Axis.Z)


class FeatureKind(StrEnum):
    MEAN = "mean"
    VARIANCE = "variance"
    ENERGY = "energy"
    PEAK_TO_PEAK = "peak_to_peak"
    ZERO_CROSSINGS = "zero_crossings"
    POSITIVE_ZERO_CROSSINGS = "positive_zero_crossings"
    NEGATIVE_ZERO_CROSSINGS = "negative_zero_crossings"
    PEAKS = "peaks"
    POSITIVE_PEAKS = "positive_peaks"
    NEGATIVE_PEAKS = "negative_peaks"
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    RECURSIVE = "recursive"

    @property
    def counts(self) -> bool:
        """Whether it counts crossings or peaks, and so takes a threshold."""
        return self.endswith(("zero_crossings", "peaks"))

    @property
    def coefficients(self) -> tuple[str, ...]:
        """The names of the coefficients that a feature of this kind stores, in stored order."""
        return ("b1", "b2", "a2") if self == FeatureKind.RECURSIVE else ()

    @property
    def value_suffixes(self) -> tuple[str, ...]:
        """What each value that a feature of this kind gives adds to the feature's name."""
        return ("_mean", "_variance", "_rms") if self == FeatureKind.RECURSIVE else ("",)


@dataclass(frozen=True)
class SensorSettings:
    """How one sensor runs. `rate` is its output data rate in Hz, `range` its full scale in g or dps."""

    rate: float
    range: float
    power: str = "high-performance"


SENSOR_NAMES = {
    Sensor.ACC: "accelerometer",
    Sensor.GYRO: "gyroscope",
    Sensor.EXTERNAL: "external sensor",
    Sensor.HIGH_G: "high-g accelerometer",
}
RANGE_UNITS = {Sensor.ACC: "g", Sensor.GYRO: "dps", Sensor.HIGH_G: "g"}
