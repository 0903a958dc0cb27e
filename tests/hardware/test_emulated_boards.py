"""The real bridge sketch in simavr and the real MicroPython, over a pty."""

import json
import random
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import serial
from hardware.benches import POSES, pose_program, poses, rows_of

from mlccompiler.formats import save
from mlccompiler.hardware.connection import connect
from mlccompiler.hardware.datalog import recording_settings, start_sensors, stream_samples
from mlccompiler.hardware.flashing import flash
from mlccompiler.hardware.monitoring import monitor
from mlccompiler.hardware.transports import serial_link
from mlccompiler.image import Write, encode
from mlccompiler.program import Sensor

ADAFRUIT = ("--board", "adafruit-lsm6dsox")
PROGRAM = pose_program()
LOG = Path("data/walk/1.csv")


def holds_in_order(writes, configuration):
    remaining = iter(writes)
    return all(
        (op.address, op.value) in remaining for op in configuration.operations if isinstance(op, Write)
    )


def after(count, action):
    """A fault that strikes once `count` requests have passed. `action` gives what passes from then on."""
    seen = 0

    def fault(data):
        nonlocal seen
        seen += data.count(b">01")
        return action(data) if seen > count else data

    return fault


@pytest.mark.parametrize("bus", ["i2c", "spi"])
def test_flash_loads_every_write_and_reads_it_back(mlcc, plug_in, config, spi_board, bus):
    board = spi_board if bus == "spi" else "adafruit-lsm6dsox"
    rig = plug_in(board=board)
    for _ in range(2):  # the second time, the core is running and the board has been used
        rig.writes.clear()
        ran = mlcc("flash", config, "--board", board, "--port", rig.port, "--trace")
        assert "read back right" in ran.out and "lost at power-off" in ran.out
        assert f"{rig.port} tx >01" in ran.err and f"{rig.port} rx <01" in ran.err
        assert holds_in_order(rig.writes, encode(PROGRAM))


def test_flash_finds_and_wakes_a_sleeping_part(mlcc, plug_in):
    save(pose_program("LIS2DUX12"), "sleeper.json")
    rig = plug_in(part="LIS2DUX12", address=0x19)
    mlcc("flash", "sleeper.json", "--board", "i2c", "--device", "lis2dux12", "--port", rig.port)


@pytest.mark.parametrize("bus", ["i2c", "spi"])
def test_record_keeps_up_with_six_axes_at_104_hz(mlcc, plug_in, spi_board, bus):
    board = spi_board if bus == "spi" else "adafruit-lsm6dsox"
    motion = poses(PROGRAM, [0, 1, 2] * 8)
    rig = plug_in([motion], board=board)
    ran = mlcc("record", "--label", "walk", "--seconds", 6, "--board", board, "--port", rig.port)
    assert "replaces the configuration" in ran.err
    rows = rows_of(LOG)
    assert len(rows) == 624  # more than twice the FIFO
    assert np.abs(rows[:, 1:4] - motion.samples[Sensor.ACC][:624]).max() <= 0.245
    assert np.abs(1000 * rows[:, 4:7] - motion.samples[Sensor.GYRO][:624]).max() <= 35.1


def test_monitor_shows_each_class(plug_in):
    rig = plug_in([poses(PROGRAM, [0, 1, 2, 0])])
    with connect("adafruit-lsm6dsox", port=rig.port) as chip:
        changes = list(islice(monitor(chip, encode(PROGRAM), 120), 4))
    assert [change.label for change in changes] == [*POSES, POSES[0]]


def test_monitor_notices_a_sensor_that_lost_power(mlcc, plug_in, config):
    rig = plug_in([poses(PROGRAM, [1] * 9)])
    rig.to_board = after(30, lambda data: setattr(rig, "sensor", type(rig.sensor)(rig.sensor.device)) or data)
    ran = mlcc("monitor", config, *ADAFRUIT, "--port", rig.port, "--seconds", 120, status=1)
    assert POSES[1] in ran.out and "monitor: the sensor has lost its configuration" in ran.err


