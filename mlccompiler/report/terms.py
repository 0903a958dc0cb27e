"""Features, filters and quantities in the words and units of a reader."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..devices import Device, get_device
from ..program import Axis, Feature, FeatureKind, Filter, Program, Sensor, Tree
from ..program.filter_design import gain_at
from ..program.units import Dimension, value_dimensions
from ..support.arrays import Floats

_AXES = {Axis.V: "norm", Axis.V2: "norm²"}
_HALF_POWER = 0.5**0.5
# Logs hold thousandths of these.
SIGNAL_UNITS = {Sensor.ACC: "g", Sensor.GYRO: "dps", Sensor.EXTERNAL: "gauss", Sensor.HIGH_G: "g"}


def number(value: float, digits: int = 3) -> str:
    """Format a number, rounded, and without an exponent unless it is very large or small."""
    return f"{float(f'{value:.{digits}g}') + 0:.8g}".replace("-", "−")


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def class_of(tree: Tree, code: int) -> str:
    return tree.label(code) or f"code {code}"


def gains(filter: Filter, frequencies: Floats, rate: float) -> Floats:
    """Compute a filter's gains at these frequencies, as shares of the largest."""
    found = np.array([gain_at(filter, frequency, rate) for frequency in frequencies.tolist()])
    return np.asarray(found / (found.max() or 1))


@lru_cache(maxsize=256)
def passband(filter: Filter, rate: float) -> str:
    frequencies = np.geomspace(rate / 4096, rate / 2, 800)
    passed = np.flatnonzero(gains(filter, frequencies, rate) >= _HALF_POWER)
    if len(passed) in (0, len(frequencies)) or (np.diff(passed) > 1).any():
        return "filtered"
    low, high = (number(frequencies[end], 2) for end in passed[[0, -1]])
    if passed[0] == 0:
        return f"below {high} Hz"
    return f"above {low} Hz" if passed[-1] == len(frequencies) - 1 else f"{low} to {high} Hz"


@dataclass(frozen=True)
class Term:
    """One of a program's values. `name` is the program's own, and `tag` its place, as in F3."""

    tag: str
    name: str
    kind: str
    source: str
    dimension: Dimension
    device: Device

    @property
    def title(self) -> str:
        return f"{self.kind} of {self.source}"

    @property
    def unit(self) -> str:
        return _raised(self.dimension.unit)

    @property
    def scale(self) -> float:
        """The core's number for one of `unit`."""
        return self.dimension.scale(self.device)

    def exact(self, value: float) -> str:
        """Format a threshold as program.toml has it."""
        return _raised(self.dimension.show(value, self.device)).replace("-", "−")


def _raised(text: str) -> str:
    return text.replace("^2", "²").replace("^4", "⁴")


def _kind(feature: Feature, name: str, device: Device) -> str:
    kind = feature.kind.replace("_to_", "-to-").replace("_", " ")
    if feature.kind == FeatureKind.RECURSIVE:
        kind += f" {name.rpartition('_')[2]}"
    if feature.threshold:
        level = Dimension.of(feature.signal)
        kind += (
            f" (±{number(abs(feature.threshold) / level.scale(device))} {_raised(level.unit)}".rstrip() + ")"
        )
    return f"absolute {kind}" if feature.absolute and feature.kind in ("mean", "minimum", "maximum") else kind


def terms_of(program: Program) -> list[Term]:
    device, terms = get_device(program.device), list[Term]()
    for value, dimension in zip(program.values, value_dimensions(program), strict=True):
        signal = value.feature.signal
        source = f"{signal.sensor.replace('_', '-')} {_AXES.get(signal.axis, signal.axis.upper())}"
        if signal.filter is not None:
            source += f", {passband(program.filters[signal.filter], program.rate)}"
        kind = _kind(value.feature, value.name, device)
        terms.append(Term(f"F{len(terms) + 1}", value.name, kind, source, dimension, device))
    return terms
