"""Running the whole core, from samples to output registers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..devices import SENSOR_NAMES, get_device
from ..logs import Recording, at_rate
from ..program import Feature, FeatureKind, Program, Sensor
from ..program.limits import check
from ..support.arrays import Codes, Float16s, Floats, Mask
from ..support.errors import MlcError, notes
from .decisions import decide, smooth
from .features import compute_features
from .inputs import Inputs, clip_level, require_sensors, to_inputs
from .signals import compute_signals


@dataclass(frozen=True)
class Simulation:
    """What the core computed, with a row per window.

    `times` is when each window ends, in seconds. `features` has a column per value of the program. `results`
    (the tree's code) and `outputs` (the register, after the meta-classifier) have a column per tree.
    `overflowed` marks windows that left the float16 range, where the sensor's behaviour is unknown.
    """

    times: Floats
    features: Float16s
    results: Codes
    outputs: Codes
    overflowed: Mask


def require_simulable(program: Program) -> None:
    """Refuse a program whose behaviour on the sensor is unknown."""
    reasons = []
    if any(feature.kind == FeatureKind.RECURSIVE for feature in program.features):
        reasons.append("the arithmetic of recursive features is unknown")
    if Sensor.HIGH_G in program.sensors_read:
        reasons.append("the rounding of the high-g input is unknown")
    for sensor in program.sensors_read:
        settings = program.settings(sensor)
        if settings and settings.rate < program.rate:
            reasons.append(
                f"the {SENSOR_NAMES[sensor]} runs at {settings.rate:g} Hz, slower than the core's "
                f"{program.rate:g} Hz, and what the core then reads is unknown"
            )
    if not program.features:
        reasons.append("it has no feature")
    if reasons:
        cause = f"this configuration cannot be simulated: {'; '.join(reasons)}"
        raise MlcError(cause, "It can still be inspected, converted and flashed.")


def run(program: Program, inputs: Inputs) -> Simulation:
    """Run the core from reset on float16 inputs, as `to_inputs` gives them."""
    require_simulable(program)
    signals = compute_signals((feature.signal for feature in program.features), program.filters, inputs)
    windows = len(signals.table) // program.window
    starts = np.arange(windows) * program.window
    # Counts hide an overflow, and the mean of their signal shows it.
    means = [Feature(FeatureKind.MEAN, each.signal) for each in program.features if each.kind.counts]
    values = compute_features([*program.features, *means], signals, program.window, starts)
    features = np.ascontiguousarray(values[:, : len(program.features)])
    results, overflowed = decide(program, features), np.asarray(~np.isfinite(values).all(axis=1))
    times = (starts + program.window) / program.rate
    return Simulation(times, features, results, smooth(program, results), overflowed)


def note_clipping(program: Program, recordings: Sequence[Recording]) -> None:
    """Say how many samples exceed the program's full scales."""
    for sensor in program.sensors_read:
        level = clip_level(program, sensor)
        samples = (recording.samples[sensor] for recording in recordings)
        loud = [xyz for xyz in samples if max(xyz.max(initial=0), -xyz.min(initial=0)) > level]
        if loud:
            count = sum(int((np.abs(xyz) > level).any(axis=1).sum()) for xyz in loud)
            notes.info("clipped %d %s samples that lie beyond the full scale", count, SENSOR_NAMES[sensor])


def note_overflow(windows: int) -> None:
    if windows:
        notes.info("%d windows overflow float16; what a sensor does then is unknown", windows)


def require_axes(program: Program, recordings: Iterable[Recording]) -> None:
    """Refuse two-axis recordings for a three-axis part."""
    axes = len(get_device(program.device).acc_axes) if Sensor.ACC in program.sensors_read else 0
    if flat := next((each for each in recordings if each.acc_axes < axes), None):
        raise MlcError(
            f"{flat.name or 'the log'} has two axes of acceleration, and {program.device} has three",
            "Record all three, or name the columns with --columns.",
        )


def front_end(
    program: Program, recordings: Iterable[Recording], equal_rates: bool = False
) -> list[Recording]:
    """Check that the program can run on these recordings, and bring them to its rate."""
    check(program)
    require_simulable(program)
    recordings = list(recordings)
    for recording in recordings:
        require_sensors(recording.samples, program.sensors_read, recording.name)
    require_axes(program, recordings)
    recordings = at_rate(recordings, program.rate, equal_rates)
    note_clipping(program, recordings)
    return recordings


def simulate_all(program: Program, recordings: Iterable[Recording]) -> list[Simulation]:
    """Run `simulate` on each recording, with one set of notes."""
    simulations = []
    for recording in front_end(program, recordings):
        simulation = run(program, to_inputs(program, recording.samples))
        simulations.append(replace(simulation, times=simulation.times + recording.start))
    note_overflow(sum(int(simulation.overflowed.sum()) for simulation in simulations))
    return simulations


def simulate(program: Program, recording: Recording) -> Simulation:
    """Simulate a sensor from reset on one recording, which is resampled and clipped as needed."""
    if not isinstance(recording, Recording):
        raise TypeError("simulate takes one Recording: from Recording.from_arrays, or an item of read_log")
    return simulate_all(program, [recording])[0]
