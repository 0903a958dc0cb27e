"""The one parser of times, wherever a user gives one: `2`, `2s`, `2 sec`, `500ms` or `1.5 min`."""

import re
from typing import Annotated

from pydantic import BeforeValidator, PlainValidator

_DURATION = re.compile(r"([-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?)\s*([a-z]*)")
_MILLISECONDS = {
    unit: milliseconds
    for milliseconds, units in {
        1: "ms msec millisecond milliseconds",
        1000: "s sec secs second seconds",
        60_000: "min mins minute minutes",
        3_600_000: "h hr hour hours",
    }.items()
    for unit in units.split()
}
_LONGEST_SECONDS = 1e9


def parse_seconds(stated: object) -> float:
    """Convert a time to seconds. A bare number is seconds. Raises ValueError."""
    found = _DURATION.fullmatch(str(stated).strip().lower())
    if not found or (unit := _MILLISECONDS.get(found[2] or "s")) is None:
        raise ValueError(f"{repr(stated)[:60]} is not a time such as 2s, 500ms or 1.5min")
    number = float(found[1].replace(",", "."))
    seconds = number / 1000 if unit == 1 else number * (unit // 1000)
    if not 0 <= seconds <= _LONGEST_SECONDS:
        raise ValueError(f"{repr(stated)[:60]} is not a time from 0 to {_LONGEST_SECONDS:,.0f} s")
    return seconds


def _window(stated: object) -> int | str:
    text = str(stated).strip().lower().removesuffix("samples").strip()
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    # "2.0" is more likely seconds with the unit forgotten than two samples.
    found = _DURATION.fullmatch(text)
    if not found or found[2] not in _MILLISECONDS:
        raise ValueError(f'{repr(stated)[:60]} is neither whole samples, as in 52, nor a time such as "2s"')
    parse_seconds(text)
    return text


Seconds = Annotated[float, BeforeValidator(parse_seconds)]
# A number of samples, or a time with its unit.
WindowLength = Annotated[int | str, PlainValidator(_window)]


def window_samples(window: int | str, rate: float) -> int:
    """Convert a `WindowLength` to samples at `rate` Hz."""
    return window if isinstance(window, int) else round(parse_seconds(window) * rate)
