"""Build folders and compilers for the tests of generated firmware."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from mlccompiler import formats, render_firmware
from mlccompiler.devices import get_device
from mlccompiler.pipeline.metrics import describe
from mlccompiler.program import (
    Axis,
    Feature,
    FeatureKind,
    Filter,
    FilterKind,
    Leaf,
    Node,
    Program,
    Sensor,
    Signal,
    Tree,
)
from mlccompiler.support.manifest import write_folder
from mlccompiler.verification import golden
from mlccompiler.verification.compiler import Compiler
from mlccompiler.verification.verifying import open_build, plan

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
SANITIZED = "gcc -O0 -fsanitize=undefined,address -fno-sanitize-recover=all"


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def execute(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def write_build(program, folder, **options):
    """The files of `mlcc build` that `mlcc verify` reads."""
    files = {f"mlc{suffix}": formats.dump(program, suffix) for suffix in (".ucf", ".json", ".h")}
    files |= {"program.toml": formats.dump(program, ".toml")} | golden(program)
    files["metrics.json"] = describe(program).to_json()
    files |= {f"firmware/{path}": data for path, data in render_firmware(program, **options).items()}
    write_folder(folder, files, force=True)
    return folder


def checks_of(folder, scratch, wanted, cc=None):
    """A function that runs some of verify's checks, for tests that need too many runs to afford them all."""
    build = open_build(folder, Compiler(cc, scratch))
    planned = [each for each in plan(build) if wanted(each)]
    assert planned
    return lambda: [each.run(build) for each in planned]


def every_construct(part):
    """A program for a part with every sensor, filter and simulable feature that it has, in three trees."""
    device = get_device(part)
    rate = device.rates[1]
    settings = {
        sensor: device.sensor_settings(sensor, rate, device.ranges(sensor)[1])
        for sensor in (Sensor.ACC, Sensor.GYRO)
        if sensor in device.sensors
    }
    second = list(settings)[-1]
    filters = (
        Filter(FilterKind.HIGH_PASS, Sensor.ACC, "xyz"),
        Filter(FilterKind.BAND_PASS, Sensor.ACC, "v", (-1.2, 0.55, 0.22)),
        Filter(FilterKind.IIR1, second, "v2", (0.2, 0.2, -0.6)),
        Filter(FilterKind.IIR2, second, "xyz", (0.1, 0.2, 0.1, -0.9, 0.3)),
    )
    signals = [Signal(Sensor.ACC, Axis.X), Signal(second, Axis.V), Signal(second, Axis.V2)]
    signals += [Signal(f.sensor, Axis.Y if f.input == "xyz" else f.axes[0], i) for i, f in enumerate(filters)]
    kinds = [kind for kind in FeatureKind if kind != FeatureKind.RECURSIVE]
    features = [
        Feature(kind, signals[i % len(signals)], absolute=i % 5 == 1, threshold=0.05 * (i % 2) * kind.counts)
        for i, kind in enumerate(kinds)
    ]
    a, b, c, d = device.result_codes(4)
    trees = (
        Tree(
            (Node(0, 0.01, 1, 2), Node(1, 0.002, Leaf(a), Leaf(b)), Node(4, 3.5, Leaf(c), Leaf(d))),
            ((a, "still"), (b, "walk"), (c, "run"), (d, "jump")),
            end_counters=(1, 2, 0, 3),
        ),
        Tree((Node(3, 0.25, Leaf(0), Leaf(b)),), ((0, "calm"), (b, "shaken")), end_counters=(1, 4)),
        Tree((Node(10, -0.1, Leaf(a), Leaf(c)),)),
    )
    program = Program(part, rate, 13, settings[Sensor.ACC], settings.get(Sensor.GYRO))
    return replace(program, filters=filters, features=features, trees=trees)
