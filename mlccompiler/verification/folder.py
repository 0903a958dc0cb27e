"""A build folder under test."""

from dataclasses import dataclass
from pathlib import Path

from ..image import Configuration
from ..program import Program
from ..support.files import read_bytes
from .compiler import Compiler, Executable


@dataclass(frozen=True)
class CheckedFolder:
    """A build under test. `configuration` is what `program` compiles to. Files go by POSIX path."""

    folder: Path
    program: Program
    configuration: Configuration
    compiler: Compiler

    def text(self, file: str) -> str:
        """Read a file as UTF-8. Compilers and boards take nothing else, so other encodings must fail."""
        return read_bytes(self.folder / file).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def compile(self, source: str, file: str) -> Executable:
        """Compile a test program that includes `file` by its bare name."""
        return self.compiler.build(source, (self.folder / file).parent)
