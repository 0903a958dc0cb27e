"""Sets of options that several commands take, each handed over as one object."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from ..support.errors import MlcError

if TYPE_CHECKING:
    from pydantic import BaseModel

Command = Callable[..., None]
Model = TypeVar("Model", bound="BaseModel")


def option(name: str, kind: Any, metavar: str, help: str) -> inspect.Parameter:
    declared = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=help)
    annotation = Annotated[kind | None, declared]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def option_group(
    parameter: str, options: Sequence[inspect.Parameter], parse: Callable[[dict[str, Any]], object]
) -> Callable[[Command], Command]:
    """A decorator, for below `@app.command()`, that puts the options in place of a command's `parameter`.

    Annotate that parameter with a string, so that the command's module stays quick to import.
    """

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


def pairs(name: str, stated: Sequence[str], example: str) -> list[list[str]]:
    """The two sides of each value of a repeatable option."""
    if not all("=" in pair for pair in stated):
        raise MlcError(f"--{name} needs an equals sign", f"Write it as in --{name} {example}.")
    return [pair.rsplit("=", 1) for pair in stated]


def _as_typed(name: str, value: object) -> str:
    """A repeatable option fills a key that may be its plural."""
    if isinstance(value, dict):
        return " ".join(f"--{name.removesuffix('s')} {key}={each}" for key, each in value.items())
    return f"--{name.replace('_', '-')} {value}"


def parsed(model: type[Model], given: dict[str, Any]) -> Model:
    """A fault is reported with the option that has it."""
    from pydantic import ValidationError

    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{_as_typed(str(name), given[str(name)])}: " for name in fault["loc"][:1])
        raise MlcError(where + fault["msg"].removeprefix("Value error, ")) from error
