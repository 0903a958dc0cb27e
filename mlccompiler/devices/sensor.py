"""How one sensor's output data rate, full scale and power mode are set in the registers of the user bank."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .terms import SensorSettings

# A register and some of its bits.
Bits = tuple[int, int]


@dataclass(frozen=True)
class FullScale:
    """One full scale. `sensitivity` is in mg or mdps per count; the core scales by the float16 `word`."""

    bits: int
    sensitivity: float
    word: int = 0


@dataclass(frozen=True)
class PowerMode:
    """One power mode. `rates` maps Hz, rising, to bits. A mode that is `alone` needs the gyroscope off."""

    rates: Mapping[float, int]
    bits: tuple[Bits, ...] = ()
    alone: bool = False


def merge_bits(parts: Iterable[Bits]) -> dict[int, int]:
    """Combine the bits of each register into one value."""
    registers: dict[int, int] = {}
    for register, bits in parts:
        registers[register] = registers.get(register, 0) | bits
    return registers


@dataclass(frozen=True)
class SensorFacts:
    """The register fields and settings of one sensor. A rate of 0 stands for a sensor that is left off."""

    rate_field: Bits
    range_field: Bits
    ranges: Mapping[float, FullScale]
    powers: Mapping[str, PowerMode]
    fixed_bits: tuple[Bits, ...] = ()

    @property
    def reset_power(self) -> str:
        return next(name for name, mode in self.powers.items() if not mode.bits)

    @property
    def idle_bits(self) -> tuple[Bits, ...]:
        """Its bits while it is off: the lowest full-scale code, since 0 is reserved on some parts."""
        return (*self.fixed_bits, (self.range_field[0], min(r.bits for r in self.ranges.values())))

    @property
    def power_masks(self) -> dict[int, int]:
        return merge_bits(bits for mode in self.powers.values() for bits in mode.bits)

    def to_bits(self, settings: SensorSettings) -> tuple[Bits, ...]:
        mode = self.powers[settings.power]
        rate = (self.rate_field[0], mode.rates[settings.rate] if settings.rate else 0)
        return (rate, (self.range_field[0], self.ranges[settings.range].bits), *mode.bits, *self.fixed_bits)

    def from_registers(self, registers: Mapping[int, int]) -> SensorSettings | None:
        """Decode the settings, or return None if the part has none such. Unwritten registers are 0."""

        def field(register: int, mask: int) -> int:
            return registers.get(register, 0) & mask

        power_bits = {r: field(r, mask) for r, mask in self.power_masks.items() if field(r, mask)}
        choices = (
            SensorSettings(rate, full_scale, name)
            for full_scale, facts in self.ranges.items()
            if facts.bits == field(*self.range_field)
            for name, mode in self.powers.items()
            if dict(mode.bits) == power_bits
            for rate, bits in {0.0: 0, **mode.rates}.items()
            if bits == field(*self.rate_field)
        )
        return next(choices, None)
