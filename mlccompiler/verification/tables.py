"""The tables in the driver, the sketch and the MicroPython module, read without running them."""

import ast
import re
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from ..firmware import render_firmware
from ..firmware.classes import tree_classes
from ..firmware.paths import DEFAULT_NAME
from ..firmware.start_up import start_ups
from ..firmware.targets.c_driver import WAIT_ADDRESS, sequences
from ..firmware.targets.micropython import MODULE
from ..formats.c_text import c_string, strip_comments
from ..image import Wait, Write
from .accesses import require_accesses
from .folder import CheckedFolder
from .outcomes import Mismatch, require_same

_C_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"')


def _require_pairs(build: CheckedFolder, pairs: Sequence[Sequence[Any]]) -> str:
    if not all(len(pair) == 2 and all(isinstance(byte, int) for byte in pair) for pair in pairs):
        raise Mismatch("its table of writes holds something other than pairs of numbers")
    found = [Wait(value) if address == WAIT_ADDRESS else Write(address, value) for address, value in pairs]
    return f"holds the {require_accesses(found, build.configuration.operations)} writes"


def _c_table(text: str, symbol: str) -> list[tuple[int | str, ...]]:
    def cell(word: str) -> int | str:
        try:
            return int(word, 0)
        except ValueError:
            return word.strip()

    table = re.search(rf"\b{symbol}\[\w*\]\s*MLCC_ROM\s*=([^;]*);", text)
    if not table:
        raise Mismatch(f"it has no table {symbol}")
    return [tuple(map(cell, row.split(","))) for row in re.findall(r"\{([^{}]*)\}", table[1])]


def check_c_tables(build: CheckedFolder, file: str, name: str) -> str:
    text = strip_comments(build.text(file))
    held = _require_pairs(build, _c_table(text, f"{name}_configuration"))
    for sequence, steps in sequences(build.program).items():
        rows = [*map(astuple, steps), ("end", 0, 0, 0)]
        expected = [(f"{name}_step_{kind}".upper(), *numbers) for kind, *numbers in rows]
        symbol = f"{name}_{sequence}_steps"
        require_same(f"{symbol}, row", _c_table(text, symbol), expected, "the part needs")
    times = [(start_up.settled_ms, start_up.zero_ms or 0) for start_up in start_ups(build.program)]
    require_same("start-up times of tree", _c_table(text, f"{name}_start_ups"), times)
    return held


def check_classes(build: CheckedFolder, file: str, name: str) -> str:
    text = strip_comments(build.text(file))
    classes = [each for tree in tree_classes(build.program) for each in tree.classes]
    members = re.findall(rf"\b({name.upper()}_(?:CLASS|TREE\d)_\w+)\s*=\s*(\d+)", _C_STRING.sub("", text))
    found = (f"{symbol} = {code}" for symbol, code in members)
    require_same("class", found, (f"{name.upper()}_{each.symbol} = {each.code}" for each in classes))
    names = ["no result yet", *(each.name for each in classes), "unknown"]
    require_same("string", re.findall(rf"return\s*({_C_STRING.pattern})", text), map(c_string, names))
    return f"holds the {len(classes)} classes"


def check_includes(pattern: str, build: CheckedFolder, file: str, name: str) -> str:
    """Check only the #include of a file without tables, such as the sketch, which is the user's to edit."""
    header = pattern.format(name=name).rpartition("/")[2]
    if not re.search(rf'#\s*include\s*"{re.escape(header)}"', strip_comments(build.text(file))):
        raise Mismatch(f"it does not include {header}")
    return f"includes {header}"


class _Module:
    """The top level of a Python module."""

    def __init__(self, text: str) -> None:
        try:
            module = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise Mismatch(f"it is not valid Python: {error}") from error
        self._stores = [
            n.id for n in ast.walk(module) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
        ]
        assignments = (statement for statement in module.body if isinstance(statement, ast.Assign))
        self._values = {ast.unparse(assignment.targets[0]): assignment.value for assignment in assignments}
        classes = (statement for statement in module.body if isinstance(statement, ast.ClassDef))
        self.loader = [
            line.strip() for c in classes if c.name == "Sensor" for line in ast.unparse(c).splitlines()
        ]

    def constant(self, name: str, kind: type) -> Any:
        try:
            value = ast.literal_eval(self._values[name])
        except (KeyError, ValueError, TypeError):
            value = None
        if self._stores.count(name) != 1 or not isinstance(value, kind):
            raise Mismatch(f"it does not set {name} once, to a constant {kind.__name__}")
        return value


def check_module(build: CheckedFolder, file: str, name: str) -> str:
    module = _Module(build.text(file))
    table = module.constant("_CONFIGURATION", bytes)
    held = _require_pairs(build, [table[at : at + 2] for at in range(0, len(table), 2)])
    for sequence, steps in sequences(build.program).items():
        symbol = f"_{sequence.upper()}"
        require_same(f"{symbol}, row", module.constant(symbol, tuple), map(astuple, steps), "the part needs")
    times = map(astuple, start_ups(build.program))
    require_same("start-up times of tree", module.constant("_START_UP", tuple), times)
    trees = tree_classes(build.program)
    labels = [{each.code: each.name for each in tree.classes} for tree in trees]
    require_same("labels of tree", module.constant("LABELS", tuple), labels)
    for each in (each for tree in trees for each in tree.classes):
        if (code := module.constant(each.symbol, int)) != each.code:
            raise Mismatch(f"{each.symbol}: found {code}; program.toml gives {each.code}")
    # The module is never run, so the code that interprets its tables has to be the generated code.
    generated = _Module(render_firmware(build.program)[MODULE.format(name=DEFAULT_NAME)].decode())
    require_same("class Sensor, statement", module.loader, generated.loader, "mlcc generates")
    return f"{held}, the class names and the generated loader"
