"""Checks of the firmware's source files against what mlcc generates from the program now."""

import ast
import re
from collections import defaultdict
from itertools import zip_longest

from ..devices import get_device
from ..devices.boards import Board, Wiring
from ..devices.registers import register_map
from ..firmware.paths import DEFAULT_NAME
from ..firmware.rendering import render_firmware
from ..firmware.targets import micropython
from ..formats.c_text import COMMENT, LITERAL, strip_comments
from ..program import Program
from .folder import CheckedFolder
from .outcomes import Mismatch

_C_TOKEN = re.compile(rf"{COMMENT}|({LITERAL}|\w+|[-+*/%&|^<>=!]=|\+\+|--|&&|\|\||\S)")
# A build need not say which board it is for. On SPI, the module has every definition that it can have.
_ANY_BOARD = Board(bus="spi", arduino=Wiring(cs=0), micropython=Wiring(cs=0))
# The first words of the module's statements that are the user's. Running it shows a missing import.
_EDITABLE = {"import", "open_bus", "main", "if"}
_CONTEXT = 30


def generated_sources(program: Program, name: str) -> dict[str, str]:
    return {
        path: data.decode() for path, data in render_firmware(program, name=name, board=_ANY_BOARD).items()
    }


def check_c_source(build: CheckedFolder, file: str, generated: str) -> str:
    """Compare token by token, so that comments, spacing and line ends do not matter."""
    text = build.text(file)
    expected = list(filter(None, _C_TOKEN.findall(generated)))
    for token, wanted in zip_longest((each for each in _C_TOKEN.finditer(text) if each[1]), expected):
        if not token or token[1] != wanted:
            line = text.count("\n", 0, token.start() if token else None) + 1
            found = token[1][: 2 * _CONTEXT] if token else "nothing"
            raise Mismatch(f"line {line}: found {found}; program.toml gives {wanted or 'nothing'}")
    return f"is the generated code, in all {len(expected)} tokens"


def check_sketch(build: CheckedFolder, file: str, generated: str) -> str:
    """Check only that the sketch includes its header, since the rest is the user's."""
    header = re.findall(r'#include "(.*)"', generated)[0]
    if not re.search(rf'#\s*include\s*"{re.escape(header)}"', strip_comments(build.text(file))):
        raise Mismatch(f"it does not include {header}")
    return f"includes {header}"


def _definitions(source: str) -> dict[str, str]:
    """Group a module's top-level statements by their first name, without comments, docstrings or layout."""
    definitions: dict[str, str] = defaultdict(str)
    try:
        module = ast.parse(source)
        for node in ast.walk(module):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
        for statement in module.body:
            code = ast.unparse(statement)
            definitions[getattr(statement, "name", None) or re.split(r"\W", code)[0]] += code
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Mismatch(f"it is not valid Python: {error}") from error
    return definitions


def check_module_source(build: CheckedFolder, file: str, generated: str) -> str:
    """Compare each generated constant, class and function. The user may add others."""
    found, expected = _definitions(build.text(file)), _definitions(generated)
    # These two depend on the board.
    if "SpiBus" not in found:
        del expected["SpiBus"]
    del expected["_ADDRESSES"]
    is_own = file.endswith(micropython.MODULE.format(name=build.program.name or DEFAULT_NAME))
    device, board = get_device(build.program.device), build.program.board if is_own else None
    own = board.i2c_addresses(device) if board else register_map(device).i2c_addresses
    if found["_ADDRESSES"] not in (
        f"_ADDRESSES = {each}" for each in ([own] if board else [own, own[:1], own[1:]])
    ):
        raise Mismatch(f"_ADDRESSES: the part answers only at {' or '.join(f'0x{each:02X}' for each in own)}")
    names = [name for name in expected if name not in _EDITABLE]
    for name in names:
        if found[name] != expected[name]:
            first = next(n for n, (a, b) in enumerate(zip_longest(found[name], expected[name])) if a != b)
            around = slice(max(first - _CONTEXT, 0), first + _CONTEXT)
            one, other = (" ".join(each[name][around].split()) for each in (found, expected))
            raise Mismatch(f"{name}: found `{one}`; program.toml gives `{other}`")
    return f"holds the {len(names) + 1} generated definitions"
