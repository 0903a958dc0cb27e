"""The model: all that a sensor does, frozen and independent of any file format.

Thresholds and coefficients are float16, in the part's own units; constructors round them. Axes are the
sensor's X, Y and Z, whatever order its slots have. `limits.check` says whether a part can run a program.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from ..devices.boards import Board
from ..devices.terms import XYZ, Axis, FeatureKind, Sensor, SensorSettings
from ..support import float16
from ..support.errors import MlcError

FilterInput = Literal["xyz", "v", "v2"]
SLOTS_PER_SENSOR = len(Axis)


class FilterKind(StrEnum):
    HIGH_PASS = "high_pass"
    BAND_PASS = "band_pass"
    IIR1 = "iir1"
    IIR2 = "iir2"

    @property
    def coefficients(self) -> tuple[str, ...]:
        """The names of the coefficients that a filter of this kind stores, in stored order."""
        names = {"high_pass": "", "band_pass": "a2 a3 gain", "iir1": "b1 b2 a2", "iir2": "b1 b2 b3 a2 a3"}
        return tuple(names[self].split())


_FIXED_COEFFICIENTS = {
    FilterKind.HIGH_PASS: {"b1": 0.5, "b2": -0.5},
    FilterKind.BAND_PASS: {"b1": 1.0, "b3": -1.0},
}


@dataclass(frozen=True)
class Filter:
    """H(z) = gain (b1 + b2/z + b3/z²) / (1 + a2/z + a3/z²), given by its kind's free coefficients."""

    kind: FilterKind
    sensor: Sensor
    input: FilterInput
    coefficients: tuple[float, ...] = ()
    to_fifo: bool = False
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "coefficients", tuple(map(float16.nearest, self.coefficients)))

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The outputs: X, Y and Z, or the one norm."""
        return XYZ if self.input == "xyz" else (Axis(self.input),)

    @property
    def transfer(self) -> dict[str, float]:
        """The values of b1, b2, b3, a2, a3 and gain, in that order."""
        neutral = {"b1": 0.0, "b2": 0.0, "b3": 0.0, "a2": 0.0, "a3": 0.0, "gain": 1.0}
        free = dict(zip(self.kind.coefficients, self.coefficients, strict=True))
        return neutral | _FIXED_COEFFICIENTS.get(self.kind, {}) | free


@dataclass(frozen=True)
class Signal:
    """One axis or norm of a sensor, raw or through the program's filter of that index."""

    sensor: Sensor
    axis: Axis
    filter: int | None = None

    def __str__(self) -> str:
        raw = f"{self.sensor}_{self.axis}"
        return raw if self.filter is None else f"{raw}_filter{self.filter + 1}"


@dataclass(frozen=True)
class Feature:
    """A statistic of one signal over the window.

    `absolute` applies to the result. `threshold` is for counts, `coefficients` for recursive features.
    """

    kind: FeatureKind
    signal: Signal
    absolute: bool = False
    threshold: float = 0.0
    coefficients: tuple[float, ...] = ()
    to_fifo: bool = False
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", float16.nearest(self.threshold))
        object.__setattr__(self, "coefficients", tuple(map(float16.nearest, self.coefficients)))


@dataclass(frozen=True)
class Value:
    """One number that trees can test: a column of the feature table."""

    name: str
    feature: Feature


@dataclass(frozen=True)
class Leaf:
    result: int


@dataclass(frozen=True)
class Node:
    """The test `values[value] <= threshold`. A child is a leaf or the index of a node in the same tree."""

    value: int
    threshold: float
    le: Leaf | int
    gt: Leaf | int

    def __post_init__(self) -> None:
        object.__setattr__(self, "threshold", float16.nearest(self.threshold))


