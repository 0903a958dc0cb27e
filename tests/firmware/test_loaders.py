"""The C driver and the MicroPython module against a sensor that has banks, sleeps and fails on request."""

import ctypes
import math
import sys
import types
from dataclasses import replace

import numpy as np
import pytest
from builds import every_construct, execute, tool
from programs import AWKWARD_NAMES, VIBRATION, ladder

from mlccompiler import Configuration, Wait, Write, encode, render_firmware
from mlccompiler.simulator import settling_windows, smooth
from mlccompiler.support.manifest import write_folder

# From ST's drivers: WHO_AM_I, the bank register, the first result, and the register and bit of the reset.
PARTS = {
    "LSM6DSOX": (0x6C, 0x01, 0x70, (0x12, 0x01)),
    "ISM330DHCX": (0x6B, 0x01, 0x70, (0x12, 0x01)),
    "LSM6DSV16X": (0x70, 0x01, 0x70, (0x01, 0x04)),
    "LIS2DUX12": (0x47, 0x3F, 0x34, (0x10, 0x20)),
}
LATE = 10**7


class Sensor:
    def __init__(self, part):
        self.who_am_i, self.bank_register, self.first_result, self.reset = PARTS[part]
        self.asleep = part == "LIS2DUX12"
        self.embedded = self.stuck = False
        self.codes, self.log = [0] * 8, []
        self.accesses, self.fail_at = 0, ()

    def access(self):
        self.accesses += 1
        if self.accesses in self.fail_at or self.asleep:
            raise OSError(5)

    def wait(self, milliseconds):
        self.log.append(Wait(milliseconds))
        self.asleep &= milliseconds < 25

    def write(self, register, value):
        self.access()
        self.log.append(Write(register, value))
        if register == self.bank_register:
            self.embedded = bool(value & 0x80)

    def read(self, register):
        self.access()
        if self.embedded:
            return dict(enumerate(self.codes, self.first_result)).get(register, 0)
        return {0x0F: self.who_am_i, self.reset[0]: self.reset[1] * self.stuck}.get(register, 0)


class Driver:
    """Gives the C driver the manners of the module: None for no result, and exceptions."""

    Transfer = ctypes.CFUNCTYPE(
        ctypes.c_int32, ctypes.c_void_p, ctypes.c_uint8, ctypes.POINTER(ctypes.c_uint8), ctypes.c_uint16
    )
    Delay = ctypes.CFUNCTYPE(None, ctypes.c_uint32)

    def __init__(self, folder):
        execute(tool("gcc"), "-shared", "-fPIC", folder / "mlc_driver.c", "-o", folder / "driver.so")
        self.library = ctypes.CDLL(str(folder / "driver.so"))
        self.trees = int((folder / "mlc_classes.h").read_text().split("MLC_TREES ")[1].split()[0])
        self.state = (ctypes.c_void_p * 6)()

    def start(self, sensor):
        def guarded(action):
            def transfer(handle, register, data, length):
                try:
                    data[0] = action(register, data[0]) or 0
                except OSError:
                    return -77
                return 0

            return self.Transfer(transfer)

        self.callbacks = guarded(lambda r, _: sensor.read(r)), guarded(sensor.write), self.Delay(sensor.wait)
        bus = (ctypes.c_void_p * 4)(*(ctypes.cast(each, ctypes.c_void_p) for each in self.callbacks))
        self.check(self.library.mlc_start(self.state, bus))

    def read(self, elapsed):
        classes = (ctypes.c_int16 * self.trees)()
        self.check(self.library.mlc_read(self.state, ctypes.c_uint32(elapsed), classes))
        return [None if code == -1 else code for code in classes]

    def check(self, status):
        if status == 1:
            assert ctypes.c_int32.from_buffer(self.state, 4 * ctypes.sizeof(ctypes.c_void_p)).value == -77
            raise OSError
        if status:
            raise RuntimeError({2: "WHO_AM_I", 3: "reset"}[status])


class Module:
    def __init__(self, folder):
        self.module = types.ModuleType("mlc_sensor")
        exec((folder / "micropython/mlc_sensor.py").read_text("ascii"), self.module.__dict__)

    def start(self, sensor):
        self.now = 0
        self.module.time = types.SimpleNamespace(
            sleep_ms=sensor.wait, ticks_ms=lambda: self.now, ticks_diff=lambda a, b: a - b
        )
        bus = types.SimpleNamespace(
            readfrom_mem=lambda address, register, count: [sensor.read(register)],
            writeto_mem=lambda address, register, data: sensor.write(register, *data),
        )
        self.sensor = self.module.Sensor(bus, 0x6A)

    def read(self, elapsed):
        self.now = elapsed
        return self.sensor.read()


