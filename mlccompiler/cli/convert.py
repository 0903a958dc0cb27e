"""`mlcc convert`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from .. import formats
from .app import ConfigArgument, DeviceOption, ForceOption, JsonOption, app
from .output import say, say_json


@app.command()
def convert(
    config: ConfigArgument,
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="FILE", help="File to write: .ucf, .json, .h, .bin, .toml, .txt."),
    ],
    device: DeviceOption = None,
    to_device: Annotated[str | None, Option(metavar="PART", help="Move the program to this part.")] = None,
    with_tree: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Put in a tree from Weka, Unico or MEMS Studio text. Repeatable."),
    ] = None,
    tree: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Tree to write to a .txt, or first to replace with --with-tree."),
    ] = None,
    header_style: Annotated[
        str | None, Option(metavar="STYLE", help="C header: current, legacy or legacy-ext. Default: current.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Prefix of C symbols. Default: the file's name.")
    ] = None,
    drop: Annotated[
        bool, Option("--drop", help="Drop writes and waits that the output cannot hold.")
    ] = False,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Convert a configuration to another format or part. The output's extension names its format."""
    result = formats.convert(
        config,
        output,
        device=device,
        to_device=to_device,
        trees=with_tree or (),
        tree=tree,
        header_style=header_style,
        name=name,
        drop=drop,
        force=force,
    )
    commands = ["", *result.commands] if result.commands else []
    if as_json:
        say_json({"output": str(output), **asdict(result), "commands": commands})
    else:
        say(
            "\n".join([f"wrote {output} for {result.device}", *(f"- {c}" for c in result.changes), *commands])
        )
