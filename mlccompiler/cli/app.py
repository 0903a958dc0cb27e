"""The `mlcc` application that commands register on, and the arguments that they share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.durations import parse_seconds
from ..support.errors import MlcError
from ..version import VERSION

app = typer.Typer(
    name="mlcc",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

ConfigArgument = Annotated[
    Path, typer.Argument(metavar="CONFIG", help="A .ucf, .json, .h, .bin, program.toml or build folder.")
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", metavar="PART", help="The part, where the input does not name it.")
]
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="A data folder or a project.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace files that mlcc did not write, or that were edited since.")
]


def html_name(output: Path | None) -> Path | None:
    if (
        output
        and output.suffix.lower() not in (".html", ".htm")
        and not (output.is_char_device() or output.is_fifo())
    ):
        raise MlcError(f"the page is HTML, and {output} is not named as such", "End its name in .html.")
    return output


def time_option(flag: str, help: str) -> Any:
    """Declare an option that takes a time such as 2s or 500ms, and gives it in seconds."""

    def parse(stated: str) -> float:
        try:
            return parse_seconds(stated)
        except ValueError as error:
            raise MlcError(f"{flag}: {error}") from error

    return typer.Option(flag, metavar="TIME", parser=parse, help=help)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mlccompiler {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn labelled motion logs into a configuration for the Machine Learning Core of ST's sensors."""
