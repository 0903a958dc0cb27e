"""Finding the initialised arrays in C source, without a compiler."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..support.errors import MlcError
from .c_text import COMMENT, LITERAL

_DIRECTIVE = r"#[ \t]*\w*(?:\\\n|[^\n/]|/(?![/*]))*"
_TOKEN = re.compile(rf"(?P<comment>{COMMENT})|(?P<directive>{_DIRECTIVE})|{LITERAL}|\w+|\S")
_DECLARATION_TOKENS = 40

# The tokens of one value, and the values between one pair of braces.
Tokens = list[str]


@dataclass(frozen=True)
class Row:
    line: int
    values: list[Tokens]

    def fields(self, order: tuple[str, ...]) -> dict[str, Tokens]:
        """Name the values, whether the row designates them or relies on their order."""
        fields, place = {}, 0
        for value in self.values:
            if value[0] == "." and value[2:3] == ["="]:
                place, value = order.index(value[1]) if value[1] in order else len(order), value[3:]
            if place >= len(order):
                raise MlcError(f"line {self.line} has a field that is none of {', '.join(order)}")
            fields[order[place]] = value
            place += 1
        return fields


@dataclass(frozen=True)
class Array:
    """An initialised array. `declaration` is the tokens before `=`; `fault` says why it is unusable."""

    name: str
    declaration: list[str]
    rows: list[Row]
    fault: str


def _tokens(text: str, comments: list[str]) -> Iterator[tuple[str, int]]:
    """Yield tokens with their lines. A directive is one token, and what `#if 0` hides is left out."""
    line, position = 1, 0
    hidden = 0  # how many conditions deep within an `#if 0`
    for found in _TOKEN.finditer(text):
        line += text.count("\n", position, found.start())
        position = found.start()
        if found["comment"]:
            comments += (part.strip(" \t") for part in found[0][2:].removesuffix("*/").split("\n"))
        elif found["directive"]:
            word, *condition = [*found[0][1:].split(), ""]
            if hidden > 1 or (hidden and word not in ("else", "elif")):
                hidden += word.startswith("if") - (word == "endif")
            elif hidden and word == "else":
                hidden = 0
            else:
                hidden = int(word == "if" and condition == ["0", ""])
                if not hidden and word != "endif":
                    yield f"#{word}", line
        elif not hidden:
            yield found[0], line


def _rows(tokens: Iterator[tuple[str, int]]) -> tuple[list[Row], str]:
    """Read rows up to the closing brace, and any fault. A value outside inner braces is a row."""
    rows: list[Row] = []
    fault, depth = "", 1
    values: list[Tokens] = []
    value: Tokens = []
    for token, line in tokens:
        if token.startswith("#"):
            fault = fault or f"line {line} has {token} inside the array, so its writes depend on the build"
        elif token == "{":
            depth += 1
            if value or depth > 2:
                fault = fault or f"line {line} has braces where a value should be"
        elif token in (",", "}"):
            values += [value] if value else []
            value = []
            if values and (depth == 1 or token == "}"):
                rows.append(Row(line, values))
                values = []
            depth -= token == "}"
            if not depth:
                return rows, fault
        else:
            value.append(token)
    return rows, "the array is never closed: the file is cut short"


def find_arrays(text: str) -> tuple[list[Array], list[str]]:
    """Return the initialised arrays, and the lines of all comments."""
    arrays, comments = [], list[str]()
    declaration: list[str] = []
    tokens = _tokens(text, comments)
    for token, _ in tokens:
        if token == "{" and declaration[-1:] == ["="] and "[" in declaration[1:]:
            arrays.append(Array(declaration[declaration.index("[", 1) - 1], declaration, *_rows(tokens)))
        ends = token in ("{", "}", ";") or token.startswith("#")
        declaration = [] if ends else [*declaration[-_DECLARATION_TOKENS:], token]
    return arrays, comments
