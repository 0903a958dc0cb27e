"""Where `report` and `explain` may write their page."""

from pathlib import Path

from ..support.errors import MlcError
from ..support.files import explained

_HEAD_BYTES = 256


def require_page_file(output: Path, command: str, force: bool) -> None:
    """Only a page of the same command is replaced unasked: a build's has scores that ours lacks."""
    if output.is_char_device() or output.is_fifo():
        return
    if output.suffix.lower() not in (".html", ".htm"):
        raise MlcError(f"the page is HTML, and {output} is not named as such", "End its name in .html.")
    if force or not output.exists():
        return
    with explained("write", output), output.open("rb") as file:
        if f'<meta name="generator" content="mlcc {command}">'.encode() not in file.read(_HEAD_BYTES):
            raise MlcError(
                f"{output} was not written by `mlcc {command}`",
                "Choose another file with -o, or add --force to replace.",
            )
