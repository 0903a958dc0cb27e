"""The core's arithmetic in exact fractions, one sample at a time: slow, plain, and apart from the kernels."""

import math
from fractions import Fraction

import numpy as np


def exponent(x):
    return max(math.frexp(x)[1] - 1, -14) if x else -14


def to_step(x, step):
    steps = math.floor(abs(x) / step + Fraction(1, 2))
    return steps * step * (-1 if x < 0 else 1)


def rounded(x):
    result = to_step(x, Fraction(2) ** (exponent(x) - 10))
    if abs(result) > 65504:
        raise OverflowError
    return float(result)


def mul(a, b):
    return rounded(Fraction(a) * Fraction(b))


def add(a, b):
    top = max(exponent(a), exponent(b))
    step = Fraction(2) ** (top - 10)
    guard = step / 64
    total = (math.trunc(Fraction(a) / guard) + math.trunc(Fraction(b) / guard)) * guard
    return rounded(to_step(total, step) if abs(total) >= 2 ** (top + 1) else total)


def sub(a, b):
    return add(a, -b)


def inverse_root(square):
    root = float(np.uint16(0x59BA - (np.float16(square).view(np.uint16) >> 1)).view(np.float16))
    for _ in range(2):
        root = mul(root, sub(1.5, mul(mul(mul(square, 0.5), root), root)))
    return root


def signal(rows, axis):
    if axis == "v2":
        return [add(add(mul(x, x), mul(y, y)), mul(z, z)) for x, y, z in rows]
    if axis == "v":
        return [mul(s, inverse_root(s)) for s in signal([row[::-1] for row in rows], "v2")]
    return [row["xyz".index(axis)] for row in rows]


def filtered(samples, b1, b2, b3, a2, a3, gain):
    s1 = s2 = 0.0
    out = []
    for x in samples:
        y = add(mul(b1, x), s1)
        s1 = sub(add(mul(b2, x), s2), mul(a2, y))
        s2 = sub(mul(b3, x), mul(a3, y))
        out.append(mul(y, gain))
    return out


def window_features(samples, window, threshold, divisor=None):
    """For each window, every feature by name. Sums are divided by `divisor`, else by the window's length."""
    root = inverse_root(divisor or window)
    per_sample = mul(root, root)
    mean = 0.0
    for start in range(0, len(samples) - window + 1, window):
        levels = add(mean, threshold), sub(mean, threshold)
        total = energy = 0.0
        up = down = tops = bottoms = 0
        for t in range(start, start + window):
            x, before = samples[t], samples[t - 1] if t else 0.0
            total, energy = add(total, x), add(energy, mul(x, x))
            crossed = sum(mul(sub(x, level), sub(before, level)) < 0 for level in levels)
            up, down = up + crossed * (x > before), down + crossed * (x <= before)
            if t >= 2:
                first, second = sub(samples[t - 2], before), sub(before, x)
                tops += first < -threshold and second >= threshold
                bottoms += first >= threshold and second < -threshold
        mean = mul(total, per_sample)
        low, high = min(samples[start : start + window]), max(samples[start : start + window])
        yield {
            "mean": mean,
            "variance": max(0.0, sub(mul(energy, per_sample), mul(mean, mean))),
            "energy": energy,
            "peak_to_peak": sub(high, low),
            "minimum": low,
            "maximum": high,
            "zero_crossings": up + down,
            "positive_zero_crossings": up,
            "negative_zero_crossings": down,
            "peaks": tops + bottoms,
            "positive_peaks": tops,
            "negative_peaks": bottoms,
        }
