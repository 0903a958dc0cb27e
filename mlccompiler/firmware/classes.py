"""The names and symbols under which generated code knows each tree's classes."""

from collections import Counter
from dataclasses import dataclass

from ..formats.c_text import c_identifier
from ..program import Program, Tree


@dataclass(frozen=True)
class Class:
    code: int
    name: str
    symbol: str


@dataclass(frozen=True)
class TreeClasses:
    """A tree's classes. `prefix` starts their symbols, to keep them apart from other trees'."""

    prefix: str
    classes: tuple[Class, ...]


def _word(name: str) -> str:
    """Return a name's part of a symbol. It may start with a digit, and is empty without Latin letters."""
    return c_identifier(f"X {name}".upper()).upper()[2:]


def _classes(tree: Tree, prefix: str) -> tuple[Class, ...]:
    codes = sorted({*tree.results, *dict(tree.labels)})
    symbols = {code: f"{prefix}_{_word(tree.label(code)) or code}" for code in codes}
    # Every class in a clash gets its code, so that none takes the plain symbol for another's.
    while clashes := {symbol for symbol, uses in Counter(symbols.values()).items() if uses > 1}:
        symbols |= {code: f"{symbol}_{code}" for code, symbol in symbols.items() if symbol in clashes}
    return tuple(Class(code, tree.label(code) or f"class {code}", symbols[code]) for code in codes)


def tree_classes(program: Program) -> tuple[TreeClasses, ...]:
    prefixes = [f"TREE{n + 1}" for n in range(len(program.trees))] if program.trees[1:] else ["CLASS"]
    return tuple(TreeClasses(p, _classes(tree, p)) for p, tree in zip(prefixes, program.trees, strict=True))
