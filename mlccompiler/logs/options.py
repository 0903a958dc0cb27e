"""What a user says about their logs: the `[logs]` table of mlc.toml, and the same on the command line."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ..support.schema import comma_separated
from .names import meaning_of
from .units import parse_units


def _without(unit: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value.lower().strip().removesuffix(unit).strip() if isinstance(value, str) else value
    )


def _both_ends(value: object) -> object:
    ends = comma_separated(value)
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    return ends * 2 if len(ends) == 1 else ends


# Lists may also be written as one string with commas, as on the command line.
_Words = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]
_Name = Annotated[str, Field(min_length=1)]
_Seconds = Annotated[float, Field(ge=0, le=1e9), _without("s")]
_Hertz = Annotated[float, Field(ge=0.01, le=1e6), _without("hz")]
_STRICT = ConfigDict(
    extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
)


class Span(BaseModel):
    """A labelled part of a log, in seconds from its first sample. With no `end` it runs to the last."""

    model_config = _STRICT

    log: _Name
    label: _Name
    start: _Seconds = 0.0
    end: _Seconds | None = None
    group: _Name | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the span ends at {self.end:g} s, which is not after its start")
        return self


class LogOptions(BaseModel):
    """How to read logs. docs/data.md describes each option."""

    model_config = _STRICT

    log_rate: _Hertz | None = None
    columns: _Words = ()
    units: _Words = ()
    check_units: bool = True
    axes: _Words = ()
    label_column: _Name | None = None
    group_column: _Name | None = None
    rename: dict[_Name, _Name] = {}
    merge: dict[_Name, _Words] = {}
    ignore: _Words = ()
    trim: Annotated[tuple[_Seconds, _Seconds], BeforeValidator(_both_ends)] = (0.0, 0.0)
    spans: tuple[Span, ...] = ()

    @field_validator("units")
    @classmethod
    def _known_units(cls, units: tuple[str, ...]) -> tuple[str, ...]:
        parse_units(units)
        return units

    @field_validator("columns")
    @classmethod
    def _known_sensors(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        unknown = [name for name in columns if meaning_of(name) is None and name.lower().endswith(("y", "z"))]
        if {name[-1].lower() for name in unknown} == {"y", "z"}:
            raise ValueError(
                f"{unknown[0]} names no sensor; write as in acc_y, gyro_y or mag_y, or - to skip it"
            )
        return columns

    @field_validator("axes")
    @classmethod
    def _each_axis_once(cls, axes: tuple[str, ...]) -> tuple[str, ...]:
        axes = tuple(axis.lower().removeprefix("+") for axis in axes)
        if axes and sorted(axis.removeprefix("-") for axis in axes) != ["x", "y", "z"]:
            raise ValueError("name each of x, y and z once, with its sign, as in y,-x,z")
        return axes

    @model_validator(mode="after")
    def _one_new_name_each(self) -> Self:
        names = self.new_names
        for new, olds in [*self.merge.items(), *((new, [old]) for old, new in self.rename.items())]:
            for old in olds:
                if names[old] != new:
                    raise ValueError(f"the class {old!r} is to become both {new!r} and {names[old]!r}")
        return self

    @property
    def new_names(self) -> dict[str, str]:
        """For each class that is merged or renamed, what it becomes."""
        return {old: new for new, olds in self.merge.items() for old in olds} | self.rename

    def over(self, base: "LogOptions") -> "LogOptions":
        """`base`, with each option that was set here in place of its own."""
        changes: dict[str, Any] = {name: getattr(self, name) for name in self.model_fields_set}
        return base.model_copy(update=changes)
