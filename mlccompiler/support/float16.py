"""IEEE 754 binary16 as a storage format. The sensor's arithmetic on it is in `simulator.arithmetic`."""

import math
import struct

MAX = 65504.0
_ROUNDS_TO_INFINITY = 65520.0


def to_bits(value: float) -> int:
    """Give the bits of the nearest float16, ties to even."""
    if abs(value) >= _ROUNDS_TO_INFINITY:
        value = math.copysign(math.inf, value)
    return int.from_bytes(struct.pack("<e", value), "little")


def from_bits(bits: int) -> float:
    return float(struct.unpack("<e", bits.to_bytes(2, "little"))[0])


def nearest(value: float) -> float:
    return from_bits(to_bits(value))
