"""`.ucf` files: a write or a wait on each line."""

import re

from ..image import Configuration, Operation, Wait, Write
from ..support.errors import MlcError
from .annotations import annotation_lines, parts_stated
from .listing import Listing, with_short_waits

_COMMENT = re.compile("--|#|//")
_WRITE = re.compile(r"ac\s+(?:0x)?([0-9a-f]{1,2})\s+(?:0x)?([0-9a-f]{1,2})", re.IGNORECASE)
_WAIT = re.compile(r"wait\s+([0-9]{1,9})", re.IGNORECASE)


def read(text: str) -> list[Listing]:
    operations: list[Operation] = []
    comments: list[str] = []
    lines = text.split("\n")
    for number, line in enumerate(lines, start=1):
        command, *comment = (part.strip() for part in _COMMENT.split(line, maxsplit=1))
        comments += comment
        if write := _WRITE.fullmatch(command):
            if number == len(lines) and len(write[2]) == 1:
                raise MlcError(f"line {number} ends in the middle of a byte", "The file is cut short.")
            operations.append(Write(int(write[1], 16), int(write[2], 16)))
        elif wait := _WAIT.fullmatch(command):
            operations.append(Wait(int(wait[1])))
        elif command:
            raise MlcError(
                f"line {number} is neither a write nor a wait: {command[:60]!r}",
                "Lines read `Ac 10 28` (register and value, in hex), `WAIT 5` or `-- a comment`.",
            )
    return [Listing(tuple(operations), parts_stated(comments), comments=tuple(comments))]


def write(configuration: Configuration) -> str:
    comments = [f"-- {line}" for line in annotation_lines(configuration)]
    commands = [
        f"Ac {step.address:02X} {step.value:02X}" if isinstance(step, Write) else f"WAIT {step.milliseconds}"
        for step in with_short_waits(configuration.operations)
    ]
    # ST's Rust loader discards the first line that is not a comment.
    return "\n".join([*comments, "", *commands, ""])
