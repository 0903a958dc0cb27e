"""What a user says about their logs: the `[logs]` table of mlc.toml, and the same on the command line."""

from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ..support.durations import Seconds
from ..support.schema import Hertz, Schema, comma_separated, option
from .names import meaning_of
from .units import parse_units


def _both_ends(value: object) -> object:
    ends = comma_separated(value)
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    return ends * 2 if len(ends) == 1 else ends


# Lists may also be written as one string with commas, as on the command line.
_Words = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]
_Name = Annotated[str, Field(min_length=1)]


class Span(Schema):
    """A labelled part of a log, in seconds from its first sample. With no `end` it runs to the last."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    log: _Name
    label: _Name
    start: Seconds = 0.0
    end: Seconds | None = None
    group: _Name | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the span ends at {self.end:g} s, which is not after its start")
        return self


class LogOptions(Schema):
    """How to read logs. docs/data.md describes each option."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    log_rate: Annotated[Hertz, Field(ge=0.01, le=1e6)] | None = option(
        None, "HZ", "Take the rows as evenly spaced at this rate, whatever their times say."
    )
    columns: _Words = option(
        (), "NAMES", "What each column holds, as in time,acc_x,acc_y,acc_z; - skips one."
    )
    units: _Words = option((), "UNITS", "The units of the logs, as in g,dps,ms, or 0.061mg for raw counts.")
    check_units: bool = option(True, "", "Accept values that do not look like their unit.", "no-unit-check")
    axes: _Words = option((), "X,Y,Z", "The log's axes that lie along the sensor's X, Y and Z, as in y,-x,z.")
    label_column: _Name | None = option(None, "NAME", "The column that holds each row's class, or none.")
    group_column: _Name | None = option(
        None, "NAME", "The column that holds each row's person or run, or none."
    )
    rename: dict[_Name, _Name] = option({}, "OLD=NEW", "Rename a class.", repeatable=True)
    merge: dict[_Name, _Words] = option({}, "NEW=A,B", "Make one class of several.", repeatable=True)
    ignore: _Words = option((), "CLASS", "Leave out a class.", repeatable=True)
    trim: Annotated[tuple[Seconds, Seconds], BeforeValidator(_both_ends)] = option(
        (0.0, 0.0), "TIME", "Drop this much from both ends of each log, as in 2s, or START,END."
    )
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
        """The new name of each class that is merged or renamed."""
        return {old: new for new, olds in self.merge.items() for old in olds} | self.rename
