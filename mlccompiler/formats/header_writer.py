"""C headers in ST's three styles. Their text is in `headers/`."""

import zlib
from enum import StrEnum

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..image import Configuration, Operation, Write
from ..support.errors import MlcError, notes
from ..version import VERSION
from .annotations import annotation_lines
from .c_text import c_comment, c_identifier, c_string
from .header_reader import CORES, TYPES
from .listing import with_short_waits

_MAX_RESULTS = 255  # `num_results` is one byte

# For all generated C. Templates in another folder take `C_ENVIRONMENT.overlay(loader=...)`.
C_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__, "headers"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
C_ENVIRONMENT.filters |= {"byte": "0x{:02X}".format, "c_comment": c_comment, "c_string": c_string}


class HeaderStyle(StrEnum):
    CURRENT = "current"
    LEGACY = "legacy"
    LEGACY_EXT = "legacy-ext"


_KIND_FIELDS = {
    HeaderStyle.CURRENT: ".type = MEMS_CONF_OP_TYPE_{}, ",
    HeaderStyle.LEGACY: "",
    HeaderStyle.LEGACY_EXT: ".op = MEMS_UCF_OP_{}, ",
}


def _step(step: Operation, style: HeaderStyle) -> str:
    if isinstance(step, Write):
        kind, fields = "WRITE", f".address = 0x{step.address:02X}, .data = 0x{step.value:02X}"
    else:
        kind, fields = "DELAY", f".address = 0x00, .data = {step.milliseconds}"
    return f"    {{ {_KIND_FIELDS[style].format(kind)}{fields} }},"


def write(configuration: Configuration, name: str, style: HeaderStyle) -> str:
    """Return a header whose symbols start with `name`. The legacy styles keep labels in comments."""
    for output in configuration.outputs if style == HeaderStyle.CURRENT else ():
        if output.core not in CORES or output.type not in TYPES:
            raise MlcError(f"a header cannot hold the output {output.name!r}: its core or type is unknown")
        if len(output.results) > _MAX_RESULTS:
            notes.info(
                f"the header has every label of {output.name}, but num_results stops at {_MAX_RESULTS}"
            )
    steps = "\n".join(_step(step, style) for step in with_short_waits(configuration.operations))
    return C_ENVIRONMENT.get_template("frame.h.j2").render(
        vars(configuration),
        name=c_identifier(name),
        style=style,
        version=VERSION,
        steps=steps,
        checksum=f"0x{zlib.crc32(steps.encode()):08X}UL",
        annotations=list(annotation_lines(configuration)),
        max_results=_MAX_RESULTS,
    )