@pytest.fixture(params=[Driver, Module])
def loader(request, tmp_path):
    def make(source):
        write_folder(tmp_path, render_firmware(source))
        return request.param(tmp_path)

    return make


@pytest.mark.parametrize("part", PARTS)
def test_resets_loads_and_reads_the_embedded_bank(loader, part):
    program, sensor = every_construct(part), Sensor(part)
    host = loader(program)
    sensor.embedded = not sensor.asleep  # as a host that restarted while reading leaves it
    host.start(sensor)
    operations = list(encode(program).operations)
    assert sensor.log[-len(operations) :] == operations
    assert Write(*sensor.reset) in sensor.log[: -len(operations)]
    sensor.codes = [tree.results[-1] for tree in program.trees]
    assert host.read(LATE) == sensor.codes
    assert not sensor.embedded


def test_writes_nothing_but_the_bank_to_another_part(loader):
    sensor = Sensor("ISM330DHCX")
    with pytest.raises(RuntimeError, match="WHO_AM_I"):
        loader(VIBRATION).start(sensor)
    assert [each for each in sensor.log if isinstance(each, Write)] == [Write(0x01, 0x00)]


def test_gives_up_on_a_reset_that_never_ends(loader):
    sensor = Sensor("LSM6DSOX")
    sensor.stuck = True
    with pytest.raises(RuntimeError, match="reset"):
        loader(VIBRATION).start(sensor)


def test_returns_a_bus_error_at_any_access(loader):
    host, working = loader(VIBRATION), Sensor("LSM6DSOX")
    host.start(working)
    for access in range(2, working.accesses + 1):  # a failure of the first only means "wake me"
        sensor = Sensor("LSM6DSOX")
        sensor.fail_at = {access}
        with pytest.raises(OSError):
            host.start(sensor)
        assert sensor.accesses == access


def test_a_failed_read_leaves_the_user_bank(loader):
    host, sensor = loader(VIBRATION), Sensor("LSM6DSOX")
    host.start(sensor)
    sensor.fail_at = {sensor.accesses + 2}
    with pytest.raises(OSError):
        host.read(LATE)
    assert not sensor.embedded


def test_keeps_long_waits_and_writes_beyond_the_program(loader):
    extra = (Wait(600), Write(0x5E, 0x42))
    sensor = Sensor("LSM6DSOX")
    loader(Configuration("LSM6DSOX", encode(VIBRATION).operations + extra)).start(sensor)
    assert sensor.log[-4:] == [Wait(255), Wait(255), Wait(90), extra[1]]


def test_zero_is_never_a_class_where_no_leaf_gives_it(loader):
    host, sensor = loader(replace(VIBRATION, trees=[ladder([4, 8])])), Sensor("LSM6DSOX")
    host.start(sensor)
    assert host.read(LATE) == [None]
    sensor.codes = [8]
    assert host.read(0) == [8]


@pytest.mark.parametrize("steady", [0, 4])
def test_class_zero_waits_for_the_first_decision(loader, steady):
    program = replace(VIBRATION, trees=[ladder([0, 4], end_counters=(2, 9))])
    host, sensor = loader(program), Sensor("LSM6DSOX")
    host.start(sensor)
    outputs = smooth(program, np.full((15, 1), steady, np.uint8))
    seen = []
    for window, output in enumerate(outputs.tolist(), start=1):
        sensor.codes = output
        seen += host.read(math.ceil(window * 16 / 26 * 1000))
    assert seen[:9] == [None] * 9
    assert set(seen) == {None, steady} and seen[-1] == steady
    assert host.read(3) == [steady]  # the clock has wrapped


def test_gives_no_result_until_the_filters_have_settled(loader):
    program, sensor = every_construct("LSM6DSOX"), Sensor("LSM6DSOX")
    host = loader(program)
    host.start(sensor)
    sensor.codes = [tree.results[-1] for tree in program.trees]
    assert settling_windows(program) >= 1
    assert host.read(500 * (settling_windows(program) + 1) - 1) == [None] * 3
    assert host.read(500 * (settling_windows(program) + 8)) == sensor.codes


@pytest.mark.parametrize("python", ["cpython", "micropython"])
def test_class_names_stay_text_in_the_module(tmp_path, python):
    write_folder(tmp_path, render_firmware(replace(VIBRATION, trees=[ladder(range(16), AWKWARD_NAMES)])))
    script = "import mlc_sensor as m\nfor code in range(16): print(m.class_name(0, code).encode().hex())"
    interpreter = sys.executable if python == "cpython" else tool(python)
    printed = execute(interpreter, "-c", script, cwd=tmp_path / "micropython")
    assert tuple(bytes.fromhex(line).decode() for line in printed.split()) == AWKWARD_NAMES
