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


def register_commands(arguments: Sequence[str] = ()) -> None:
    """Import the module of the command that is being run, or all if the arguments name none."""
    modules = _COMMAND_MODULES.split()
    for module in [name for name in arguments[:1] if name in modules] or modules:
        importlib.import_module(f"{__name__}.{module}")


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    register_commands(sys.argv[1:] if arguments is None else arguments)
    try:
        with notes_and_progress():
            app(arguments, prog_name="mlcc")
    except MlcError as error:
        say_aside(f"error: {error}")
        sys.exit(1 if isinstance(error, CheckError) else 2)
