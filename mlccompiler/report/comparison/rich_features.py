"""Features that a processor can compute from a window, and the sensor's core cannot."""

from itertools import pairwise

import numpy as np
import pywt
from numpy.typing import NDArray

Block = NDArray[np.float32]

_BANDS = 5
_WAVELET, _LEVELS = "db2", 4
_TINY = np.float32(1e-6)


def _moments(signals: Block, centred: Block) -> list[Block]:
    squares = centred * centred
    variance = squares.mean(axis=-1) + _TINY
    return [
        signals.mean(axis=-1),
        np.log(variance),
        (squares * centred).mean(axis=-1) / variance**1.5,
        np.log((squares * squares).mean(axis=-1) / variance**2 + _TINY),
        signals.min(axis=-1),
        signals.max(axis=-1),
    ]


def _shape(centred: Block) -> list[Block]:
    """Compute the zero-crossing rate, and the highest peak's height and its width at half of that."""
    places, top = np.arange(centred.shape[-1]), centred.argmax(axis=-1)[..., None]
    height = centred.max(axis=-1)
    low = centred <= height[..., None] / 2
    before = np.where(low & (places < top), places, -1).max(axis=-1)
    after = np.where(low & (places > top), places, len(places)).min(axis=-1)
    crossings = np.diff(centred > 0).sum(axis=-1) / len(places)
    return [crossings, np.log(np.abs(height) + _TINY), after - before - 1]


def _spectrum(centred: Block) -> list[Block]:
    """Compute the dominant frequency, its power, and the power in each octave below half the rate."""
    power = np.abs(np.fft.rfft(centred)) ** 2
    edges = [0, *(power.shape[-1] >> octave for octave in reversed(range(_BANDS)))]
    bands = [power[..., first:stop].sum(axis=-1) for first, stop in pairwise(edges)]
    return [power.argmax(axis=-1), *(np.log(each + _TINY) for each in (power.max(axis=-1), *bands))]


def _sub_bands(centred: Block) -> list[Block]:
    levels = min(_LEVELS, pywt.dwt_max_level(centred.shape[-1], _WAVELET))
    return [
        np.log((band * band).mean(axis=-1) + _TINY) for band in pywt.wavedec(centred, _WAVELET, level=levels)
    ]


def rich_features(windows: Block) -> Block:
    """Compute a row per window, from samples indexed by window, sensor, time and axis, and their norm.

    Powers are logarithms, which suits the models that measure distances.
    """
    axes = np.moveaxis(windows, 3, 2)
    signals = np.concatenate([axes, np.linalg.norm(axes, axis=2, keepdims=True)], axis=2)
    centred = signals - signals.mean(axis=-1, keepdims=True)
    columns = [*_moments(signals, centred), *_shape(centred), *_spectrum(centred), *_sub_bands(centred)]
    return np.stack(columns, axis=-1, dtype=np.float32).reshape(len(windows), -1)
