"""C headers in ST's three styles. `string.Template` fills them, since Jinja is slow to import."""

import zlib
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from string import Template

from ..image import Configuration, Operation, Output, Write
from ..support.errors import MlcError, notes
from ..version import VERSION
from .annotations import annotation_lines
from .c_text import c_comment, c_identifier, c_string
from .listing import with_short_waits

CORES = ("HW", "EMB", "FSM", "MLC", "ISPU")
TYPES = ("uint8_t", "int8_t", "char", *(f"{u}int{n}_t" for n in (16, 32, 64) for u in ("u", "")))
TYPES += ("half", "float", "double")
_MAX_RESULTS = 255  # `num_results` is one byte


class HeaderStyle(StrEnum):
    CURRENT = "current"
    LEGACY = "legacy"
    LEGACY_EXT = "legacy-ext"


_KIND_FIELDS = {
    HeaderStyle.CURRENT: ".type = MEMS_CONF_OP_TYPE_{}, ",
    HeaderStyle.LEGACY: "",
    HeaderStyle.LEGACY_EXT: ".op = MEMS_UCF_OP_{}, ",
}


def _fill(template: str, fields: dict[str, str]) -> str:
    text = (Path(__file__).parent / "headers" / f"{template}.h.in").read_text(encoding="ascii")
    return Template(text).substitute(fields)


def _step(step: Operation, style: HeaderStyle) -> str:
    if isinstance(step, Write):
        kind, fields = "WRITE", f".address = 0x{step.address:02X}, .data = 0x{step.value:02X}"
    else:
        kind, fields = "DELAY", f".address = 0x00, .data = {step.milliseconds}"
    return f"    {{ {_KIND_FIELDS[style].format(kind)}{fields} }},"


def _text(text: str) -> str:
    # ST's structures hold plain `char *`, to which C++ will not convert a literal by itself.
    return f"(char *){c_string(text)}"


def _array(structure: str, name: str, rows: Sequence[str]) -> tuple[str, str]:
    """Its definition, and what stands for it. C has no empty arrays."""
    lines = "".join(f"    {{ {row} }},\n" for row in rows)
    return (
        (f"static const struct mems_conf_{structure} {name}[] = {{\n{lines}}};\n", name)
        if rows
        else ("", "NULL")
    )


def _output_row(output: Output, results: str) -> str:
    if output.core not in CORES or output.type not in TYPES:
        raise MlcError(f"a header cannot hold the output {output.name!r}: its core or type is unknown")
    if len(output.results) > _MAX_RESULTS:
        notes.info(f"the header lists every label of {output.name}, but num_results stops at {_MAX_RESULTS}")
    fields = [
        f".name = {_text(output.name)}, .core = MEMS_CONF_OUTPUT_CORE_{output.core}",
        f".type = MEMS_CONF_OUTPUT_TYPE_{output.type.upper()}, .len = {output.length}",
        f".reg_addr = 0x{output.register:02X}, .reg_name = {_text(output.register_name)}",
        f".num_results = {min(len(output.results), _MAX_RESULTS)}, .results = {results}",
    ]
    return ",\n      ".join(fields)


def _label_tables(configuration: Configuration, name: str) -> dict[str, str]:
    results, rows = "", []
    for index, output in enumerate(configuration.outputs):
        labels = [f".code = 0x{code:02X}, .label = {_text(label)}" for code, label in output.results]
        definition, symbol = _array("result", f"{name}_results_0_{index}", labels)
        results += definition
        rows.append(_output_row(output, symbol))
    outputs, outputs_symbol = _array("output", f"{name}_outputs_0", rows)
    identifiers, identifiers_symbol = _array(
        "mlc_identifier",
        f"{name}_mlc_identifiers_0",
        [
            f".fifo_tag = 0x{each.tag:02X}, .id = 0x{each.address:04X}, .label = {_text(each.label)}"
            for each in configuration.identifiers
        ],
    )
    return {
        "outputs": results + outputs,
        "output_list": f"{outputs_symbol}, {len(rows)}",
        "identifiers": identifiers,
        "identifier_list": f"{identifiers_symbol}, {len(configuration.identifiers)}",
    }


def write(configuration: Configuration, name: str, style: HeaderStyle) -> str:
    """`name` starts every symbol. The legacy styles keep labels in comments, and have no place for a wait."""
    name = c_identifier(name)
    steps = "\n".join(_step(step, style) for step in with_short_waits(configuration.operations))
    comments = [c_comment(f"-- {line}") for line in annotation_lines(configuration)]
    current = style == HeaderStyle.CURRENT
    fields = {
        "name": name,
        "NAME": name.upper(),
        "array": f"{name}_conf_0" if current else name,
        "device": configuration.device,
        "version": VERSION,
        "checksum": f"0x{zlib.crc32(steps.encode()):08X}UL",
        "steps": steps,
        "comments": "\n".join(comments[:1] if current else comments),
        **(_label_tables(configuration, name) if current else {}),
    }
    return _fill("frame", fields | {"body": _fill(style, fields)})
