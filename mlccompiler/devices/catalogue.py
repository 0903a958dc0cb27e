"""Reading the family files."""

import math
import re
import tomllib
from difflib import get_close_matches
from functools import cache, reduce
from pathlib import Path
from typing import Any

from ..support.errors import MlcError
from .device import Device, MemoryMap
from .sensor import PowerMode, Range, SensorFacts
from .terms import Axis, Sensor

_FAMILIES = Path(__file__).parent / "families"
_Table = dict[str, Any]


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read(name: str) -> _Table:
    return dict(_frozen(tomllib.loads((_FAMILIES / f"{name}.toml").read_text(encoding="utf-8"))))


def _merged(base: _Table, more: _Table) -> _Table:
    return base | {k: _merged(base.get(k, {}), v) if isinstance(v, dict) else v for k, v in more.items()}


def _power_mode(mode: _Table, sensor: _Table) -> PowerMode:
    limit = min(table.get("max_rate", math.inf) for table in (mode, sensor))
    rates = sorted(mode.get("rates", sensor["rates"]) + mode.get("more_rates", ()))
    allowed = {float(rate): bits for rate, bits in rates if rate <= limit}
    return PowerMode(mode.get("bits", ()), allowed, mode.get("alone", False))


def _sensor_facts(table: _Table) -> SensorFacts:
    return SensorFacts(
        table["rate_field"],
        table["range_field"],
        table.get("fixed_bits", ()),
        {float(full_scale): Range(*facts) for full_scale, *facts in table["ranges"]},
        {mode["name"]: _power_mode(mode, table) for mode in table["powers"]},
    )


def _device(name: str, facts: _Table) -> Device:
    tables = {sensor: facts.pop(sensor, {}) for sensor in Sensor}
    rates = tuple(map(float, facts.pop("rates")))
    max_confirmed_rate = facts.pop("max_confirmed_rate", math.inf)
    return Device(
        name=name,
        rates=tuple(rate for rate in rates if rate <= max_confirmed_rate),
        all_rates=rates,
        acc_axes=tuple(map(Axis, facts.pop("acc_axes"))),
        acc_slots=tuple(map(Axis, facts.pop("acc_slots"))),
        sensors={sensor: _sensor_facts(table) for sensor, table in tables.items() if table.get("ranges")},
        layout=MemoryMap(**facts.pop("layout")),
        **facts,
    )


@cache
def _catalogue() -> dict[str, Device]:
    devices = {}
    common = _read("common")
    for family in map(_read, "abcd"):
        parts, kinds = family.pop("parts"), family.pop("kinds", {})
        for name, part in parts.items():
            kind = kinds.get(part.pop("like", None), {})
            devices[name] = _device(name, reduce(_merged, (common, family, kind, part)))
    return devices


def all_devices() -> tuple[Device, ...]:
    """Every supported part, family by family."""
    return tuple(_catalogue().values())


def get_device(name: str) -> Device:
    """The part of that name, in any letter case."""
    key = name.strip().upper()
    if key in _catalogue():
        return _catalogue()[key]
    near = get_close_matches(key, _catalogue(), n=3)
    guess = f"Did you mean {' or '.join(near)}? " if near else ""
    raise MlcError(
        f"{name!r} is not a part with a Machine Learning Core", f"{guess}`mlcc devices` lists all."
    )


def devices_named(text: str) -> list[str]:
    """The parts whose names stand in `text` as words, in order and once each."""
    return list(dict.fromkeys(word for word in re.findall("[A-Z0-9]+", text.upper()) if word in _catalogue()))
