"""The core's operators on float16. They are not IEEE: see docs/arithmetic.md.

Values are carried in float32, where each product and each aligned sum is exact. Everything is written
as selects on 32-bit values, so that loops over lanes vectorise. Overflow gives infinity.
"""

import numpy as np
from numpy import float32, int32

from ..support.kernels import inlined

_EXPONENT = 0x7F800000
_DROPPED = 0x1FFF  # the bits that float32 has and float16 lacks
_HALF_STEP = 0x1000
_REBIAS = (127 - 15) << 10
_SMALLEST_NORMAL = float32(2.0**-14)
_SMALLEST = float32(2.0**-24)
_PER_SMALLEST = float32(2.0**24)
INFINITY = float32(np.inf)


@inlined
def _bits(x: float32) -> int32:
    return float32(x).view(int32)


@inlined
def _number(bits: int | np.integer) -> float32:
    return int32(bits).view(float32)


@inlined
def _bounded(x: float32) -> float32:
    """Turn values beyond the float16 range into infinity, by scaling up and back."""
    return x * float32(2.0**112) * float32(2.0**-112)


@inlined
def rounded(x: float32) -> float32:
    """Round to float16, ties away from zero. `x` has at most 22 significant bits, as a product does."""
    exponent = max(int32(_bits(x) & _EXPONENT), _bits(_SMALLEST_NORMAL))
    # The last bit of this number is one float16 step, so adding it rounds. The factor breaks ties.
    large = _number(exponent + (13 << 23) + (1 << 22))
    return _bounded(x * float32(1 + 2.0**-23) + large - large)


@inlined
def truncated(x: np.float64) -> float32:
    """Round to float16, toward zero."""
    normal = np.int64(np.float64(x).view(np.int64) & ~(2**42 - 1)).view(np.float64)
    subnormal = np.trunc(x * _PER_SMALLEST) * _SMALLEST
    return _bounded(float32(subnormal if abs(x) < _SMALLEST_NORMAL else normal))


@inlined
def mul(a: float32, b: float32) -> float32:
    return rounded(a * b)


@inlined
def product_is_negative(a: float32, b: float32) -> bool:
    """Test `mul(a, b) < 0` without rounding: only a product under half the smallest float16 becomes 0."""
    return bool(a * b <= -_SMALLEST * float32(0.5))


@inlined
def add(a: float32, b: float32) -> float32:
    """Add with operands truncated to six guard bits. A sum that carries is rounded twice."""
    exponent = max(int32(_bits(a) & _EXPONENT), int32(_bits(b) & _EXPONENT), _bits(_SMALLEST_NORMAL))
    per_guard_bit = _number(((254 + 16) << 23) - exponent)
    guard_bits = np.trunc(a * per_guard_bit) + np.trunc(b * per_guard_bit)
    exact = guard_bits * _number(exponent - (16 << 23))
    # Rounding to half a step and then to a step is the same as rounding up from a quarter step.
    nudge = int32(_HALF_STEP * 3 // 2) if abs(guard_bits) >= float32(2**17) else int32(_HALF_STEP)
    return _bounded(_number((_bits(exact) + nudge) & ~_DROPPED))


@inlined
def sub(a: float32, b: float32) -> float32:
    return add(a, -b)


@inlined
def _inverse_root(square: float32) -> float32:
    """Approximate 1 / sqrt(square) by a first guess and two Newton steps."""
    subnormal = int32(min(square, _SMALLEST_NORMAL) * _PER_SMALLEST)
    pattern = int32((_bits(square) >> 13) - _REBIAS) if square >= _SMALLEST_NORMAL else subnormal
    root = _number((0x59BA - (pattern >> 1) + _REBIAS) << 13)
    half_of_square = mul(square, float32(0.5))
    root = mul(root, sub(float32(1.5), mul(mul(half_of_square, root), root)))
    return mul(root, sub(float32(1.5), mul(mul(half_of_square, root), root)))


@inlined
def sqrt(square: float32) -> float32:
    return mul(square, _inverse_root(square)) if square < INFINITY else square


@inlined
def reciprocal(count: int) -> float32:
    """Approximate 1 / count as the square of its inverse root, since the core has no division."""
    root = _inverse_root(float32(count))
    return mul(root, root)
