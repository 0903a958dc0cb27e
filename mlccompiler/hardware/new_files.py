"""Naming and creating files for what a board gives. No file is ever replaced."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from ..support.errors import MlcError, notes
from ..support.files import explained

# What Windows, macOS or Linux refuses in a name, or reads as a path.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_NAME = 200


def folder_name(name: str, option: str) -> str:
    """Return `name`, the value of `option`, if it can name a folder on every system."""
    if found := _FORBIDDEN.search(name):
        fault = f"it holds {found[0]!r}"
    elif not name or name != name.strip(". "):
        fault = "it is empty, or starts or ends with a dot or a space"
    elif _DEVICE.fullmatch(name):
        fault = "Windows keeps that name for a device"
    elif len(name.encode()) > _LONGEST_NAME:
        fault = f"it is longer than {_LONGEST_NAME} bytes"
    elif (option, name.casefold()) == ("--label", "test"):
        fault = "`mlcc build` takes test/ for the logs to test on, and not for a class"
    else:
        if option == "--group" and name.casefold() in ("train", "test"):
            notes.info("`mlcc build` reads a folder named %s as a data split, and not as a group", name)
        return name
    raise MlcError(f"{option} {name!r} cannot name a folder: {fault}", "Choose another name.")


def free_paths(folder: Path, pattern: str) -> Iterator[Path]:
    """Yield the unused paths in `folder` that `pattern` gives for the numbers from 1."""
    return (path for number in count(1) if not (path := folder / pattern.format(number)).exists())


@contextmanager
def new_file(paths: Iterable[Path]) -> Iterator[TextIO]:
    """Create the first of `paths` that is free. If it stays empty, remove it and its new folders."""
    made: list[Path] = []
    for path in paths:
        with explained("write", path):
            made += [parent for parent in path.parents if not parent.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                file = path.open("x", encoding="utf-8", newline="")
                break
    else:
        raise MlcError(f"{path} exists already", "Choose another name with -o, or remove it.")
    try:
        with explained("write", path), file:
            yield file
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()
                for parent in made:
                    parent.rmdir()
