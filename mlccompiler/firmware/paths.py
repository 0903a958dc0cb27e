"""The prefix of generated files and C symbols."""

import re
from pathlib import Path

from ..support.errors import MlcError

DEFAULT_NAME = "mlc"
# Arduino allows 63 characters in a sketch's name.
_MAX_NAME = 48
_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{_MAX_NAME - 1}}}")


def require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        cure = f"Use up to {_MAX_NAME} ASCII letters, digits and underscores, starting with a letter."
        raise MlcError(f"{name!r} cannot prefix C symbols and file names", cure)


def names_in(folder: Path) -> list[str]:
    """Return the prefixes that a firmware folder was written with, or the default if it shows none."""
    # Users may keep drivers of their own here, so those count only if the header of classes is lost.
    found = {path.name.removesuffix("_classes.h") for path in folder.glob("*_classes.h")}
    found = found or {path.name.removesuffix("_driver.c") for path in folder.glob("*_driver.c")}
    return sorted(filter(_NAME.fullmatch, found)) or [DEFAULT_NAME]
