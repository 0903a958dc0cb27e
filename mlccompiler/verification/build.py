"""A build folder under test."""

from dataclasses import dataclass
from pathlib import Path

from ..image import Configuration
from ..program import Program
from ..support.files import read_bytes
from .compiler import Compiler, Executable


@dataclass(frozen=True)
class Build:
    """`configuration` is what `program` compiles to. Files are named by their POSIX paths in `folder`."""

    folder: Path
    program: Program
    configuration: Configuration
    compiler: Compiler

    def text(self, file: str) -> str:
        """As UTF-8 only: compilers and boards take nothing else, so a file saved otherwise must fail."""
        return read_bytes(self.folder / file).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def compile(self, source: str, file: str) -> Executable:
        """A program that includes `file` by its bare name."""
        return self.compiler.build(source, (self.folder / file).parent)
