"""Comparing lists of bus accesses."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from ..hardware.link import Read
from ..image import Wait, Write
from .outcomes import Mismatch

BusEvent = Write | Wait | Read


def parse_accesses(lines: Iterable[str]) -> list[BusEvent]:
    """Parse what a test program prints: a kind, a register and a value on each line."""
    accesses: list[BusEvent] = []
    for line in lines:
        match line.split():
            case ["write", address, value]:
                accesses.append(Write(int(address), int(value)))
            case ["wait", _, milliseconds]:
                accesses.append(Wait(int(milliseconds)))
            case ["read", address, _]:
                accesses.append(Read(int(address)))
    return accesses


def _described(access: BusEvent | None) -> str:
    match access:
        case Write(address, value):
            return f"0x{value:02X} to register 0x{address:02X}"
        case Wait(milliseconds):
            return f"a wait of {milliseconds} ms"
        case Read(address):
            return f"a read of register 0x{address:02X}"
    return "nothing"


def require_accesses(found: Sequence[BusEvent], expected: Sequence[BusEvent], stage: str = "") -> int:
    """Raise for the first difference, numbered by the writes up to it. Returns the number of writes."""
    writes = 0
    for one, other in zip_longest(found, expected):
        if one != other:
            place = f"{stage}write {writes + 1}"
            raise Mismatch(f"{place}: found {_described(one)}; program.toml gives {_described(other)}")
        writes += isinstance(one, Write)
    return writes
