"""The C model against the simulator, and against the check values of the sensor's arithmetic."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from builds import SANITIZED, checks_of, every_construct, execute, tool
from corpus_index import CONFIGURATIONS
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from programs import VIBRATION, any_half, ladder, programs

from mlccompiler import Feature, FeatureKind, Sensor, Signal, all_devices, formats, load, render_firmware
from mlccompiler.firmware.targets.c_model import why_no_model
from mlccompiler.program import XYZ
from mlccompiler.simulator import arithmetic
from mlccompiler.support import float16
from mlccompiler.support.kernels import kernel
from mlccompiler.support.manifest import write_folder


def faults(program, folder, cc="gcc -O0", only=None):
    tool("gcc")
    files = {f"firmware/{path}": data for path, data in render_firmware(program).items()}
    write_folder(folder, files | {"program.toml": formats.dump(program, ".toml")})
    checks = checks_of(folder, folder, lambda c: c.file.endswith("_model.c") and only in (None, c.name), cc)()
    return [f"{program.device} {check.name}: {check.detail}" for check in checks if check.status != "passed"]


def all_faults(programs, folder, **options):
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda each: faults(each[1], folder / str(each[0]), **options), enumerate(programs))
        return [fault for some in found for fault in some]


def test_equals_the_simulator_on_every_part(tmp_path):
    assert all_faults([every_construct(device.name) for device in all_devices()], tmp_path) == []


@settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(programs(simulable=True, numbers=any_half | st.floats(-2, 2)))
def test_equals_the_simulator_on_any_program(tmp_path_factory, program):
    assert faults(program, tmp_path_factory.mktemp("model"), SANITIZED) == []


def test_equals_the_simulator_on_the_corpus_under_sanitizers(corpus, tmp_path):
    rows = [row for row in CONFIGURATIONS if row["decodes"] == "yes"]
    distinct = {}
    for row in rows:
        program = load(corpus / row["file"], device=row["device"])
        if not why_no_model(program):
            trees = tuple(replace(tree, labels=()) for tree in program.trees)
            distinct[row["family"], program.window, program.filters, program.features, trees] = program
    assert len(distinct) >= 70
    assert all_faults(distinct.values(), tmp_path, cc=SANITIZED) == []


def test_converts_every_count_in_every_range(tmp_path):
    distinct = {}
    for device in all_devices():
        base = replace(every_construct(device.name), filters=(), trees=[ladder([1, 2])])
        for sensor in {Sensor.ACC, Sensor.GYRO} & device.sensors.keys():
            for full_scale in device.ranges(sensor):
                scale = (device.conversion, device.acc_unit) if sensor == Sensor.ACC else None
                distinct[scale, device.sensitivity(sensor, full_scale)] = replace(
                    base,
                    **{sensor: replace(base.settings(sensor), range=full_scale)},
                    features=[Feature(FeatureKind.MEAN, Signal(sensor, XYZ[0]))],
                )
    external = Feature(FeatureKind.MEAN, Signal(Sensor.EXTERNAL, XYZ[0]))
    for word in (0.0015, 0.00284, 1.0, 6e-8, -0.3, 50.0, 0.0):
        distinct[word] = replace(VIBRATION, external=word, features=[external])
    assert all_faults(distinct.values(), tmp_path, only="counts") == []


@pytest.mark.parametrize("optimise", ["-O0", "-O3"])
def test_arithmetic_gives_the_values_that_st_files_show(tmp_path, optimise):
    cases = {
        "add(133.75, 997.5)": float16.to_bits(1132),
        "add(1024, 0.5)": float16.to_bits(1025),
        "add(1025, -0.5078125)": float16.to_bits(1025),
        "multiply(1.5, 1027)": float16.to_bits(1541),
    }
    calls = []
    for call in cases:
        function, _, arguments = call[:-1].partition("(")
        calls.append(f"{function}({', '.join(str(float16.to_bits(float(x))) for x in arguments.split(','))})")
    inverses = {26: 0x28ED, 52: 0x24EC, 60: 0x2445, 70: 0x2350, 104: 0x20ED}
    calls += [f"multiply(inverse_root(from_integer({n})), inverse_root(from_integer({n})))" for n in inverses]
    write_folder(tmp_path, render_firmware(VIBRATION))
    body = "".join(f'printf("%d ", {call});' for call in calls)
    (tmp_path / "main.c").write_text(f'#include "mlc_model.c"\n#include <stdio.h>\nint main(void) {{{body}}}')
    execute(tool("gcc"), optimise, "main.c", "-o", "main", cwd=tmp_path)
    assert list(map(int, execute(tmp_path / "main").split())) == [*cases.values(), *inverses.values()]


@kernel
def simulated(a, b, out):
    for i in range(a.size):
        out[i, 0], out[i, 1] = arithmetic.add(a[i], b[i]), arithmetic.mul(a[i], b[i])
        out[i, 2] = arithmetic.sqrt(abs(a[i]))


def test_operators_equal_the_simulators_on_every_half_with_many_partners(tmp_path):
    write_folder(tmp_path, render_firmware(VIBRATION))
    (tmp_path / "operate.c").write_text("""
        #include "mlc_model.c"
        void operate(const half *a, const half *b, half *out, int count) {
            for (int i = 0; i < count; i++) {
                const half size = magnitude(a[i]);
                *out++ = add(a[i], b[i]);
                *out++ = multiply(a[i], b[i]);
                *out++ = is_finite(size) ? multiply(size, inverse_root(size)) : size;
            }
        }""")
    execute(tool("gcc"), "-O2", "-shared", "-fPIC", "operate.c", "-o", "operate.so", cwd=tmp_path)
    a = np.tile(np.arange(2**16, dtype=np.uint16), 64)
    b = np.random.default_rng(0).integers(0, 2**16, a.size, np.uint16)
    b[: 4 * 2**16] = np.repeat([0, 0x7C00, 0xFC00, 0x7E00], 2**16)
    found, expected = np.empty((a.size, 3), np.float16), np.empty((a.size, 3), np.float32)
    ctypes.CDLL(str(tmp_path / "operate.so")).operate(a.ctypes, b.ctypes, found.ctypes, a.size)
    simulated(*(words.view(np.float16).astype(np.float32) for words in (a, b)), expected)
    np.testing.assert_array_equal(found.astype(np.float32), expected)
