"""What a user says about a build: the keys of mlc.toml, and the same on the command line and in the API."""

from numbers import Integral
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator

from ..learn.options import TrainingOptions
from ..logs import LogOptions
from ..support.durations import Seconds
from ..support.schema import OneOrMore, Schema, Whole, comma_separated, option


def _as_merges(classes: object) -> object:
    return {name: [name] for name in classes} if isinstance(classes, list | tuple) else classes


def _as_tree(stated: object) -> object:
    if not isinstance(stated, str):
        return stated
    name, equals, classes = stated.partition("=")
    if not equals:
        raise ValueError("a tree needs an equals sign, as in face=up,down")
    return {"name": name, "classes": comma_separated(classes)}


# Classes may be numbered, in arrays and in a label column alike.
_Name = Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, Integral) else name)]
_Names = Annotated[tuple[_Name, ...], OneOrMore]


class TreeOptions(Schema):
    """One of several trees. `classes` lists those that it tells apart, or maps new ones to the data's."""

    name: str = ""
    data: str | None = None
    classes: Annotated[dict[_Name, _Names], BeforeValidator(_as_merges)] = {}


class TaskOptions(Schema):
    """What the classes mean, and which tree has which. Scoring needs these as much as training does."""

    events: _Names = option(
        (), "CLASS", "This class is a short event, such as a fall.", "event", repeatable=True
    )
    event_times: dict[str, Annotated[tuple[Seconds, ...], OneOrMore, Field(min_length=1, max_length=2)]] = {}
    codes: dict[_Name, Annotated[Whole, Field(ge=0, le=255)]] = option(
        {}, "CLASS=N", "The result code of a class.", "code", repeatable=True
    )
    trees: Annotated[tuple[Annotated[TreeOptions, BeforeValidator(_as_tree)], ...], OneOrMore] = option(
        (), "NAME=A,B", "One of several trees, and the classes that it tells apart.", "tree", repeatable=True
    )

    @field_validator("event_times")
    @classmethod
    def _run_forward(cls, times: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        for log, seconds in times.items():
            if seconds[0] > seconds[-1]:
                raise ValueError(f"the times of {log} must be seconds from its start, the earlier first")
        return times


class OutputOptions(Schema):
    """What goes into a build folder."""

    name: str | None = option(None, "NAME", "The prefix of C symbols. Default: as last built, else mlc.")
    board: str | None = option(
        None,
        "BOARD",
        "The board of the generated firmware. Default: as last built, else i2c.",
    )
    report: bool = option(True, "", "Do not write report.html.")


class BuildOptions(OutputOptions, TaskOptions, TrainingOptions):
    """All options of a build. docs/project-file.md describes each."""

    logs: LogOptions = Field(default_factory=LogOptions)

    def over(self, base: Self) -> Self:
        """Copy `base`, with each option that was set here in place of its own."""
        changes: dict[str, Any] = {name: getattr(self, name) for name in self.model_fields_set}
        logs = base.logs.model_copy(
            update={name: getattr(self.logs, name) for name in self.logs.model_fields_set}
        )
        return base.model_copy(update=changes | {"logs": logs, "codes": base.codes | self.codes})
