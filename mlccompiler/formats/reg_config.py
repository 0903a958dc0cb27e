"""ST's `reg_config` JSON, version 2.0."""

import json
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..image import Configuration, Identifier, Operation, Output, Wait, Write
from ..support.errors import MlcError
from ..support.schema import OneOrMore
from ..version import VERSION
from .json_schema import Byte, JsonObject, Word, read_as, unexpected
from .listing import Listing, unsupported_step, with_short_waits


def _require_hex(value: object) -> object:
    # Without the prefix, "10" could be hex or decimal.
    if isinstance(value, str) and not value.strip().lower().startswith("0x"):
        raise ValueError(f'expected a byte in hex, as in "0x1F", and found {value!r:.60}')
    return value


_HexByte = Annotated[Byte, BeforeValidator(_require_hex)]


class _Write(JsonObject):
    type: str
    address: _HexByte
    data: _HexByte


class _Result(JsonObject):
    code: Byte
    label: str


class _Output(JsonObject):
    name: str = ""
    core: str
    reg_addr: _HexByte
    reg_name: str = ""
    results: tuple[_Result, ...] = ()
    type: str = "uint8_t"
    len: Word = 1

    def output(self) -> Output:
        results = tuple((result.code, result.label) for result in self.results)
        return Output(
            self.name, self.core.upper(), self.reg_addr, self.reg_name, results, self.type, self.len
        )


class _Identifier(JsonObject):
    fifo_tag: _HexByte
    id: Word
    label: str


class _Sensor(JsonObject):
    name: Annotated[tuple[str, ...], OneOrMore] = ()
    configuration: tuple[dict[str, Any], ...]
    outputs: tuple[_Output, ...] = ()
    mlc_identifiers: tuple[_Identifier, ...] = ()


class _Format(JsonObject):
    version: str = "2.0"


def _operation(step: dict[str, Any], key: str) -> Operation:
    kind = str(step.get("type") or "write").strip().lower()
    if kind == "delay":
        return Wait(read_as(Word, step.get("data"), f"{key}.data"))
    if kind != "write":
        raise unsupported_step(key, kind)
    write = read_as(_Write, step, key)
    return Write(write.address, write.data)


def _listing(sensor: _Sensor, index: int) -> Listing:
    steps = [
        (n, step) for n, step in enumerate(sensor.configuration) if step.get("type") or "comment" not in step
    ]
    return Listing(
        tuple(_operation(step, f"sensors[{index}].configuration[{n}]") for n, step in steps),
        tuple(name.upper() for name in sensor.name),
        tuple(each.output() for each in sensor.outputs),
        tuple(Identifier(each.fifo_tag, each.id, each.label) for each in sensor.mlc_identifiers),
        name=str(index + 1),
    )


def read(keys: dict[str, Any]) -> list[Listing]:
    """Return a listing for each sensor of a parsed document."""
    if "sensors" not in keys:
        raise MlcError(
            "this JSON is neither a register configuration nor ST's MLC settings: it has no `sensors`",
            "In a build folder, the configuration is mlc.json.",
        )
    version = read_as(_Format, keys.get("json_format") or {}, "json_format").version
    if version.partition(".")[0] != "2":
        raise unexpected("json_format.version", "2.0, the only known version", version)
    sensors = read_as(list[_Sensor], keys["sensors"], "sensors")
    return [_listing(sensor, index) for index, sensor in enumerate(sensors)]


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
