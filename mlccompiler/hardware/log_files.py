"""Where recorded logs go: `<folder>/<class>/[<group>/]<number>.csv`, never over another file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from ..support.errors import MlcError, notes
from ..support.files import StrPath, explained

# What Windows, macOS or Linux refuses in a name, or reads as a path.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_SPLITS = ("train", "test")
_LONGEST_NAME = 200


def _folder_name(name: str, option: str) -> str:
    if found := _FORBIDDEN.search(name):
        fault = f"it holds {found[0]!r}"
    elif not name or name != name.strip(". "):
        fault = "it is empty, or starts or ends with a dot or a space"
    elif _DEVICE.fullmatch(name):
        fault = "Windows keeps that name for a device"
    elif len(name.encode()) > _LONGEST_NAME:
        fault = f"it is longer than {_LONGEST_NAME} bytes"
    else:
        if name.casefold() in _SPLITS:
            notes.info(
                "`mlcc build` takes a folder named %s for a split of the data, not for a class or group", name
            )
        return name
    raise MlcError(f"{option} {name!r} cannot name a folder: {fault}", "Choose another name.")


def class_folder(data: StrPath, label: str, group: str | None = None) -> Path:
    folder = Path(data) / _folder_name(label, "--label")
    return folder if group is None else folder / _folder_name(group, "--group")


def free_paths(folder: Path, pattern: str) -> Iterator[Path]:
    """The numbered names that are not taken, from 1."""
    return (path for number in count(1) if not (path := folder / pattern.format(number)).exists())


@contextmanager
def new_file(paths: Iterator[Path]) -> Iterator[TextIO]:
    """The first of `paths` that can be created. If nothing is written, it and its new folders go again."""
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
