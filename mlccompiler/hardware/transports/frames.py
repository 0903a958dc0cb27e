"""The messages of the bridge protocol, as docs/bridge-protocol.md defines them."""

import re
from binascii import crc_hqx
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ..link import MAX_DATA, Access, Read

VERSION = 1
# A request line then fits the 260-byte input buffer of MicroPython's UART ports.
MAX_ACCESSES = 56
# The I2C buffer of Arduino's AVR core.
MAX_READ = 32
READ_FLAG = 0x80

_REPLY = re.compile(rb"<((?:[0-9a-fA-F]{2}){5,})$")


class Status(IntEnum):
    DONE = 0
    DAMAGED = 1
    NO_ACKNOWLEDGE = 2
    REFUSED = 3


class Reply(NamedTuple):
    version: int
    number: int
    status: int
    data: bytes


def _checksum(body: bytes) -> bytes:
    return crc_hqx(body, 0xFFFF).to_bytes(2, "big")


def request(number: int, address: int, accesses: Sequence[Access]) -> bytes:
    body = bytes([VERSION, number, address])
    for each in accesses:
        pair = (
            (each.address | READ_FLAG, each.count) if isinstance(each, Read) else (each.address, each.value)
        )
        body += bytes(pair)
    return b">" + (body + _checksum(body)).hex().encode() + b"\n"


def parse_reply(line: bytes) -> Reply | None:
    """Decode a reply line. Returns None if it is no reply, or is damaged."""
    found = _REPLY.search(line)
    frame = bytes.fromhex(found[1].decode()) if found else b""
    if not frame or _checksum(frame[:-2]) != frame[-2:]:
        return None
    return Reply(frame[0], frame[1], frame[2], frame[3:-2])


def bytes_read(accesses: Sequence[Access]) -> int:
    return sum(access.count for access in accesses if isinstance(access, Read))


def batches(accesses: Sequence[Access]) -> Iterator[list[Access]]:
    """Split accesses into batches that each fit one request and its reply."""
    batch: list[Access] = []
    size = 0
    for access in accesses:
        count = bytes_read([access])
        if len(batch) == MAX_ACCESSES or size + count > MAX_DATA:
            yield batch
            batch, size = [], 0
        batch.append(access)
        size += count
    if batch:
        yield batch
