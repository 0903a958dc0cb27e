"""ST's `reg_config` JSON, version 2.0."""

import json
import re

from ..image import Configuration, Identifier, Operation, Output, Wait, Write
from ..support.errors import MlcError
from ..version import VERSION
from .json_tree import Json
from .listing import MAX_TOTAL_WAIT, Listing, unsupported_step, with_short_waits


def _byte(field: Json) -> int:
    # Without the prefix, "10" could be hex or decimal.
    if isinstance(field.value, str) and not field.value.strip().lower().startswith("0x"):
        raise field.expected('a byte in hex, as in "0x1F"')
    return field.whole(0xFF)


def _operation(step: Json) -> Operation:
    kind = step.at("type").text().strip().lower()
    if kind == "write":
        return Write(_byte(step.at("address")), _byte(step.at("data")))
    if kind == "delay":
        return Wait(step.at("data").whole(MAX_TOTAL_WAIT))
    raise unsupported_step(step.path, kind)


def _output(output: Json) -> Output:
    return Output(
        output.at("name", "").text(),
        output.at("core").text().upper(),
        _byte(output.at("reg_addr")),
        output.at("reg_name", "").text(),
        tuple((r.at("code").whole(0xFF), r.at("label").text()) for r in output.at("results", []).items()),
        output.at("type", "uint8_t").text(),
        output.at("len", 1).whole(0xFFFF),
    )


def _listing(sensor: Json, number: int) -> Listing:
    names = sensor.at("name", [])
    steps = [step for step in sensor.at("configuration").items() if "type" in step or "comment" not in step]
    return Listing(
        tuple(map(_operation, steps)),
        tuple(name.text().upper() for name in ([names] if isinstance(names.value, str) else names.items())),
        tuple(map(_output, sensor.at("outputs", []).items())),
        tuple(
            Identifier(_byte(each.at("fifo_tag")), each.at("id").whole(0xFFFF), each.at("label").text())
            for each in sensor.at("mlc_identifiers", []).items()
        ),
        name=str(number),
    )


def read(document: Json) -> list[Listing]:
    if "sensors" not in document:
        raise MlcError(
            "this JSON is neither a register configuration nor ST's MLC settings: it has no `sensors`",
            "In a build folder, the configuration is mlc.json.",
        )
    version = document.at("json_format", {}).at("version", "2.0")
    if version.text().partition(".")[0] != "2":
        raise version.expected("2.0, the only known version")
    return [_listing(sensor, n) for n, sensor in enumerate(document.at("sensors").items(), start=1)]


def write(configuration: Configuration) -> str:
    steps = [
        {"type": "write", "address": f"0x{step.address:02X}", "data": f"0x{step.value:02X}"}
        if isinstance(step, Write)
        else {"type": "delay", "data": str(step.milliseconds)}
        for step in with_short_waits(configuration.operations)
    ]
    outputs = [
        {
            "name": output.name,
            "core": output.core,
            "type": output.type,
            "len": str(output.length),
            "reg_addr": f"0x{output.register:02X}",
            "reg_name": output.register_name,
            "results": [{"code": f"0x{code:02X}", "label": label} for code, label in output.results],
        }
        for output in configuration.outputs
    ]
    identifiers = [
        {"fifo_tag": f"0x{each.tag:02X}", "id": f"0x{each.address:04X}", "label": each.label}
        for each in configuration.identifiers
    ]
    sensor = {"name": [configuration.device], "configuration": steps, "outputs": outputs}
    document = {
        "json_format": {"type": "reg_config", "version": "2.0"},
        "application": {"name": "mlccompiler", "version": VERSION},
        "sensors": [sensor | {"mlc_identifiers": identifiers}],
    }
    # Each innermost object goes on one line, so that a diff shows one line for each write.
    flat_object = r'\{\n(?: +"\w+": ".*\n)+ +\}'
    return re.sub(flat_object, lambda m: re.sub(r"\n +", " ", m[0]), json.dumps(document, indent=2)) + "\n"
