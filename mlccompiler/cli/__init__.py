"""The `mlcc` command. Exit status: 0 done, 1 a check failed, 2 bad input or usage."""

import importlib
import io
import sys
from collections.abc import Sequence

from ..support.errors import CheckError, MlcError
from .app import app
from .output import notes_and_progress, say_aside

# In the order of `mlcc --help`.
_COMMAND_MODULES = (
    "data build evaluate report explain compare simulate inspect convert firmware verify "
    "flash record monitor selftest bridge devices boards"
)
for _module in _COMMAND_MODULES.split():
    importlib.import_module(f"{__name__}.{_module}")


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with notes_and_progress():
            app(arguments, prog_name="mlcc")
    except MlcError as error:
        say_aside(f"error: {error}")
        sys.exit(1 if isinstance(error, CheckError) else 2)
