"""The comments that name the part, classes and features in `.ucf` files and legacy headers."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..devices import Device, devices_named, get_device
from ..devices.device import MemoryMap
from ..image import Configuration, Identifier, Output
from ..image.configuration import FEATURE_TAG, FILTER_TAG
from ..version import VERSION
from .escapes import escape, unescape

_TOOL = re.compile(r".{0,80}\bv\d[^,]{0,40},(.*)")
_OUTPUT = re.compile(r"<([^<>]+)>(.*)")
_RESULT_START = re.compile(r",(\d{1,3})='")
_IDENTIFIER = re.compile(r"(.*) -> ([0-9A-Fa-f]{1,4})h")
# Characters that would pass for the syntax around a name.
_SYNTAX = "'<>"


def annotation_lines(configuration: Configuration) -> Iterator[str]:
    """Write the comments, without their markers: the part, then the outputs, then the identifiers."""
    yield f"mlccompiler v{VERSION}, {configuration.device}"
    layout = get_device(configuration.device).layout
    for output in configuration.outputs:
        # The name is all that stands for the register here, so it must count as this part does.
        number = output.register - layout.result_register + layout.first_result_number
        register = f"MLC{number}_SRC" if output.core == "MLC" else escape(output.register_name, _SYNTAX)
        results = "".join(f",{code}='{escape(label, _SYNTAX)}'" for code, label in output.results)
        yield f"<{register}>{escape(output.name, _SYNTAX)}{results}"
    for identifier in configuration.identifiers:
        if identifier.label:
            yield f"{escape(identifier.label, _SYNTAX)} -> {identifier.address:04X}h"


def parts_stated(lines: Iterable[str]) -> tuple[str, ...]:
    """Read the parts from the first line in which a generator names itself and a part."""
    named = (devices_named(found[1]) for line in lines if (found := _TOOL.fullmatch(line)))
    return tuple(next(filter(None, named), ()))


def _output(register_name: str, text: str, layout: MemoryMap) -> Output | None:
    name, *rest = _RESULT_START.split(text)
    labels = (unescape(label.removesuffix(",").removesuffix("'")) for label in rest[1::2])
    results = tuple(zip(map(int, rest[::2]), labels, strict=True))
    if tree := re.fullmatch(r"MLC(\d)_SRC", register_name):
        core, register = "MLC", layout.result_register + int(tree[1]) - layout.first_result_number
    elif machine := re.fullmatch(r"FSM_OUTS(\d\d?)", register_name):
        core, register = "FSM", layout.machine_output_register + int(machine[1]) - 1
    else:
        return None
    return Output(unescape(name), core, register, register_name, tuple(r for r in results if r[0] < 256))


def outputs_stated(lines: Sequence[str], device: Device) -> tuple[Output, ...]:
    found = (_output(m[1], m[2], device.layout) for line in lines if (m := _OUTPUT.fullmatch(line)))
    return tuple(filter(None, found))


def identifiers_stated(lines: Sequence[str], first_value: int) -> tuple[Identifier, ...]:
    """Read the identifiers. The lines hold no FIFO tag, but filter outputs lie below `first_value`."""
    named = [(int(m[2], 16), unescape(m[1])) for line in lines if (m := _IDENTIFIER.fullmatch(line))]
    return tuple(Identifier(FILTER_TAG if at < first_value else FEATURE_TAG, at, name) for at, name in named)