@dataclass(frozen=True)
class Tree:
    """A decision tree and its meta-classifier.

    `nodes` is in pre-order, `le` side first, as `preorder` leaves it. `labels` pairs result codes with class
    names. `end_counters` has one entry per subgroup of results; trailing zeros are dropped. `pins` lists the
    interrupt pins (1, 2) that a change of output drives. `events` names the classes that are short events.
    """

    nodes: tuple[Node, ...]
    labels: tuple[tuple[int, str], ...] = ()
    end_counters: tuple[int, ...] = ()
    pins: tuple[int, ...] = (1,)
    name: str = field(default="", compare=False)
    events: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        counters = list(self.end_counters)
        while counters and counters[-1] == 0:
            counters.pop()
        object.__setattr__(self, "end_counters", tuple(counters))
        object.__setattr__(self, "labels", tuple(sorted(self.labels)))
        object.__setattr__(self, "nodes", tuple(self.nodes))
        object.__setattr__(self, "pins", tuple(sorted(set(self.pins))))

    @property
    def results(self) -> tuple[int, ...]:
        """The codes that its leaves give, in rising order."""
        children = (child for node in self.nodes for child in (node.le, node.gt))
        return tuple(sorted({child.result for child in children if isinstance(child, Leaf)}))

    def label(self, code: int) -> str:
        """Return the class name of a result code, or "" where it has none."""
        return dict(self.labels).get(code, "")


@dataclass(frozen=True)
class Program:
    """All that one part is set up to do. `rate` is the core's, in Hz, and `window` is in samples.

    An input is on when it has settings. `external` is the sensitivity of an external sensor, in its unit
    per count. `latched` holds interrupts until they are read. `name` and `board` are those of the generated
    firmware. Two programs are equal if they make the sensor do the same, with the same class names.
    """

    device: str
    rate: float
    window: int
    acc: SensorSettings
    gyro: SensorSettings | None = None
    high_g: SensorSettings | None = None
    external: float | None = None
    filters: tuple[Filter, ...] = ()
    features: tuple[Feature, ...] = ()
    trees: tuple[Tree, ...] = ()
    latched: bool = False
    name: str | None = field(default=None, compare=False)
    board: Board | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", self.device.upper())
        for name in ("filters", "features", "trees"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if self.external is not None:
            object.__setattr__(self, "external", float16.nearest(self.external))

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        """The inputs that are on, in slot order."""
        inputs = zip(Sensor, (self.acc, self.gyro, self.external, self.high_g), strict=True)
        return tuple(sensor for sensor, settings in inputs if settings is not None)

    @property
    def sensors_read(self) -> tuple[Sensor, ...]:
        """The inputs that a feature or filter reads: the ones that a log must hold."""
        read = {feature.signal.sensor for feature in self.features} | {f.sensor for f in self.filters}
        return tuple(sensor for sensor in Sensor if sensor in read)

    @property
    def slot_count(self) -> int:
        """How many signals the core keeps: each input's axes and norms, and each filter's outputs."""
        return SLOTS_PER_SENSOR * len(self.sensors) + sum(len(f.axes) for f in self.filters)

    def settings(self, sensor: Sensor) -> SensorSettings | None:
        """Return how a sensor runs: None if it is off, or external."""
        return {Sensor.ACC: self.acc, Sensor.GYRO: self.gyro, Sensor.HIGH_G: self.high_g}.get(sensor)

    @property
    def values(self) -> tuple[Value, ...]:
        """The numbers that `Node.value` indexes. Unnamed features are named after place and meaning."""
        values: list[Value] = []
        for feature in self.features:
            meaning = f"{'abs_' if feature.absolute else ''}{feature.kind}_{feature.signal}"
            name = feature.name or f"F{len(values) + 1}_{meaning}"
            values += [Value(name + suffix, feature) for suffix in feature.kind.value_suffixes]
        return tuple(values)


def reachable(read: Callable[[int], Node], root: int) -> dict[int, Node]:
    """Return the nodes that `root` reaches, by index and in pre-order. `read` gives the node at an index."""
    nodes: dict[int, Node] = {}
    pending = [root]
    while pending:
        if (index := pending.pop()) in nodes:
            raise MlcError(f"node {index} is reached twice, so the links loop or join")
        nodes[index] = node = read(index)
        pending += [child for child in (node.gt, node.le) if not isinstance(child, Leaf)]
    return nodes


def preorder(nodes: Sequence[Node] | Mapping[int, Node], root: int = 0) -> tuple[Node, ...]:
    """Return the nodes that `root` reaches, renumbered in the order in which the sensor stores them."""
    try:
        found = reachable((nodes if isinstance(nodes, Mapping) else dict(enumerate(nodes))).__getitem__, root)
    except KeyError as missing:
        raise MlcError(f"the tree links to node {missing.args[0]}, which does not exist") from None
    places: dict[Leaf | int, Leaf | int] = {index: place for place, index in enumerate(found)}
    return tuple(replace(n, le=places.get(n.le, n.le), gt=places.get(n.gt, n.gt)) for n in found.values())
