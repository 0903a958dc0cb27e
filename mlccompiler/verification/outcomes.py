"""The results of checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from ..support.errors import CheckError


class Mismatch(CheckError):
    """A check ran, and this is the first thing that differs."""


class CannotRun(Exception):
    """Why a check could not run."""


@dataclass(frozen=True)
class Check:
    """One check of a file, by its path in the build. `detail` says what was compared or what differs."""

    file: str
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str


@dataclass(frozen=True)
class Verification:
    """The checks of a build. It is true only if they passed, so `assert verify(folder)` is a real test."""

    checks: tuple[Check, ...]
    allow_skipped: bool = False

    @property
    def problems(self) -> tuple[Check, ...]:
        """The checks that failed, or that could not run and are not waived."""
        good = ("passed", "skipped") if self.allow_skipped else ("passed",)
        return tuple(check for check in self.checks if check.status not in good)

    @property
    def passed(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.passed


def require_same(
    item: str, found: Iterable[object], expected: Iterable[object], source: str = "program.toml gives"
) -> None:
    """Raise for the first item that differs, counting from 1."""
    for number, (one, other) in enumerate(zip_longest(found, expected, fillvalue="nothing"), start=1):
        if one != other:
            raise Mismatch(f"{item} {number}: found {one}; {source} {other}")
