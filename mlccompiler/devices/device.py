"""What is known of one part."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal

from ..support.errors import MlcError
from .sensor import Bits, SensorFacts
from .terms import RANGE_UNITS, SENSOR_NAMES, Axis, FeatureKind, Sensor, SensorSettings

Grade = Literal["confirmed", "inferred", "unknown"]

# Real sensors run up to 7% off their nominal rate, and features count samples, not seconds.
RATE_TOLERANCE = 0.10


def is_near(measured: float, rate: float) -> bool:
    """Tell whether samples at `measured` Hz can feed a core at `rate` Hz without resampling."""
    return abs(measured - rate) <= RATE_TOLERANCE * rate * (1 + 1e-9)


def listed(numbers: Iterable[float]) -> str:
    return ", ".join(f"{number:g}" for number in numbers)


@dataclass(frozen=True)
class MemoryMap:
    """Where a family keeps a program, and the writes around it. `families/common.toml` explains each."""

    bank_register: int
    header: int
    program_start: int
    highest_address: int
    node_size: int
    has_mode_byte: bool
    rate_register: int
    rate_filler: int
    result_register: int
    first_result_number: int
    machine_output_register: int
    pin_routes: tuple[Bits, ...]
    stop: tuple[tuple[int, ...], ...]
    after_start: tuple[Bits, ...]
    fifo_enable: tuple[Bits, ...]
    fifo_always: bool
    start_order: tuple[int, ...]
    always_written: tuple[int, ...]
    default_external: float
    unused_bytes: tuple[int, ...]
    harmless_writes: tuple[Bits, ...]
    high_g_word: int = 0

    @property
    def separate_nodes(self) -> bool:
        """Whether nodes have a memory of their own."""
        return self.node_size == 8


@dataclass(frozen=True, eq=False, repr=False)
class Device:
    """One part. `rates` are the core's confirmed ones in Hz; `all_rates` has every one, in code order."""

    name: str
    family: str
    rates: tuple[float, ...]
    all_rates: tuple[float, ...]
    acc_axes: tuple[Axis, ...]
    acc_slots: tuple[Axis, ...]
    acc_unit: float
    conversion: Literal["truncate", "fixed14"]
    max_trees: int
    max_nodes: int
    max_features: int
    max_slots: int
    max_window: int
    max_end_counter: int
    result_count: int
    subgroups: int
    subgroup_widths: tuple[int, ...]
    pins: tuple[int, ...]
    linux_driver: str
    linux_waits: bool
    sensors: Mapping[Sensor, SensorFacts]
    evidence: Mapping[str, Grade]
    layout: MemoryMap

    def __repr__(self) -> str:
        return f"<Device {self.name}>"

    def ranges(self, sensor: Sensor) -> tuple[float, ...]:
        """Return the full scales in g or dps, rising: none where the part lacks the sensor."""
        return tuple(self.sensors[sensor].ranges) if sensor in self.sensors else ()

    @property
    def acc_ranges(self) -> tuple[float, ...]:
        return self.ranges(Sensor.ACC)

    @property
    def gyro_ranges(self) -> tuple[float, ...]:
        return self.ranges(Sensor.GYRO)

    @property
    def power_modes(self) -> tuple[str, ...]:
        """The names of the accelerometer's power modes."""
        return tuple(self.sensors[Sensor.ACC].powers)

    @property
    def confirmed_features(self) -> tuple[FeatureKind, ...]:
        return tuple(kind for kind in FeatureKind if self.evidence[kind] == "confirmed")

    @property
    def confirmed_filter_sensors(self) -> tuple[Sensor, ...]:
        return tuple(sensor for sensor in Sensor if self.evidence[f"{sensor}_filters"] == "confirmed")

    @property
    def confirmed_acc_xyz_filters(self) -> bool:
        """Whether features may read X and Z of a filter on the accelerometer's three axes."""
        return self.evidence["acc_xyz_filter_order"] == "confirmed"

    def sensitivity(self, sensor: Sensor, range: float) -> float:
        """Return the mg or mdps per count at a full scale in g or dps."""
        self._refuse(self._range_fault(sensor, range))
        return self.sensors[sensor].ranges[range].sensitivity

    def subgroup(self, code: int) -> int:
        """Return the index of the end counter that smooths this result code."""
        return code // self.subgroup_widths[0] % self.subgroups

    def subgroup_codes(self, subgroup: int) -> tuple[int, ...]:
        """Return the codes that are in this subgroup under every reading of the part's rule."""
        return tuple(
            code
            for code in range(self.result_count)
            if all(code // width % self.subgroups == subgroup for width in self.subgroup_widths)
        )

    def result_codes(self, n_classes: int) -> tuple[int, ...]:
        """Choose rising codes for the sorted class names: spread over the subgroups, and 0 only last."""
        if n_classes > self.result_count:
            raise MlcError(
                f"{n_classes} classes do not fit: a tree of {self.name} has {self.result_count} results",
                "Merge some classes, or leave some out.",
            )
        groups = [[code for code in self.subgroup_codes(g) if code] for g in range(self.subgroups)]
        # Only the first four end counters have a confirmed place, so their subgroups fill first.
        dealt = chain(*zip_longest(*groups[:4]), *zip_longest(*groups[4:]), range(1, self.result_count))
        return tuple(sorted([*dict.fromkeys(filter(None, dealt)), 0][:n_classes]))

    def assign_codes(
        self, names: Collection[str], stated: Mapping[str, int], reserved: Collection[int] = ()
    ) -> dict[str, int]:
        """Give each class a result code: the stated one, else the default for its place in sorted order.

        No class gets a `reserved` code by default.
        """
        own = {name: code for name, code in stated.items() if name in names}
        for name, code in own.items():
            if code >= self.result_count or list(own.values()).count(code) > 1:
                raise MlcError(
                    f"the class {name} cannot have the code {code}",
                    f"Give each class of a tree its own, from 0 to {self.result_count - 1}.",
                )
        usual = [code for code in self.result_codes(len(names) + len(reserved)) if code not in reserved]
        codes = {n: c for n, c in zip(sorted(names), usual, strict=False) if c not in own.values()} | own
        for name in sorted(set(names) - set(codes)):
            taken = {*codes.values(), *reserved}
            codes[name] = next(c for c in (*usual, *range(1, self.result_count), 0) if c not in taken)
        return codes

    def sensor_settings(
        self, sensor: Sensor, core_rate: float, range: float, power: str = "high-performance"
    ) -> SensorSettings:
        """Choose the slowest output data rate that feeds the core, in the nearest power mode it has."""
        self._refuse(self._range_fault(sensor, range))
        modes = self.sensors[sensor].powers
        if power in self.power_modes and power not in modes:
            power = "low-power" if "low-power" in power and "low-power" in modes else next(iter(modes))
        rates = modes[power].rates if power in modes else {}
        settings = SensorSettings(next((r for r in rates if r >= core_rate), core_rate), range, power)
        self._refuse(self.settings_fault(sensor, settings))
        return settings

    def settings_fault(self, sensor: Sensor, settings: SensorSettings) -> str:
        """Say why the sensor cannot run with these settings, or return "" if it can."""
        if fault := self._range_fault(sensor, settings.range):
            return fault
        subject, modes = f"the {SENSOR_NAMES[sensor]} of {self.name}", self.sensors[sensor].powers
        if settings.power not in modes:
            return f"{subject} has no power mode {settings.power!r}: choose from {', '.join(modes)}"
        if settings.rate and settings.rate not in modes[settings.power].rates:
            rates = listed(modes[settings.power].rates)
            return f"{subject} cannot run at {settings.rate:g} Hz in {settings.power} mode: it has {rates} Hz"
        return ""

    def _range_fault(self, sensor: Sensor, range: float) -> str:
        if sensor not in self.sensors:
            return f"{self.name} has no {SENSOR_NAMES[sensor]}: choose another part, or do without it"
        if range not in self.ranges(sensor):
            return (
                f"the {SENSOR_NAMES[sensor]} of {self.name} has no range of {range:g} {RANGE_UNITS[sensor]}: "
                f"choose from {listed(self.ranges(sensor))}"
            )
        return ""

    @staticmethod
    def _refuse(fault: str) -> None:
        if fault:
            raise MlcError(fault)
