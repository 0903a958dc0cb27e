"""Compiling and running the test programs that exercise a build's code."""

import os
import shlex
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from .outcomes import CannotRun, Mismatch

_USUAL_COMPILERS = ("cc", "gcc", "clang")
_TIMEOUT_SECONDS = 120
_TRIAL = '#include <stdio.h>\nint main(void) { puts("ok"); }\n'


def _execute(command: list[str], failure: str, seconds: int = _TIMEOUT_SECONDS) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, errors="replace"
        )
    except subprocess.TimeoutExpired as error:
        raise Mismatch(f"{failure}: no end after {seconds} s") from error
    except OSError as error:
        raise Mismatch(f"{failure}: {error.strerror}") from error
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        raise Mismatch(f"{failure}: {next((line for line in lines if 'error' in line), lines[0])}")
    return done.stdout


class Executable(NamedTuple):
    path: Path
    interpreter: tuple[str, ...] = ()

    def run(self, *arguments: object, extra_seconds: int = 0) -> list[str]:
        """Run it, and return the lines that it prints."""
        command = [*self.interpreter, str(self.path), *map(str, arguments)]
        return _execute(command, "it fails when run", _TIMEOUT_SECONDS + extra_seconds).splitlines()


class Compiler:
    """A C compiler that takes GCC's options: `command`, else $CC, else the first usual one on the path."""

    def __init__(self, command: str | None, scratch: Path) -> None:
        self._command = command or os.environ.get("CC") or next(filter(shutil.which, _USUAL_COMPILERS), "")
        self._scratch = scratch

    def build(self, source: str, includes: Path) -> Executable:
        if self._fault:
            raise CannotRun(self._fault)
        return self._build(source, includes)

    def script(self, source: str) -> Executable:
        """Save a Python program, to run with the standard library only. It needs no C compiler."""
        path = Path(mkdtemp(dir=self._scratch), "check.py")
        path.write_text(source, encoding="utf-8")
        return Executable(path, (sys.executable, "-I", "-S"))

    @cached_property
    def _fault(self) -> str:
        """Say why the compiler cannot be used, as with a cross compiler, or return "" if it works."""
        if not self._command:
            return f"there is no C compiler (tried {', '.join(_USUAL_COMPILERS)})"
        try:
            if self._build(_TRIAL, self._scratch).run() != ["ok"]:
                raise Mismatch("it prints nothing")
        except (Mismatch, ValueError) as error:
            return f"{self._command} cannot make a test program for this computer ({error})"
        return ""

    def _build(self, source: str, includes: Path) -> Executable:
        folder = Path(mkdtemp(dir=self._scratch))
        main, program = folder / "check.c", folder / "check.exe"  # Windows needs the suffix
        main.write_text(source, encoding="utf-8")
        words = [self._command] if shutil.which(self._command) else shlex.split(self._command)
        # -iquote, so that a file in the build cannot stand in for a standard header.
        options = ["-std=c99", "-O1", "-iquote", str(includes.absolute()), str(main), "-o", str(program)]
        _execute(words + options, "it does not compile")
        return Executable(program)
