import math

import exact_model
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlccompiler as mlc
from mlccompiler.simulator import arithmetic, run
from mlccompiler.support.kernels import kernel

float16s = st.floats(width=16, allow_nan=False, allow_infinity=False)
KINDS = [kind for kind in mlc.FeatureKind if kind != mlc.FeatureKind.RECURSIVE]


@kernel
def operate(a, b):
    return arithmetic.add(a, b), arithmetic.mul(a, b)


@kernel
def reciprocal(count):
    return arithmetic.reciprocal(count)


def sum_and_product(a, b):
    return operate(np.float32(a), np.float32(b))


def or_infinity(operation, a, b, sign):
    try:
        return operation(a, b)
    except OverflowError:
        return math.copysign(math.inf, sign)


def test_operators_differ_from_ieee():
    assert sum_and_product(133.75, 997.5)[0] == 1132
    assert sum_and_product(1024, 0.5)[0] == 1025
    assert sum_and_product(1025, -0.5078125)[0] == 1025
    assert sum_and_product(1.5, 1027)[1] == 1541


@pytest.mark.parametrize(
    ("count", "bits"), [(26, 0x28ED), (52, 0x24EC), (60, 0x2445), (70, 0x2350), (104, 0x20ED)]
)
def test_reciprocal(count, bits):
    assert np.float16(reciprocal(count)).view(np.uint16) == bits


@settings(max_examples=3000)
@given(float16s, float16s)
def test_operators_equal_exact_fractions(a, b):
    expected = or_infinity(exact_model.add, a, b, a + b), or_infinity(exact_model.mul, a, b, a * b)
    assert sum_and_product(a, b) == expected


def program(window, features, filters=()):
    settings = mlc.SensorSettings(26, 16)
    return mlc.Program("LSM6DSOX", 26, window, settings, filters=filters, features=features)


@pytest.mark.parametrize("seed", range(12))
def test_every_filter_and_feature_equals_exact_fractions(seed):
    random = np.random.default_rng(seed)
    scale = [1.0, 0.02, 0.0003][seed % 3]  # the last makes squares and sums subnormal
    window, threshold = int(random.integers(1, 30)), float(np.float16(scale * 0.25 * (seed % 2)))
    steps = np.round(random.normal(size=(70, 3)) * 4) / 4 if seed % 4 == 1 else random.normal(size=(70, 3))
    inputs = (steps * scale).astype(np.float16).astype(np.float32)
    axis = ["x", "v", "v2", "z"][seed % 4]
    channel = axis if axis.startswith("v") else "xyz"
    filters = [
        mlc.Filter(mlc.FilterKind.HIGH_PASS, mlc.Sensor.ACC, channel),
        mlc.Filter(mlc.FilterKind.BAND_PASS, mlc.Sensor.ACC, channel, (-1.66, 0.81, 0.09)),
        mlc.Filter(mlc.FilterKind.IIR1, mlc.Sensor.ACC, channel, (0.2, 0.2, -0.6)),
        mlc.Filter(mlc.FilterKind.IIR2, mlc.Sensor.ACC, channel, (0.07, 0.13, 0.07, -1.14, 0.41)),
    ]
    raw = exact_model.signal(inputs.tolist(), axis)
    for index in (None, 0, 1, 2, 3):
        samples = raw if index is None else exact_model.filtered(raw, **filters[index].transfer)
        signal = mlc.Signal(mlc.Sensor.ACC, mlc.Axis(axis), index)
        features = [
            mlc.Feature(kind, signal, absolute, threshold * kind.counts)
            for kind in KINDS
            for absolute in (False, True)
        ]
        expected = [
            [abs(row[feature.kind]) if feature.absolute else row[feature.kind] for feature in features]
            for row in exact_model.window_features(samples, window, threshold)
        ]
        simulated = run(program(window, features, filters), {mlc.Sensor.ACC: inputs})
        assert simulated.features.tolist() == expected


def test_overflow_is_infinity_and_is_counted():
    energy = mlc.Feature(mlc.FeatureKind.ENERGY, mlc.Signal(mlc.Sensor.ACC, mlc.Axis.V2))
    inputs = np.repeat(np.float32([[1, 0, 0], [15, 0, 0]]), 4, axis=0)
    simulated = run(program(4, [energy]), {mlc.Sensor.ACC: inputs})
    assert simulated.features[:, 0].tolist() == [4, math.inf]
    assert simulated.overflowed.tolist() == [False, True]
