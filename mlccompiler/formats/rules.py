"""A tree as `if`, `elif` and `else` lines: the `rules` of a program file, and what `inspect` prints."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from ..devices import get_device
from ..program import Leaf, Program, Tree
from ..program.units import float16_below, value_dimensions
from ..support.errors import MlcError
from .tree_building import Item, NodeTest, find_name

_INDENT = "    "
_QUOTED = r'"(?:\\.|[^"\\])*"'
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^#\"])*")
_BRANCH = re.compile(
    rf"(?P<word>(?:el|else )?if)\s+(?P<name>{_QUOTED}|[^\s<>=\"]+)\s*"
    r"(?P<operator>[<>]=?)(?P<threshold>[^:]*):|else\s*:",
    re.IGNORECASE,
)
_CODE = re.compile(r"code\s+([0-9]{1,9})", re.IGNORECASE)
_KEYWORD = re.compile(r"(?:if|elif|else|code)\b", re.IGNORECASE)
_FORM = "Write `if NAME <= 0.5 g:`, `elif ...:` or `else:`, and then a class or indented lines."


def _escaped(character: str) -> str:
    if character in '"\\\n\t':
        return json.dumps(character)[1:-1]
    if character.isprintable():
        return character
    # TOML has no place for the lone surrogates that undecodable file names give.
    code = 0xFFFD if 0xD800 <= ord(character) <= 0xDFFF else ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def quoted(text: str) -> str:
    """Make a TOML string that cannot end the literal string in which rules stand."""
    return '"{}"'.format("".join(map(_escaped, text)).replace("''", r"'\u0027"))


def _name(text: str) -> str:
    return text if text.isidentifier() and not _KEYWORD.match(text) else quoted(text)


def _leaf(tree: Tree, leaf: Leaf) -> str:
    label = tree.label(leaf.result)
    unique = label and [name for _, name in tree.labels].count(label) == 1
    return _name(label) if unique else f"code {leaf.result}"


def write_rules(program: Program, tree: Tree) -> Iterator[str]:
    """Yield the lines of a tree, with thresholds in physical units."""
    device, values, dimensions = get_device(program.device), program.values, value_dimensions(program)
    # What is still to write: its depth, its opening words, and the leaf or node that follows them.
    pending: list[tuple[int, str, Leaf | int]] = [(0, "if", 0)]
    while pending:
        depth, words, child = pending.pop()
        if isinstance(child, Leaf):
            yield f"{_INDENT * depth}{words}: {_leaf(tree, child)}"
        elif words in ("if", "elif"):
            node = tree.nodes[child]
            threshold = dimensions[node.value].show(node.threshold, device)
            pending.append((depth, "else" if isinstance(node.gt, Leaf) else "elif", node.gt))
            pending.append((depth, f"{words} {_name(values[node.value].name)} <= {threshold}", node.le))
        else:
            yield f"{_INDENT * depth}{words}:"
            pending.append((depth + 1, "if", child))


def _unquoted(text: str) -> str:
    if not text.startswith('"'):
        return text
    try:
        return str(tomllib.loads(f"name = {text}")["name"])
    except ValueError:
        raise MlcError(f"{text[:60]} is not a name in quotes") from None


class _Reader:
    def __init__(self, program: Program, class_names: Sequence[str]) -> None:
        self.device = get_device(program.device)
        self.places = {value.name: index for index, value in enumerate(program.values)}
        self.dimensions = value_dimensions(program)
        self.class_names = class_names
        self.items: list[Item] = []
        self.open: list[tuple[int, int]] = []  # the indentation and line of each `if` that lacks its `else`
        # While a side is due, the indentation that it must exceed.
        self.due: int | None = -1

    def line(self, number: int, indent: int, text: str) -> None:
        branch = _BRANCH.match(text)
        if not branch and _KEYWORD.match(text) and not _CODE.fullmatch(text):
            raise MlcError("this is neither a test nor a class", _FORM)
        if branch and (branch["word"] or "").lower() != "if":
            self._close(indent)
        elif self.due is None:
            raise MlcError("expected `elif` or `else`" if self.open else "the tree has ended", _FORM)
        elif indent <= self.due:
            raise MlcError("this line must be indented below its test", _FORM)
        if branch:
            self.due = indent
            if branch["word"]:
                self.items.append(self._test(branch))
                self.open.append((indent, number))
            text = text[branch.end() :].strip()
        if text:
            self.items.append(self._leaf(text))
            self.due = None

    def _close(self, indent: int) -> None:
        if self.due is not None and self.items:
            raise MlcError("the line above has no class and no indented lines", _FORM)
        if not self.open or self.open[-1][0] < indent:
            raise MlcError("this lines up with no `if`", _FORM)
        opened_at, number = self.open.pop()
        if opened_at > indent:
            raise MlcError(f"the test on line {number} has no `else`", _FORM)

    def _test(self, branch: re.Match[str]) -> NodeTest:
        name = _unquoted(branch["name"])
        value = find_name(name, self.places)
        if value is None:
            near = " or ".join(get_close_matches(name[:100], self.places, n=1) or self.places)
            raise MlcError(f"there is no feature {name!r}", f"Did you mean {near or 'to add it'}?")
        threshold = self.dimensions[value].read(branch["threshold"], self.device)
        # The core only has <=. Features are float16, so "below t" is "at most the float16 before t".
        if branch["operator"] in ("<", ">="):
            threshold = float16_below(threshold)
        return NodeTest(value, threshold, gt_first=branch["operator"].startswith(">"))

    def _leaf(self, text: str) -> Item:
        if code := _CODE.fullmatch(text):
            return int(code[1])
        if not text.startswith('"') and re.search("[:<>=]", text):
            raise MlcError(
                f"{text[:60]!r} is not a class: put a test on its own line, or a name in quotes", _FORM
            )
        is_code = re.fullmatch("[0-9]{1,9}", text) and text not in self.class_names
        return int(text) if is_code else _unquoted(text)


def read_rules(text: str, program: Program, class_names: Sequence[str]) -> list[Item]:
    """Parse rules that test `program.values`. A bare number is a code, unless a class has that name."""
    reader = _Reader(program, class_names)
    for number, line in enumerate(text.split("\n"), start=1):
        code = _UNCOMMENTED.match(line)
        if code and line[code.end() :].startswith("#"):
            line = code[0]
        if not line.strip():
            continue
        try:
            reader.line(number, len(line[: -len(line.lstrip())].expandtabs(4)), line.strip())
        except MlcError as error:
            raise MlcError(f"line {number}, `{line.strip()[:80]}`: {error.cause}", error.cure) from None
    if reader.open:
        raise MlcError(f"the test on line {reader.open[-1][1]} has no `else`", _FORM)
    if reader.due is not None:
        raise MlcError("the rules end before a class or a test that they need", _FORM)
    return reader.items
