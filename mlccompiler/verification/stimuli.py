"""Generated inputs that reach the corners of the arithmetic, every node and every end counter.

Golden files hold the answers to them, so they come from a hash and integer arithmetic, which no library or
platform changes. Changing them needs a new golden format version.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..devices import get_device
from ..firmware.targets.c_model import sensitivity
from ..program import Leaf, Program, Sensor, Tree
from ..simulator import to_inputs
from ..simulator.inputs import Inputs
from ..support.arrays import Codes, Float16s

Words = NDArray[np.uint16]

_WINDOWS = 6
_SIGN = 0x8000
_PLAIN_NAN = 0x7E00
_RUNS = 48


@dataclass(frozen=True)
class Stimulus:
    """A test signal. `words` has a row per sample, with X, Y, Z of each sensor: counts or float16 bits."""

    name: str
    words: Words
    are_counts: bool = False

    def inputs(self, program: Program) -> Inputs:
        columns = {sensor: self.words[:, 3 * n : 3 * n + 3] for n, sensor in enumerate(program.sensors_read)}
        if self.are_counts:
            return from_counts(program, {sensor: words.view(np.int16) for sensor, words in columns.items()})
        inputs = {sensor: words.view(np.float16).astype(np.float32) for sensor, words in columns.items()}
        if Sensor.ACC in inputs:  # a two-axis part has no Z, whatever the model is given
            inputs[Sensor.ACC][:, len(get_device(program.device).acc_axes) :] = 0
        return inputs


def to_words(values: Float16s) -> Words:
    return values.astype(np.float16).view(np.uint16)


def with_plain_nans(words: Words, floats: int) -> Words:
    """Drop the sign and payload of NaNs in the first `floats` columns, which depend on the processor."""
    is_nan = np.isnan(words.view(np.float16)) & (np.arange(words.shape[1]) < floats)
    return np.where(is_nan, np.uint16(_PLAIN_NAN), words)


def from_counts(program: Program, counts: dict[Sensor, NDArray[np.int16]]) -> Inputs:
    samples = {s: xyz.astype(np.float64) * sensitivity(program, s) for s, xyz in counts.items()}
    return to_inputs(program, samples)


def _noise(seed: str, rows: int, columns: int) -> NDArray[np.int64]:
    """Return pseudo-random integers, uniform over 16 bits."""
    stream = hashlib.shake_128(seed.encode()).digest(2 * rows * columns)
    return np.frombuffer(stream, "<u2").reshape(rows, columns).astype(np.int64)


def signals(program: Program, fewest_samples: int) -> list[Stimulus]:
    rows, columns = max(_WINDOWS * program.window, fewest_samples), 3 * len(program.sensors_read)
    noise, more = _noise("signals", rows, columns), _noise("more", rows, columns)
    sign, signed = noise & _SIGN, noise - _SIGN
    time, period = np.arange(rows)[:, None], 5 + 4 * np.arange(columns)
    triangle = np.abs(time % (2 * period) - period) * 2000 // period - 1000
    counts = {
        "rails": np.where(sign, -32768, 32767),
        "held rails": np.where((time // program.window + period // 4) % 3, 32767, -32768),
        "rest": more[0] // 4 - 8192 + (signed >> 13),
        "slow motion": triangle * (1 + 4 * time * _WINDOWS // rows) + (signed >> 9),
        "noise": signed >> 3,
    }
    patterns = {
        "zeros": sign,
        "subnormals": sign | more % 0x480,
        # Around 2^-12, where products are subnormal or vanish.
        "underflow": sign | 0x0800 + more % 0x1800,
        # With few bits, sums and products fall halfway between float16 values, and samples repeat.
        "ties": sign | 0x3000 + more % 0x1800 & 0x7E01,
        "steps": np.array([0, 0x3C00, 0xBC00, 0x3800])[more % 4],
        "wide": sign | more % 0x5000,
        "overflow": sign | 0x5000 + more % 0x2C00,
    }
    return [
        Stimulus(f"signal '{name}'", words.astype(np.uint16), name in counts)
        for name, words in (counts | patterns).items()
    ]


def _step(value: float, toward: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.nextafter(np.float16(value), np.float16(toward)))


def node_rows(tree: Tree, values: int) -> Float16s:
    """Return three rows of feature values per node: one step below its threshold, at it and one above.

    The other values lead to the node, where any can.
    """
    rows = np.zeros((len(tree.nodes), 3, values), np.float32)
    for index, node in enumerate(tree.nodes):  # parents come first
        below, above = _step(node.threshold, -np.inf), _step(node.threshold, np.inf)
        held = rows[index, 0, node.value]
        for child, value in ((node.le, min(held, node.threshold)), (node.gt, max(held, above))):
            if not isinstance(child, Leaf):
                rows[child] = rows[index]
                rows[child, :, node.value] = value
        rows[index, :, node.value] = below, node.threshold, above
    return rows.reshape(-1, values)


def result_runs(program: Program) -> Codes:
    """Return a column of results per tree: a run of each that fills any counter, then random runs."""
    longest = 2 + max(max(tree.end_counters, default=0) for tree in program.trees)
    columns = []
    for index, tree in enumerate(program.trees):
        picks, lengths = _noise(f"runs {index}", 2, _RUNS)
        codes = np.array(tree.results, np.uint8)
        random_runs = codes[picks % len(codes)].repeat(1 + lengths % longest)
        columns.append(np.append(codes.repeat(longest), random_runs))
    rows = max(map(len, columns))
    return np.column_stack([np.resize(column, rows) for column in columns])