def test_selftest_compares_outputs_and_queued_features(mlcc, plug_in):
    program = pose_program("LSM6DSV16X")
    save(program, "poses.json")
    rig = plug_in([poses(program, [0, 1, 2] * 4)], part="LSM6DSV16X", address=0x6B)
    board = ("--board", "sparkfun-lsm6dsv16x", "--port", rig.port)
    result = json.loads(mlcc("selftest", "poses.json", *board, "--seconds", 3, "--json").out)
    assert (result["verdict"], result["skipped"]) == ("pass", 0) and result["features"] >= 44


def noise(seed, every):
    """Drops or changes one byte in about so many. It makes no Ctrl-C, which would stop MicroPython."""
    chance = random.Random(seed)

    def damaged(byte):
        if chance.randrange(every):
            return bytes([byte])
        damage.count += 1
        return chance.choice([b"", bytes([chance.randrange(4, 256)])])

    def damage(data):
        return b"".join(map(damaged, data))

    damage.count = 0
    return damage


def test_dropped_and_corrupt_bytes_repeat_and_lose_no_access(plug_in, monkeypatch):
    monkeypatch.setattr(serial_link, "_RETRY_SECONDS", 1)  # a dropped line end costs this much
    monkeypatch.setattr(serial_link, "_TRIES", 60)
    motion = poses(PROGRAM, [0, 1, 2] * 4)
    clean, noisy = plug_in(), plug_in([motion])
    with connect("adafruit-lsm6dsox", port=clean.port) as chip:
        flash(chip, encode(PROGRAM))
    with connect("adafruit-lsm6dsox", port=noisy.port) as chip:
        noisy.to_board, noisy.to_host = noise(1, 400), noise(2, 400)
        settings = recording_settings(chip.device, 104, {Sensor.ACC: None, Sensor.GYRO: None})
        start_sensors(chip, settings)
        samples = np.vstack([run[Sensor.ACC] for run in stream_samples(chip, settings, 2)])
        noisy.writes.clear()
        flash(chip, encode(PROGRAM))
    assert noisy.to_board.count and noisy.to_host.count
    assert noisy.writes == clean.writes
    assert np.abs(samples - motion.samples[Sensor.ACC][:208]).max() <= 0.245


def test_a_damaged_first_greeting_or_upload_is_sent_again(mlcc, plug_in, config):
    rig = plug_in()
    swaps = {b">01": b">11", b"0xFFFF": b"0xFFF0"}

    def damage(data):
        for old in [old for old in swaps if old in data]:
            data = data.replace(old, swaps.pop(old), 1)
        return data

    rig.to_board = damage
    mlcc("flash", config, *ADAFRUIT, "--port", rig.port)
    assert b">01" not in swaps


def test_a_board_that_falls_silent_names_the_stage(mlcc, plug_in, config, monkeypatch):
    rig = plug_in()

    def fall_silent_once_loaded(data):
        if (0x17, 0x40) in rig.writes:
            monkeypatch.setattr(serial_link, "_RETRY_SECONDS", 0)  # holds from the next request
        return b"" if (0x17, 0x20) in rig.writes else data

    rig.to_host = fall_silent_once_loaded
    ran = mlcc("flash", config, *ADAFRUIT, "--port", rig.port, status=1)
    assert f"read back: the board on {rig.port} stopped answering" in ran.err and not ran.out


def test_unplugging_mid_load_names_the_stage(mlcc, plug_in, config):
    rig = plug_in()
    rig.to_host = lambda data: rig.unplug() or b"" if (0x17, 0x40) in rig.writes else data
    ran = mlcc("flash", config, *ADAFRUIT, "--port", rig.port, status=1)
    assert "load: lost the connection" in ran.err and not ran.out


