"""Synthetic motion, for trying the virtual board without a log.

A motion follows from its name alone, so the classes that `record` saved come back in `monitor`. It has no
likeness to what the name means, except that names such as "still" do not move.
"""

import zlib

import numpy as np

from ...logs import Recording
from ...program import Program, Sensor
from ...simulator import settling_windows

_STILL = {"idle", "rest", "static", "stationary", "still"}
_UNNAMED = ("still", "walk", "run", "shake")
_NOISE = {Sensor.ACC: 8, Sensor.GYRO: 300, Sensor.EXTERNAL: 3}
_SWING = {Sensor.ACC: 700, Sensor.GYRO: 120_000, Sensor.EXTERNAL: 400}
_SHORTEST_SEGMENT_SECONDS = 10


def _random(text: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(text.encode(errors="replace")))


def synthetic_motion(name: str, rate: float, seconds: float, seed: str = "") -> Recording:
    """Generate `seconds` of the named motion. Each `seed` varies its pace, strength and noise a little."""
    kind, jitter = _random(name.casefold()), _random(f"{name}/{seed}")
    moving = name.casefold() not in _STILL
    times = np.arange(round(rate * seconds))[:, None] / rate
    gravity = np.roll([0, 0, 1000], kind.integers(3) * moving) * kind.choice([1, 1 - 2 * moving])
    angle = 2 * np.pi * kind.uniform(1, 4) * jitter.uniform(0.95, 1.05) * times + jitter.uniform(0, 7)
    samples = {}
    for sensor, swing in _SWING.items():
        sizes = moving * swing * kind.uniform(0.1, 1, 3) * jitter.uniform(0.9, 1.1)
        wave = sizes * np.sin(angle + kind.uniform(0, 7, 3)) + gravity * (sensor == Sensor.ACC)
        samples[sensor] = (wave + jitter.normal(0, _NOISE[sensor], wave.shape)).astype(np.float32)
    return Recording(samples, rate, name=name)


def synthetic_tour(program: Program, segments: int = 0) -> list[Recording]:
    """Generate each class's motion in turn, for at least `segments`, each long enough to be recognised."""
    labels = dict.fromkeys(label for tree in program.trees for _, label in tree.labels)
    names = list(labels) or list(_UNNAMED)
    counter = max((end for tree in program.trees for end in tree.end_counters), default=0)
    windows = settling_windows(program) + counter + 4
    seconds = max(_SHORTEST_SEGMENT_SECONDS, windows * program.window / program.rate)
    return [
        synthetic_motion(names[number % len(names)], program.rate, seconds, str(number))
        for number in range(max(segments, len(names)))
    ]
