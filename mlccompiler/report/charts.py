"""Charts as lists of SVG elements. The templates write them out, escape their text and colour them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from .terms import number

_LINE = 15
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    title: str = ""
    log: bool = False
    show: Callable[[float], str] = field(default=partial(number, digits=6))

    @classmethod
    def around(cls, values: ArrayLike, title: str = "", log: bool = False, pad: float = 0.05) -> "Scale":
        ends = np.array([np.min(values), np.max(values)], np.float64)
        low, high = np.log(ends) if log else ends
        room = (high - low) * pad if high > low else max(abs(low), 1) / 4
        low, high = np.exp([low - room, high + room]) if log else (low - room, high + room)
        return cls(float(low), float(high), title, log)

    def share(self, values: ArrayLike) -> Floats:
        """Map values to 0 to 1 along the scale. What lies outside is held at the ends."""
        held = np.clip(np.asarray(values, np.float64), self.low, self.high)
        if self.log:
            return np.asarray(np.log(held / self.low) / math.log(self.high / self.low))
        return np.asarray((held - self.low) / (self.high - self.low))

    def label(self, tick: float) -> str:
        if not (self.log and tick > 0 and (self.low < 1e-3 or self.high > 1e5)):
            return self.show(tick)
        digits, power = f"{tick:.3e}".split("e")
        return f"{float(digits):g}·10{str(int(power)).translate(_RAISED)}".removeprefix("1·")

    def ticks(self, most: int) -> list[float]:
        """Pick round numbers within the scale."""
        if self.log and self.high > 5 * self.low:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for digits in ((1, 2, 5), (1, 3), (1,)):
                ticks = [t for p in powers for d in digits if self.low <= (t := d * 10.0**p) <= self.high]
                if len(ticks) <= most:
                    break
            return ticks[:: -(-len(ticks) // most)]
        least = (self.high - self.low) / most
        step = next(s for d in (1, 2, 5, 10) if (s := d * 10.0 ** math.floor(math.log10(least))) >= least)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


@dataclass(frozen=True)
class Element:
    tag: str
    attributes: dict[str, object]
    text: str = ""


@dataclass
class Chart:
    """An SVG picture. `description` is for readers who cannot see it."""

    width: int
    height: int
    description: str
    elements: list[Element] = field(default_factory=list)

    def add(self, tag: str, style: str, text: str = "", **attributes: object) -> None:
        plain = {
            name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else value
            for name, value in attributes.items()
        }
        self.elements.append(Element(tag, {"class": style, **plain}, text))

    def text(self, x: float, y: float, text: str, style: str = "middle") -> None:
        self.add("text", style, text, x=float(x), y=float(y))

    def box(self, x: float, y: float, width: float, height: float, style: str, **attributes: object) -> None:
        self.add("rect", style, "", x=x, y=y, width=width, height=height, **attributes)


def shortened(name: str, most: int) -> str:
    """Cut the middle out of a long name, since names often differ only at one end."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


@dataclass(frozen=True)
class Panel:
    """A rectangle of a chart, with a scale along each side."""

    chart: Chart
    left: float
    top: float
    width: float
    height: float
    x: Scale
    y: Scale = Scale(0, 1)

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def across(self, values: ArrayLike) -> Floats:
        return self.left + self.x.share(values) * self.width

    def up(self, values: ArrayLike) -> Floats:
        return self.bottom - self.y.share(values) * self.height

    def x_axis(self) -> None:
        ticks = self.x.ticks(max(int(self.width / 55), 3))
        places = self.across(ticks)
        marks = "".join(f"M{place:.1f} {self.bottom:g}v4" for place in places)
        self.chart.add("path", "axis", d=f"M{self.left:g} {self.bottom:g}h{self.width:g}{marks}")
        for tick, place in zip(ticks, places, strict=True):
            self.chart.text(place, self.bottom + _LINE + 1, self.x.label(tick))
        if self.x.title:
            self.chart.text(self.left + self.width / 2, self.bottom + 2 * _LINE + 4, self.x.title)

    def y_axis(self) -> None:
        ticks = self.y.ticks(max(int(self.height / 32), 5))
        places = self.up(ticks)
        self.chart.add("path", "grid", d="".join(f"M{self.left:g} {at:.1f}h{self.width:g}" for at in places))
        for tick, place in zip(ticks, places, strict=True):
            self.chart.text(self.left - 6, place + 4, self.y.label(tick), "end")
        middle = self.top + self.height / 2
        self.chart.add("text", "middle", self.y.title, transform=f"translate(12 {middle:g})rotate(-90)")

    def line(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        points = np.round(np.column_stack([self.across(xs), self.up(ys)]), 1)
        steps = " ".join(f"{step:g}" for step in np.diff(points, axis=0).round(1).ravel().tolist())
        start = f"M{points[0, 0]:g} {points[0, 1]:g}"
        self.chart.add("path", style, d=f"{start}l{steps.replace(' -', '-') or '0 0'}")

    def dots(self, xs: ArrayLike, ys: ArrayLike, style: str, shape: str = "h0") -> None:
        """Draw the path `shape` from each point. Round caps make a dot of one that has no length."""
        points = zip(self.across(xs).tolist(), self.up(ys).tolist(), strict=True)
        for x, y in points:
            self.chart.add("path", style, d=f"M{x:.1f} {y:.1f}{shape}")

    def rule(self, x: float, label: str = "") -> None:
        """Draw a dashed upright line."""
        at = float(self.across(x))
        self.chart.add("path", "rule", d=f"M{at:.1f} {self.top:g}V{self.bottom:g}")
        if label:
            share = float(self.x.share(x))
            side = "start" if share < 0.15 else "end" if share > 0.85 else "middle"
            self.chart.text(at, self.top - 5, label, f"{side} ink")

    def span(self, first: float, last: float, style: str, **attributes: object) -> None:
        """Draw a box of the panel's height."""
        left, right = self.across([first, last]).tolist()
        self.chart.box(left, self.top, right - left, self.height, style, **attributes)


class Palette:
    """The style that colours each class, the same all over a page."""

    COLOURS = 16

    def __init__(self, names: Sequence[str]) -> None:
        self.places = {name: place for place, name in enumerate(dict.fromkeys(names))}

    def __getitem__(self, name: str) -> str:
        return f"c{self.places[name] % self.COLOURS}"