def test_unplugging_keeps_what_was_recorded(mlcc, plug_in):
    motion = poses(PROGRAM, [0, 1, 2] * 20)
    rig = plug_in([motion])
    rig.to_host = lambda data: rig.unplug() or b"" if rig.sent.count(b"f807") > 100 else data
    ran = mlcc("record", "--label", "walk", *ADAFRUIT, "--port", rig.port, status=1)
    rows = rows_of(LOG)
    assert "record: lost the connection" in ran.err and f"{len(rows)} samples" in ran.out
    assert np.abs(rows[:, 1:4] - motion.samples[Sensor.ACC][: len(rows)]).max() <= 0.245


def test_lost_samples_end_the_log_before_the_gap(mlcc, plug_in):
    motion = poses(PROGRAM, [0, 1, 2] * 20)
    rig = plug_in([motion])
    rig.to_board = lambda data: rig.pass_time(5) or data if rig.sent.count(b"f807") > 100 else data
    ran = mlcc("record", "--label", "walk", *ADAFRUIT, "--port", rig.port, status=1)
    rows = rows_of(LOG)
    assert f"record: samples were lost after the first {len(rows)}" in ran.err
    assert np.abs(rows[:, 1:4] - motion.samples[Sensor.ACC][: len(rows)]).max() <= 0.245


@pytest.mark.parametrize(
    ("bus", "part", "message"),
    [
        ("i2c", None, "identify: no sensor answers at I2C address 0x6A"),
        ("spi", None, "identify: no sensor answers: WHO_AM_I reads 0xFF"),
        ("i2c", "ISM330DHCX", "identify: WHO_AM_I is 0x6B, and that of LSM6DSOX is 0x6C"),
        ("spi", "LSM6DSV16X", "identify: WHO_AM_I is 0x70"),
    ],
)
def test_no_sensor_or_a_wrong_one_gets_no_write(mlcc, plug_in, config, spi_board, bus, part, message):
    board = spi_board if bus == "spi" else "adafruit-lsm6dsox"
    rig = plug_in(board=board, part=part)
    assert message in mlcc("flash", config, "--board", board, "--port", rig.port, status=1).err
    assert not rig.writes


def test_a_batch_has_a_result_for_each_port(mlcc, plug_in, config, tmp_path):
    good, wrong, bystander = plug_in(), plug_in(part="LSM6DSRX"), plug_in()
    ports = [f"--port={port}" for port in (wrong.port, good.port, tmp_path / "gone", good.port)]
    report = json.loads(mlcc("flash", config, *ADAFRUIT, *ports, "--json", status=1).out)
    assert [(each["ok"], each.get("stage")) for each in report["results"]] == [
        (False, "identify"),
        (True, None),
        (False, "open"),
    ]
    assert not report["ok"] and not bystander.sent


def test_a_busy_port_gets_no_write(mlcc, plug_in, config):
    rig = plug_in()
    with serial.Serial(rig.port, exclusive=True):
        assert (
            f"open: {rig.port} is busy" in mlcc("flash", config, *ADAFRUIT, "--port", rig.port, status=1).err
        )
    assert not rig.sent


def test_a_silent_board_fails_at_connect(mlcc, plug_in, config, monkeypatch):
    rig = plug_in()
    rig.to_board = lambda data: b""
    monkeypatch.setattr(serial_link, "_GREETINGS", 2)
    assert (
        "connect: neither MicroPython nor"
        in mlcc("flash", config, *ADAFRUIT, "--port", rig.port, status=1).err
    )


def test_micropython_says_why_it_cannot_open_the_bus(mlcc, new_rig, micropython, config, tmp_path):
    (tmp_path / "own.toml").write_text('device = "LSM6DSOX"\n[micropython]\nsda = "missing"\nscl = 1\n')
    rig = new_rig()
    rig.start_micropython(micropython)
    assert (
        "ValueError: invalid pin"
        in mlcc("flash", config, "--board", "own.toml", "--port", rig.port, status=1).err
    )
