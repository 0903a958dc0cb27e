"""Checks of the exported configuration files and of metrics.json against the program."""

import json
import re

from ..firmware.templates import render
from ..formats import load_configuration
from ..formats.c_text import strip_comments
from ..image import decode
from .accesses import parse_accesses, require_accesses
from .folder import CheckedFolder
from .outcomes import Mismatch, require_same

_UCF_LINE = re.compile(r"Ac [0-9A-Fa-f]{2} [0-9A-Fa-f]{2}|WAIT \d+|--.*|")
_HEADER_TABLE = re.compile(r"\b(mems_conf_op|ucf_line_t|ucf_line_ext_t)\s+(\w+)\s*\[")


def check_export(build: CheckedFolder, file: str) -> str:
    program = build.program
    found = load_configuration(build.folder / file, device=program.device)
    writes = require_accesses(found.operations, build.configuration.operations)
    decoded = decode(found)
    labels = [dict(tree.labels) for tree in program.trees]
    require_same("labels of tree", (dict(tree.labels) for tree in decoded.trees), labels)
    if decoded != program:
        raise Mismatch("it decodes to another program than program.toml")
    if file.endswith(".ucf"):
        _require_plain_lines(build.text(file))
    return f"holds the {writes} writes, and decodes to program.toml"


def _require_plain_lines(text: str) -> None:
    """Refuse spellings that our reader accepts, but the loaders of MicroPython and others skip."""
    for number, line in enumerate(text.split("\n"), start=1):
        if not _UCF_LINE.fullmatch(line.rstrip()):
            raise Mismatch(f"line {number}: other loaders skip or refuse {line!r}")


def check_compiled_header(build: CheckedFolder, file: str) -> str:
    table = _HEADER_TABLE.search(strip_comments(build.text(file)))
    if not table:
        raise Mismatch("it has no table of writes")
    dump = build.compile(render("checks/header.c.j2", header=file, type=table[1], array=table[2]), file)
    return f"makes the {require_accesses(parse_accesses(dump.run()), build.configuration.operations)} writes"


def check_metrics(build: CheckedFolder, file: str) -> str:
    program = build.program
    try:
        metrics = json.loads(build.text(file))
        for key in ("device", "rate", "window"):
            if metrics[key] != getattr(program, key):
                raise Mismatch(f"{key}: found {metrics[key]}; program.toml gives {getattr(program, key)}")
        codes = [tree["codes"] for tree in metrics["trees"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Mismatch("it is damaged: restore it, or build again") from error
    require_same("codes of tree", codes, ({name: code for code, name in t.labels} for t in program.trees))
    return "has the device, rate, window and codes of program.toml"
