"""Sets of options that several commands take, each handed over as one object."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from ..learn.options import TrainingOptions
from ..logs import LogOptions
from ..pipeline.options import BuildOptions, OutputOptions, TaskOptions
from ..support.errors import MlcError

Command = Callable[..., None]


def option(name: str, kind: Any, metavar: str, help: str) -> inspect.Parameter:
    """Declare one command-line option, which is None unless it is given."""
    declared = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=help)
    annotation = Annotated[kind | None, declared]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def option_group(
    parameter: str, options: Sequence[inspect.Parameter], parse: Callable[[dict[str, Any]], object]
) -> Callable[[Command], Command]:
    """Make a decorator, for below `@app.command()`, that puts the options in place of a `parameter`."""

    def decorate(command: Command) -> Command:
        own = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {each.name: arguments.pop(each.name) for each in options}
            command(**arguments, **{parameter: parse({k: v for k, v in given.items() if v is not None})})

        run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in (*own, *options)}
        return run

    return decorate


def model_options(
    parameter: str, model: type[BaseModel], *sources: type[BaseModel]
) -> Callable[[Command], Command]:
    """Make an `option_group` from the fields of the `sources` that `schema.option` declares.

    The command gets a `model`. Fields of `LogOptions` go under its `logs`, if it has that.
    """
    options, fields = [], {}
    for key, field in (item for source in sources for item in source.model_fields.items()):
        if isinstance(extra := field.json_schema_extra, dict):
            flag, metavar = str(extra["flag"] or "no_" * (field.default is True) + key), str(extra["metavar"])
            kind = bool if field.annotation is bool else list[str] if extra["repeatable"] else str
            help = f"{field.description}{' Repeatable.' if extra['repeatable'] else ''}"
            options.append(option(flag.replace("-", "_"), kind, metavar, help))
            fields[options[-1].name] = key, field.default, f"--{flag.replace('_', '-')}", metavar

    def parse(given: dict[str, Any]) -> BaseModel:
        document: dict[str, Any] = {}
        typed = {}
        for name, stated in given.items():
            key, default, flag, metavar = fields[name]
            table = document if key in model.model_fields else document.setdefault("logs", {})
            table[key] = _field_value(default, flag, metavar, stated)
            typed[key] = " ".join(
                f"{flag} {each}" for each in (stated if isinstance(stated, list) else [stated])
            )
        try:
            return model.model_validate(document)
        except ValidationError as error:
            fault = error.errors()[0]
            where = next((f"{typed[part]}: " for part in map(str, fault["loc"]) if part in typed), "")
            raise MlcError(where + fault["msg"].removeprefix("Value error, ")) from error

    return option_group(parameter, options, parse)


def _field_value(default: object, flag: str, metavar: str, stated: Any) -> object:
    """Convert what was typed: a switch reverses its field's default, and pairs such as A=B fill a table."""
    if not isinstance(default, dict):
        return not default if stated is True else stated
    if not all("=" in pair for pair in stated):
        raise MlcError(f"{flag} needs an equals sign", f"Write it as {flag} {metavar}.")
    return dict(pair.rsplit("=", 1) for pair in stated)


with_log_options = model_options("log_options", LogOptions, LogOptions)
with_scoring_options = model_options("options", BuildOptions, TaskOptions, LogOptions)
with_training_options = model_options("options", BuildOptions, TrainingOptions, TaskOptions, LogOptions)
with_build_options = model_options(
    "options", BuildOptions, TrainingOptions, TaskOptions, OutputOptions, LogOptions
)
