"""Reading and writing single files, so that a failure names its file and loses nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import MlcError

StrPath = str | os.PathLike[str]

# The largest configuration that ST publishes is under 1 MB.
MAX_DOCUMENT_BYTES = 16 * 2**20


@contextmanager
def explained(action: str, path: StrPath) -> Iterator[None]:
    """Turn an error of the operating system into one that says what could not be done to which file."""
    try:
        yield
    except OSError as error:
        raise MlcError(f"cannot {action} {path}: {error.strerror or error}") from error


def real_path(path: StrPath) -> Path:
    """Resolve links, like `Path.resolve`, which before Python 3.13 raises on a loop of them."""
    return Path(os.path.realpath(path))


def read_bytes(path: StrPath) -> bytes:
    """Read a configuration, project or other small file."""
    with explained("read", path), Path(path).open("rb") as file:
        data = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise MlcError(f"{path} is larger than {MAX_DOCUMENT_BYTES // 2**20} MB, the limit for such a file")
    return data


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, as editors and spreadsheets save them, with LF line ends."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath) -> str:
    return decode_text(read_bytes(path))


@contextmanager
def replacing(path: StrPath, approve: Callable[[Path], None] = lambda draft: None) -> Iterator[BinaryIO]:
    """Open a stream that takes the place of `path` once it is whole, unless `approve` raises for it."""
    target = real_path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    with explained("write", path):
        if Path(path).exists() and not Path(path).is_file():
            # A device or pipe, such as /dev/stdout, must not be renamed over.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                yield stream
            approve(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_bytes(path: StrPath, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)
