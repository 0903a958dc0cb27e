"""What a user says about a build: the keys of mlc.toml, and the same on the command line and in the API."""

import re
from numbers import Integral
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, field_validator

from ..formats.signal_tables import FeatureTable, FilterTable
from ..logs import LogOptions
from ..program import Sensor
from ..support.schema import Folded, Hertz, Number, OneOrMore, Schema, Whole, comma_separated, folded, in_unit

_DURATION = re.compile(r"([0-9]{1,9}(?:[.,][0-9]*)?|[.,][0-9]+)\s*(s|sec|seconds?|ms)")
_Positive = Field(gt=0)


def _seconds(value: object) -> object:
    """Text such as "2s" or "500 ms" as a number."""
    found = _DURATION.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    return float(found[1].replace(",", ".")) / (1000 if found[2] == "ms" else 1) if found else value


def _as_merges(classes: object) -> object:
    return {name: [name] for name in classes} if isinstance(classes, list | tuple) else classes


_Seconds = Annotated[Number, BeforeValidator(_seconds)]
# Classes may be numbered, in arrays and in a label column alike.
_Name = Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, Integral) else name)]
_Names = Annotated[tuple[_Name, ...], OneOrMore]


class TreeOptions(Schema):
    """One of several trees. `classes` lists those that it tells apart, or maps new ones to the data's."""

    name: str = ""
    data: str | None = None
    classes: Annotated[dict[_Name, _Names], BeforeValidator(_as_merges)] = {}


class BuildOptions(Schema):
    """docs/project-file.md describes each option."""

    device: str | None = None
    rate: Annotated[Hertz, _Positive] | None = None
    power: str | None = None
    acc_range: Annotated[float, in_unit("g")] | None = None
    gyro_range: Annotated[float, in_unit("dps")] | None = None
    ext_sensitivity: Annotated[Number, Field(gt=1e-7, le=60_000)] = 0.0015  # gauss per count of a LIS2MDL
    sensors: Annotated[tuple[Annotated[Sensor, Folded], ...], BeforeValidator(comma_separated)] = ()
    window: int | str | None = None
    max_latency: Annotated[_Seconds, Field(gt=0, le=1e9)] | None = None
    max_nodes: Annotated[Whole, _Positive] | None = None
    meta: bool = True
    filter_bank: bool = True
    any_orientation: bool = False
    tilt: Annotated[float, in_unit("°"), Field(ge=0, le=180)] = 0.0
    events: _Names = ()
    event_times: dict[str, Annotated[tuple[_Seconds, ...], OneOrMore, Field(min_length=1, max_length=2)]] = {}
    miss_weight: Annotated[Number, Field(ge=0.01, le=100)] = 1.0
    codes: dict[_Name, Annotated[Whole, Field(ge=0, le=255)]] = {}
    trees: Annotated[tuple[TreeOptions, ...], OneOrMore] = ()
    filters: dict[str, FilterTable] = {}
    features: dict[str, FeatureTable] = {}
    pins: Annotated[tuple[Literal[1, 2], ...], OneOrMore] = (1,)
    latched: bool = False
    effort: Annotated[Literal["fast", "normal", "thorough"], Folded] = "normal"
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    name: str | None = None
    board: str | None = None
    report: bool = True
    logs: LogOptions = Field(default_factory=LogOptions)

    @field_validator("window", mode="before")
    @classmethod
    def _samples_or_seconds(cls, window: object) -> object:
        text = str(window).strip().lower().removesuffix("samples").strip()
        if re.fullmatch("[0-9]{1,9}", text):
            return int(text)
        if window is None or _DURATION.fullmatch(text):
            return window
        raise ValueError(
            f'{window!r} is neither whole samples, as in 52, nor a time with its unit, as in "2s"'
        )

    @field_validator("event_times")
    @classmethod
    def _run_forward(cls, times: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        for log, seconds in times.items():
            if not 0 <= seconds[0] <= seconds[-1] < 1e9:
                raise ValueError(f"the times of {log} must be seconds from its start, the earlier first")
        return times

    @field_validator("logs", mode="before")
    @classmethod
    def _fold_log_keys(cls, logs: object) -> object:
        return {folded(key): value for key, value in logs.items()} if isinstance(logs, dict) else logs

    def window_samples(self, rate: float) -> int | None:
        if isinstance(self.window, str):
            return round(cast(float, _seconds(self.window)) * rate)
        return self.window

    def with_logs(self, logs: LogOptions) -> Self:
        return self.model_copy(update={"logs": logs})

    def over(self, base: Self) -> Self:
        """`base`, with each option that was set here in place of its own."""
        changes: dict[str, Any] = {name: getattr(self, name) for name in self.model_fields_set}
        return base.model_copy(
            update=changes | {"logs": self.logs.over(base.logs), "codes": base.codes | self.codes}
        )
