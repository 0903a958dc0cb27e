"""Board files: which sensor a board carries, and how firmware reaches it."""

import re
from difflib import get_close_matches
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from ...support.errors import MlcError, located
from ...support.files import StrPath, read_text
from ...support.schema import Folded, OneOrMore, Schema, Whole, parse_toml, validated
from .. import Device, get_device
from ..registers import register_map

FORMAT_VERSION = 1


def _matching(pattern: str, what: str, value: object) -> str:
    text = str(value).strip()
    if type(value) not in (int, str) or not re.fullmatch(pattern, text, re.ASCII):
        raise ValueError(f"{repr(value)[:60]} is not {what}")
    return text


def _pin(value: object) -> int | str:
    """Accept only a number or a plain identifier, which is safe in generated code."""
    name = _matching(r"\d{1,4}|[A-Za-z_]\w{0,60}", "the number or name of a pin or bus", value)
    if bus := re.fullmatch(r"(?i)(wire|spi)(\d*)", name):
        return {"wire": "Wire", "spi": "SPI"}[bus[1].lower()] + bus[2]
    return int(name) if name.isdigit() else name


def _i2c_address(value: object) -> int:
    """Parse a 7-bit address. Text is in hex, with or without 0x."""
    what = "a 7-bit I2C address, such as 0x6A"
    address = value if type(value) is int else int(_matching(r"(?i)(0x)?[\da-f]{1,2}", what, value), 16)
    if not 0x08 <= address <= 0x77:
        raise ValueError(f"{address:#04x} is not {what}")
    return address


_Pin = Annotated[int | str, PlainValidator(_pin)]
_usb_id = partial(_matching, r"(?i)[\da-f]{4}:[\da-f]{4}", "a USB id such as 2341:005E")
_fqbn = partial(_matching, r"[\w:=,.-]*", "an Arduino board name such as arduino:avr:uno")


class Wiring(Schema):
    """The sensor's bus in the names of Arduino or of MicroPython. Unnamed pins are the bus's own.

    `bus` is an Arduino object such as `Wire1`, or the number of a MicroPython bus. `low` lists pins to hold
    low.
    """

    bus: _Pin | None = None
    sda: _Pin | None = None
    scl: _Pin | None = None
    sck: _Pin | None = None
    miso: _Pin | None = None
    mosi: _Pin | None = None
    cs: _Pin | None = None
    low: Annotated[tuple[_Pin, ...], OneOrMore] = ()

    @model_validator(mode="after")
    def _whole_buses(self) -> Self:
        for pins in (("sda", "scl"), ("sck", "miso", "mosi")):
            if len({getattr(self, pin) is None for pin in pins}) > 1:
                raise ValueError(f"give all of {', '.join(pins)}, or none")
        return self


class Board(Schema):
    """The contents of a board file. `usb` lists ids as `2341:005E`.

    `device` is None where the user says which part is attached. `arduino` or `micropython` is None where the
    board cannot reach its sensor from that firmware.
    """

    format_version: int = FORMAT_VERSION
    name: str = ""
    description: str = ""
    device: str | None = None
    bus: Annotated[Literal["i2c", "spi"], Folded] = "i2c"
    address: Annotated[int, PlainValidator(_i2c_address)] | None = None
    usb: Annotated[
        tuple[Annotated[str, PlainValidator(lambda stated: _usb_id(stated).upper())], ...], OneOrMore
    ] = ()
    baud: Annotated[Whole, Field(ge=9600, le=12_000_000)] = 115200
    fqbn: Annotated[str, PlainValidator(_fqbn)] = ""
    arduino: Wiring | None = None
    micropython: Wiring | None = None
    transport: Annotated[str, Folded] = "serial"
    virtual: bool = False

    @model_validator(mode="after")
    def _pins_suit_the_bus(self) -> Self:
        wirings = {way: wiring for way in ("arduino", "micropython") if (wiring := getattr(self, way))}
        if self.bus == "spi" and not wirings:
            raise ValueError("an SPI bus needs its cs pin, under [arduino] or [micropython]")
        for way, wiring in wirings.items():
            if self.bus == "spi" and wiring.cs is None:
                raise ValueError(f"{way}.cs: an SPI bus needs this pin")
            for pin in ("sda",) if self.bus == "spi" else ("cs", "sck"):
                if getattr(wiring, pin) is not None:
                    raise ValueError(f'{way}.{pin}: bus = "{self.bus}" has no such pin')
        if self.arduino and isinstance(self.arduino.bus, int):
            raise ValueError('arduino.bus: give the name of an object, such as "Wire1" or "SPI"')
        return self

    def i2c_addresses(self, device: Device) -> tuple[int, ...]:
        """Return the addresses to try: the board's, else the part's. SPI ignores them, so it gets one."""
        addresses = (self.address,) if self.address else register_map(device).i2c_addresses
        return addresses if self.bus == "i2c" else addresses[:1]

    def at_address(self, address: int | str) -> Self:
        """Return this board with its sensor at another I2C address. Text is read as hex."""
        if self.bus != "i2c":
            raise MlcError(f"board {self.name} uses SPI, which has no address", "Leave the address out.")
        try:
            return self.model_copy(update={"address": _i2c_address(address)})
        except ValueError as error:
            raise MlcError(f"address: {error}") from error

    def require_part(self, device: Device) -> None:
        if self.device not in (None, device.name):
            raise MlcError(
                f"board {self.name} carries {self.device}, not {device.name}",
                f"Choose another board, train with `mlcc build --device {self.device}`, or use "
                f"`mlcc convert --to-device {self.device}`.",
            )


def _parse(text: str, name: str) -> Board:
    board = validated(parse_toml(text, FORMAT_VERSION), Board)
    with located("device"):
        device = get_device(board.device).name if board.device else None
    own_buses = {} if board.arduino or board.micropython else {"arduino": Wiring(), "micropython": Wiring()}
    return board.model_copy(update={"name": board.name or name, "device": device, **own_buses})


def _shipped() -> dict[str, str]:
    sources = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return dict(sorted((file.name.removesuffix(".toml"), file.read_text("utf-8")) for file in sources))


def all_boards() -> tuple[Board, ...]:
    """Return the boards that come with the package."""
    return tuple(_parse(text, name) for name, text in _shipped().items())


def get_board(board: Board | StrPath) -> Board:
    """Return a board by the name that `mlcc boards` lists, in any letter case, or from a TOML file."""
    if isinstance(board, Board):
        return board
    shipped, name = _shipped(), str(board).strip().lower()
    if name in shipped:
        return _parse(shipped[name], name)
    if name.endswith(".toml"):
        text = read_text(board)
        with located(board):
            return _parse(text, Path(board).stem)
    near = " or ".join(get_close_matches(name, shipped, cutoff=0.5))
    hint = f"Did you mean {near}? " if near else ""
    raise MlcError(f"unknown board {board}", f"{hint}`mlcc boards` lists them, or give a .toml board file.")
