"""The names that ST's tools give to features and signals, such as `F3_VAR_on_ACC_V` and `Gyr_X_filter_1`."""

import re

from ..program import FeatureKind, Program, Sensor, Value
from ..support.errors import MlcError

# Longer names come first. Each generation of the tools has its own spelling.
_KINDS = {
    FeatureKind.RECURSIVE: "recursive",
    FeatureKind.POSITIVE_ZERO_CROSSINGS: "pos(itive_)?zero_?cross(ings?)?",
    FeatureKind.NEGATIVE_ZERO_CROSSINGS: "neg(ative_)?zero_?cross(ings?)?",
    FeatureKind.ZERO_CROSSINGS: "zero_?cross(ings?)?",
    FeatureKind.PEAK_TO_PEAK: "peak_?to_?peak",
    FeatureKind.POSITIVE_PEAKS: "pos(itive_)?peak(s|_?det(ector)?)",
    FeatureKind.NEGATIVE_PEAKS: "neg(ative_)?peak(s|_?det(ector)?)",
    FeatureKind.PEAKS: "peak(s|_?det(ector)?)",
    FeatureKind.MEAN: "mean",
    FeatureKind.VARIANCE: "var(iance)?",
    FeatureKind.ENERGY: "energy",
    FeatureKind.MINIMUM: "min(imum)?",
    FeatureKind.MAXIMUM: "max(imum)?",
}
_SENSORS = {
    Sensor.ACC: "a|acc",
    Sensor.GYRO: "g|gy|gyr|gyro",
    Sensor.EXTERNAL: "ext|mag|temp|qvar|vafe",
}


def kind_named(name: str) -> FeatureKind | None:
    """Return the kind that a name starts with, after its number and `ABS_`."""
    bare = re.sub(r"^(f\d+_)?(abs_)?", "", name.lower())
    return next((kind for kind, words in _KINDS.items() if re.match(rf"({words})(_|\Z)", bare)), None)


def signal_named(name: str) -> tuple[Sensor, str] | None:
    """Return the sensor and the axis, norm or `xyz` in a name."""
    for sensor, words in _SENSORS.items():
        if found := re.search(rf"(?<![a-z])(?<!high_)(?:{words})_?(xyz|v2|[xyzv])(?![a-z0-9])", name.lower()):
            return sensor, found[1]
    return None


def _fits(name: str, value: Value) -> bool:
    feature, kind, signal = value.feature, kind_named(name), signal_named(name)
    same_kind = kind in (None, feature.kind) or feature.kind == FeatureKind.RECURSIVE
    # ST's names for the high-g input are unknown.
    same_signal = signal in (None, (feature.signal.sensor, feature.signal.axis))
    return same_kind and (same_signal or feature.signal.sensor == Sensor.HIGH_G)


def find_value(name: str, program: Program) -> int:
    """Find the index in `program.values` that a tree means: by name, else by number, else by meaning."""
    values = program.values
    numbered = re.match(r"F([0-9]{1,3})(?:_|\Z)", name)
    index = int(numbered[1]) - 1 if numbered else -1
    in_range = 0 <= index < len(values)
    if numbered and in_range and name[numbered.end() :] == re.sub(r"^F\d+_", "", values[index].name):
        return index
    named = [place for place, value in enumerate(values) if value.name == name]
    if len(named) == 1:
        return named[0]
    if in_range and _fits(name, values[index]):
        return index
    fitting = [place for place, value in enumerate(values) if signal_named(name) and _fits(name, value)]
    if not numbered and len(fitting) == 1:
        return fitting[0]
    fault = f"feature {index + 1} is {values[index].name}" if in_range else "no single feature fits that name"
    raise MlcError(f"the tree tests {name[:80]}, and {fault}", "Use the tree's own features, in their order.")
