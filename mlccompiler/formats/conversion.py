"""Converting a configuration file to another format or part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..image import Configuration, Write, as_configuration, as_program, unmodelled_writes
from ..image.evidence import inferred_constructs
from ..program import Program
from ..program.retargeting import retarget
from ..support.errors import MlcError, located, notes
from ..support.files import StrPath, read_text
from ..support.outputs import refuse_input, write_output
from .header_writer import HeaderStyle
from .linux_firmware import loading_commands
from .reading import read_source, source_files, with_build_facts
from .tree_text import with_tree_text, write_tree_text
from .writing import REGISTER_SUFFIXES, dump, holds_waits, whole_program


@dataclass(frozen=True)
class Conversion:
    """The part that the output is for, a sentence for each change, and the shell lines that load a `.bin`."""

    device: str
    changes: tuple[str, ...]
    commands: tuple[str, ...]


def convert(
    source: StrPath,
    output: StrPath,
    *,
    device: str | None = None,
    to_device: str | None = None,
    trees: Sequence[StrPath] = (),
    tree: int | None = None,
    header_style: HeaderStyle | str | None = None,
    name: str | None = None,
    drop: bool = False,
    force: bool = False,
) -> Conversion:
    """Write the configuration in `source` to `output`, in the format that its extension names.

    The options are those of `mlcc convert`. `trees` are the files of `--with-tree`; `tree` counts from 1.
    """
    output = Path(output)
    suffix = output.suffix.lower()
    if suffix not in (*REGISTER_SUFFIXES, ".toml", ".txt"):
        raise MlcError(f"{output} has no known extension", "Use .ucf, .json, .h, .bin, .toml or .txt.")
    if suffix != ".h" and (header_style or name):
        raise MlcError("--header-style and --name are for headers", "End the output's name in .h.")
    if tree is not None and (tree < 1 or not (suffix == ".txt" or trees)):
        raise MlcError("--tree counts from 1, and goes with a .txt output or with --with-tree")
    style = (header_style or HeaderStyle.CURRENT).lower().replace("_", "-")
    content, changes = read_source(source, device=device), list[str]()
    refuse_input(output, [*source_files(source), *trees])
    with located(source):
        if to_device or trees or suffix == ".toml":
            content = _without_other_writes(content, changes) if drop else whole_program(content)
            content = _with_trees(with_build_facts(content, source), trees, tree or 1, changes)
            moved = retarget(content, to_device or content.device)
            content, changes = moved.program, [*changes, *moved.changes]
        if drop and not holds_waits(suffix, style, content.device):
            content = _without_waits(as_configuration(content), changes)
        if suffix == ".txt":
            data = _tree_text(as_program(content), tree)
        else:
            data = dump(content, suffix, name=name or output.stem, header_style=style)
    program = _note_doubts(content)
    write_output(output, data, force)
    commands = loading_commands(program, output.name) if suffix == ".bin" and program else ()
    return Conversion(content.device, tuple(changes), tuple(commands))


def _without_other_writes(content: Program | Configuration, changes: list[str]) -> Program:
    program = as_program(content)
    if lost := unmodelled_writes(content, program):
        changes.append(f"dropped {', '.join(lost)}")
    return program


def _with_trees(program: Program, files: Sequence[StrPath], first: int, changes: list[str]) -> Program:
    if files and first > len(program.trees) + 1:
        raise MlcError(f"there is no tree {first - 1} for tree {first} to follow")
    for index, path in enumerate(files, start=first - 1):
        with located(path):
            program = with_tree_text(program, index, read_text(path))
        tree = program.trees[index]
        codes = ", ".join(f"{tree.label(code) or 'result'} {code}" for code in tree.results)
        changes.append(f"tree {index + 1} is from {path}, with the codes {codes}")
    return program


def _without_waits(configuration: Configuration, changes: list[str]) -> Configuration:
    steps = configuration.operations
    if places := [str(n) for n, step in enumerate(steps, start=1) if not isinstance(step, Write)]:
        changes.append(f"dropped the wait at step {', '.join(places)}: the firmware has to pause there")
    return replace(configuration, operations=tuple(step for step in steps if isinstance(step, Write)))


def _tree_text(program: Program, number: int | None) -> bytes:
    if not (count := len(program.trees)):
        raise MlcError("there is no decision tree here")
    if (number or count) > (count if number else 1):
        raise MlcError(f"a .txt holds one tree, and there are {count}", f"Pass --tree, from 1 to {count}.")
    return write_tree_text(program, program.trees[(number or 1) - 1]).encode()


def _note_doubts(content: Program | Configuration) -> Program | None:
    """Warn of inferred encodings, or of writes that load no program. Return the program, if there is one."""
    try:
        program = as_program(content)
    except MlcError as error:
        notes.info(f"the writes are copied as they are, but they do not load a program: {error.cause}")
        return None
    if inferred := inferred_constructs(program):
        notes.info(f"no file of ST's confirms for this part: {'; '.join(inferred)}")
    return program
