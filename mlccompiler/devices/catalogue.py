"""The catalogue of parts, read from `families/`."""

import math
import re
import tomllib
from difflib import get_close_matches
from functools import cache, reduce
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..support.errors import MlcError
from .device import Device
from .sensor import FullScale
from .terms import Sensor

_FAMILIES = Path(__file__).parent / "families"
_Table = dict[str, Any]


def _read(name: str) -> _Table:
    return tomllib.loads((_FAMILIES / f"{name}.toml").read_text(encoding="utf-8"))


def _merged(base: _Table, more: _Table) -> _Table:
    return base | {k: _merged(base.get(k, {}), v) if isinstance(v, dict) else v for k, v in more.items()}


def _power_mode(mode: _Table, sensor: _Table) -> _Table:
    limit = min(table.get("max_rate", math.inf) for table in (mode, sensor))
    rates = sorted(mode.get("rates", sensor["rates"]) + mode.get("more_rates", []))
    return mode | {"rates": {rate: bits for rate, bits in rates if rate <= limit}}


def _sensor(table: _Table) -> _Table:
    ranges = {full_scale: FullScale(*facts) for full_scale, *facts in table["ranges"]}
    return table | {"ranges": ranges, "powers": {m["name"]: _power_mode(m, table) for m in table["powers"]}}


def _device(name: str, facts: _Table) -> _Table:
    rates = [rate for rate in facts["rates"] if rate <= facts.get("max_confirmed_rate", math.inf)]
    sensors = {sensor: _sensor(facts[sensor]) for sensor in Sensor if facts.get(sensor, {}).get("ranges")}
    return facts | {"name": name, "rates": rates, "all_rates": facts["rates"], "sensors": sensors}


@cache
def _catalogue() -> dict[str, Device]:
    common, tables = _read("common"), {}
    for family in map(_read, "abcd"):
        for name, part in family["parts"].items():
            kind = family["kinds"][part["like"]] if "like" in part else {}
            tables[name] = _device(name, reduce(_merged, (common, family, kind, part)))
    return TypeAdapter(dict[str, Device]).validate_python(tables)


def all_devices() -> tuple[Device, ...]:
    """Return every supported part, family by family."""
    return tuple(_catalogue().values())


def get_device(name: str) -> Device:
    """Return the part of that name, in any letter case."""
    key = name.strip().upper()
    if key in _catalogue():
        return _catalogue()[key]
    near = get_close_matches(key, _catalogue(), n=3)
    guess = f"Did you mean {' or '.join(near)}? " if near else ""
    raise MlcError(
        f"{name!r} is not a part with a Machine Learning Core", f"{guess}`mlcc devices` lists all."
    )


def devices_named(text: str) -> list[str]:
    """Find the parts whose names are words of `text`, in order and once each."""
    return list(dict.fromkeys(word for word in re.findall("[A-Z0-9]+", text.upper()) if word in _catalogue()))
