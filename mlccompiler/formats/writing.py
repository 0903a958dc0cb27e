"""Writing a program or its writes in any format, and refusing where the format would lose behaviour."""

from pathlib import Path

from ..devices import get_device
from ..image import Configuration, Wait, as_configuration, decode, unmodelled_writes
from ..program import Program
from ..program.limits import check
from ..support.errors import MlcError
from ..support.files import StrPath, write_bytes
from . import header_writer, linux_firmware, program_writer, reg_config, ucf
from .header_writer import HeaderStyle

REGISTER_SUFFIXES = (".ucf", ".json", ".h", ".bin")
_WRITES_SHOWN = 8


def whole_program(source: Program | Configuration) -> Program:
    """Return the checked program, refusing writes that do more than load it."""
    if isinstance(source, Program):
        check(source)
        return source
    program = decode(source)
    if lost := unmodelled_writes(source, program):
        more = f" and {len(lost) - _WRITES_SHOWN} more" if lost[_WRITES_SHOWN:] else ""
        raise MlcError(
            "the configuration has writes that a program cannot hold, such as a state machine's: "
            f"{', '.join(lost[:_WRITES_SHOWN])}{more}",
            "A plain conversion to .ucf, .json or .h keeps them. `mlcc convert --drop` goes on without them.",
        )
    return program


def holds_waits(suffix: str, header_style: str, device: str) -> bool:
    if suffix == ".bin":
        return get_device(device).linux_waits
    return suffix != ".h" or header_style != HeaderStyle.LEGACY


def dump(
    source: Program | Configuration,
    suffix: str,
    *,
    name: str = "mlc",
    header_style: HeaderStyle | str = HeaderStyle.CURRENT,
) -> bytes:
    """Return the bytes of a `.ucf`, `.json`, `.h`, `.bin` or `.toml` file. `name` prefixes C symbols."""
    suffix = f".{suffix.rpartition('.')[2].lower()}"
    if suffix == ".toml":
        return program_writer.write(whole_program(source))
    if suffix not in REGISTER_SUFFIXES:
        raise MlcError(f"no format has the extension {suffix!r}", "Use .ucf, .json, .h, .bin or .toml.")
    if header_style not in tuple(HeaderStyle):
        raise MlcError(f"{header_style!r} is no header style", f"Choose from {', '.join(HeaderStyle)}.")
    style = HeaderStyle(header_style)
    configuration = as_configuration(source)
    waits = any(isinstance(step, Wait) for step in configuration.operations)
    if waits and not holds_waits(suffix, style, configuration.device):
        holder = "a legacy header" if suffix == ".h" else f"the Linux loader for {configuration.device}"
        other = "`mlcc convert --header-style legacy-ext`" if suffix == ".h" else "another format"
        raise MlcError(
            f"the configuration has a wait, which {holder} cannot hold",
            f"Use {other}, or leave out the wait with `mlcc convert --drop`.",
        )
    if suffix == ".bin":
        return linux_firmware.write(configuration)
    if suffix == ".h":
        return header_writer.write(configuration, name, style).encode("ascii")
    return (ucf.write if suffix == ".ucf" else reg_config.write)(configuration).encode("ascii")


def save(
    source: Program | Configuration,
    path: StrPath,
    *,
    name: str | None = None,
    header_style: HeaderStyle | str = HeaderStyle.CURRENT,
) -> None:
    """Write the format that the extension names. A header's symbols start with `name`, or the file's."""
    path = Path(path)
    write_bytes(path, dump(source, path.suffix, name=name or path.stem, header_style=header_style))
