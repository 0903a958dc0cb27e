"""A program as plain data, in the form that `mlcc inspect --json` prints."""

import json
from dataclasses import asdict, replace
from typing import Any

from ..image.evidence import inferred_constructs
from ..image.sizes import usage
from ..program import Program
from .rules import write_rules

_NOT_FINITE = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}


def summarize(program: Program) -> dict[str, Any]:
    """Return the program's fields, rules and use of limits. JSON has no infinity, so it becomes "inf"."""
    summary: dict[str, Any] = json.loads(
        json.dumps(asdict(replace(program, board=None))), parse_constant=_NOT_FINITE.get
    )
    for entry, tree in zip(summary["trees"], program.trees, strict=True):
        entry |= {"labels": dict(tree.labels), "rules": list(write_rules(program, tree))}
    return summary | {
        "board": program.board and program.board.name,
        "values": [value.name for value in program.values],
        "usage": {use.name: {"used": use.used, "limit": use.limit} for use in usage(program)},
        "inferred": inferred_constructs(program),
    }
