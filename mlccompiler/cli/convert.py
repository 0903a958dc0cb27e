"""`mlcc convert`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import MlcError, notes
from ..support.files import explained, read_text, write_bytes
from .app import ConfigArgument, DeviceOption, JsonOption, app
from .output import say, say_json

if TYPE_CHECKING:
    from ..image import Configuration
    from ..program import Program

_TREE_SUFFIX = ".txt"


@app.command()
def convert(
    config: ConfigArgument,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="FILE", help="A .ucf, .json, .h, .bin, .toml, or .txt for a tree."
        ),
    ],
    device: DeviceOption = None,
    to_device: Annotated[
        str | None, typer.Option(metavar="PART", help="Move the program to this part.")
    ] = None,
    with_tree: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Take a tree from Weka, Unico or MEMS Studio text. Repeatable."),
    ] = None,
    tree: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The tree to write as text, or the first that --with-tree replaces."
        ),
    ] = None,
    header_style: Annotated[
        str | None, typer.Option(metavar="STYLE", help="current (the default), legacy or legacy-ext.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Starts a header's symbols. By default, the file's."),
    ] = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Leave out writes that the output cannot hold.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Convert a configuration to another format or part. The output's extension names its format."""
    from ..formats import HeaderStyle, dump, read_source
    from ..formats.reading import source_files
    from ..formats.writing import REGISTER_SUFFIXES
    from ..support.errors import located

    suffix = output.suffix.lower()
    if suffix not in (*REGISTER_SUFFIXES, ".toml", _TREE_SUFFIX):
        raise MlcError(
            f"cannot tell which format {output} is to have", "End it in .ucf, .json, .h, .bin, .toml or .txt."
        )
    if suffix != ".h" and (header_style or name):
        raise MlcError("--header-style and --name are for headers", "End the output's name in .h.")
    if tree and suffix != _TREE_SUFFIX and not with_tree:
        raise MlcError("--tree goes with a .txt output or with --with-tree")
    style = (header_style or HeaderStyle.CURRENT).lower().replace("_", "-")
    source = read_source(config, device=device)
    _refuse_overwriting(output, [*source_files(config), *(with_tree or [])])
    changes: list[str] = []
    with located(config):
        if to_device or with_tree or suffix == ".toml":
            source = _program(source, drop, changes)
            source = _edited(source, with_tree or [], tree or 1, to_device, changes)
        if drop and suffix in REGISTER_SUFFIXES:
            source = _without_unheld_waits(source, suffix, style, changes)
        if suffix == _TREE_SUFFIX:
            data = _tree_text(source, tree)
        else:
            data = dump(source, suffix, name=name or output.stem, header_style=style)
    program = _checked(source)
    write_bytes(output, data)
    commands = _linux_commands(program, output) if suffix == ".bin" and program else []
    if as_json:
        say_json({"output": str(output), "device": source.device, "changes": changes, "commands": commands})
    else:
        say("\n".join([f"wrote {output} for {source.device}", *(f"- {each}" for each in changes), *commands]))


def _refuse_overwriting(output: Path, inputs: list[Path]) -> None:
    with explained("read", inputs[-1]):
        if output.exists() and any(output.samefile(each) for each in inputs):
            raise MlcError(
                f"{output} is an input of this conversion, which would lose its comments or more",
                "Give the output another name.",
            )


def _program(source: "Program | Configuration", drop: bool, changes: list[str]) -> "Program":
    from ..formats.writing import whole_program
    from ..image import Configuration, decode, unmodelled_writes

    if not (drop and isinstance(source, Configuration)):
        return whole_program(source)
    program = decode(source)
    if lost := unmodelled_writes(source, program):
        changes.append(f"dropped {', '.join(lost)}")
    return program


def _edited(
    program: "Program", trees: list[Path], first: int, part: str | None, changes: list[str]
) -> "Program":
    from ..formats.tree_text import with_tree_text
    from ..program.retargeting import retarget
    from ..support.errors import located

    if trees and first > len(program.trees) + 1:
        raise MlcError(f"there is no tree {first - 1} for tree {first} to follow")
    for index, path in enumerate(trees, start=first - 1):
        with located(path):
            program = with_tree_text(program, index, read_text(path))
        codes = ", ".join(
            f"{program.trees[index].label(c) or 'result'} {c}" for c in program.trees[index].results
        )
        changes.append(f"tree {index + 1} is from {path}, with the codes {codes}")
    if not part:
        return program
    moved = retarget(program, part)
    changes += moved.changes
    return moved.program


def _without_unheld_waits(
    source: "Program | Configuration", suffix: str, style: str, changes: list[str]
) -> "Configuration":
    from ..formats.writing import holds_waits
    from ..image import Configuration, Write, encode

    configuration = source if isinstance(source, Configuration) else encode(source)
    writes = tuple(step for step in configuration.operations if isinstance(step, Write))
    if holds_waits(suffix, style, source.device) or writes == configuration.operations:
        return configuration
    places = [
        str(n) for n, step in enumerate(configuration.operations, start=1) if not isinstance(step, Write)
    ]
    changes.append(f"dropped the wait at step {', '.join(places)}: the firmware has to pause there")
    return replace(configuration, operations=writes)


def _tree_text(source: "Program | Configuration", number: int | None) -> bytes:
    from ..formats.tree_text import write_tree_text
    from ..image import Configuration, decode

    program = decode(source) if isinstance(source, Configuration) else source
    count = len(program.trees)
    if not count:
        raise MlcError("there is no decision tree here")
    if (number or count) > (count if number else 1):
        raise MlcError(
            f"a .txt holds one tree, and there are {count}", f"Choose with --tree, from 1 to {count}."
        )
    return write_tree_text(program, program.trees[(number or 1) - 1]).encode()


def _checked(source: "Program | Configuration") -> "Program | None":
    """The program that was written, with a note on whatever is doubtful about it."""
    from ..image import Configuration, decode
    from ..image.evidence import inferred_constructs

    try:
        program = decode(source) if isinstance(source, Configuration) else source
    except MlcError as error:
        notes.info(f"the writes are copied as they are, but they do not load a program: {error.cause}")
        return None
    if inferred := inferred_constructs(program):
        notes.info(f"no file of ST's confirms for this part: {'; '.join(inferred)}")
    return program


def _linux_commands(program: "Program", output: Path) -> list[str]:
    from ..formats.linux_firmware import loading_commands

    for number, tree in enumerate(program.trees, start=1):
        if not tree.pins:
            notes.info(f"tree {number} drives no interrupt pin, so the Linux driver will not show it")
    return [
        "",
        "# The Linux loader drops rates and ranges. As root:",
        *loading_commands(program, output.name),
    ]
