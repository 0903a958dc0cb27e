from pathlib import Path

import numpy as np
import pytest
from hardware.benches import pose_program, poses, rows_of, write_log

from mlccompiler.devices import all_devices
from mlccompiler.hardware.virtual.link import VirtualLink
from mlccompiler.hardware.virtual.sensor import VirtualSensor
from mlccompiler.logs import read_dataset, read_log
from mlccompiler.program import Sensor

RECORD = ("record", "--board", "virtual")


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "motion.csv", poses(pose_program(), [0, 1, 2] * 4))


@pytest.mark.parametrize("device", all_devices(), ids=lambda device: device.name)
def test_each_part_gives_back_the_played_log_to_half_a_count(mlcc, device):
    motion = poses(pose_program(device.name), [0, 1, 2])
    mlcc(*RECORD, "--label", "a", "--device", device.name, "--play", write_log(Path("in.csv"), motion))
    (recorded,) = read_log("data/a/1.csv")
    assert (recorded.part, recorded.power, len(recorded)) == (device.name, "high-performance", len(motion))
    assert recorded.rate == pytest.approx(motion.rate, rel=1e-4)
    assert recorded.ranges == {s: max(device.ranges(s)) for s in motion.samples if device.ranges(s)}
    for sensor, full_scale in recorded.ranges.items():
        error = (recorded.samples[sensor] - motion.samples[sensor])[:, : len(device.acc_axes)]
        assert np.abs(error).max() <= 0.505 * device.sensitivity(sensor, full_scale)


def test_a_word_of_the_fifo_is_read_as_the_drivers_read_it(mlcc, monkeypatch):
    """The parts with WHO_AM_I 71 queue Z, Y, X. The tag 2 is the accelerometer."""
    honest = VirtualSensor.read
    word = bytes.fromhex("10 0100 feff 0080")
    monkeypatch.setattr(VirtualSensor, "read", lambda self, a, n: (honest(self, a, n), word)[a == 0x78])
    mlcc(*RECORD, "--label", "a", "--device", "ISM330BX", "--no-gyro", "--acc-range", 2, "--seconds", 0.1)
    assert rows_of(Path("data/a/1.csv"))[0].tolist() == [0, -1998.848, -0.122, 0.061]


def test_logs_are_numbered_and_none_is_overwritten(mlcc, log):
    Path("data/fall/ann").mkdir(parents=True)
    Path("data/fall/ann/2.csv").write_bytes(log.read_bytes())
    mlcc(*RECORD, "--label", "fall", "--group", "ann", "--repeat", 3, "--seconds", 1.5, "--countdown", 3600)
    assert Path("data/fall/ann/2.csv").read_bytes() == log.read_bytes()
    found = [(each.name, each.label, each.group, len(each)) for each in read_dataset("data").recordings]
    assert found == [(f"fall/ann/{n}.csv", "fall", "ann", 576 if n == 2 else 156) for n in (1, 2, 3, 4)]


@pytest.mark.parametrize("name", ["2nd floor", "größe", "=1+1", "-rf", "it's, $x; {a} %s", "🚶"])
def test_names_stay_text(mlcc, name):
    mlcc(*RECORD, f"--label={name}", f"--group={name}", "--seconds", 0.5)
    (recording,) = read_dataset("data").recordings
    assert (recording.label, recording.group) == (name, name)


@pytest.mark.parametrize("option", ["--label", "--group"])
@pytest.mark.parametrize(
    "name", ["..", "../up", "a/b", "a\\b", "C:x", "", ".git", "a ", "NUL", "a\nb", "x" * 300]
)
def test_a_name_that_is_no_folder_name_writes_nothing(mlcc, tmp_path, option, name):
    ran = mlcc(*RECORD, "--label", "walk", option, name, "-o", "inner/data", status=2)
    assert "cannot name a folder" in ran.err and not list(tmp_path.iterdir())


def test_a_class_cannot_be_named_as_the_test_split(mlcc, tmp_path):
    assert "not for a class" in mlcc(*RECORD, "--label", "Test", status=2).err and not list(
        tmp_path.iterdir()
    )


@pytest.mark.parametrize(("limit", "status"), [([], 0), (["--seconds", 5], 130)])
def test_ctrl_c_keeps_what_was_recorded(mlcc, log, monkeypatch, limit, status):
    honest = VirtualLink.sleep

    def sleep(self, seconds):
        if self.now() > 2:
            raise KeyboardInterrupt
        honest(self, seconds)

    monkeypatch.setattr(VirtualLink, "sleep", sleep)
    ran = mlcc(*RECORD, "--label", "a", "--play", log, *limit, status=status)
    rows = rows_of(Path("data/a/1.csv"))
    assert len(rows) > 180 and f"{len(rows)} samples" in ran.out
    assert np.abs(rows[:, 1:4] - rows_of(log)[: len(rows), 1:4]).max() <= 0.245


@pytest.mark.parametrize("part", ["LSM6DSOX", "LSM6DSV16X", "LIS2DUX12"])
def test_a_host_that_stalls_loses_samples_and_says_so(mlcc, monkeypatch, part):
    honest = VirtualLink.sleep
    monkeypatch.setattr(VirtualLink, "sleep", lambda self, s: honest(self, 4 if self.now() > 1 else s))
    ran = mlcc(*RECORD, "--label", "a", "--device", part, status=1)
    assert f"lost after the first {len(rows_of(Path('data/a/1.csv')))}" in ran.err


def test_a_sensor_that_gives_nothing_leaves_no_empty_log(mlcc, monkeypatch):
    monkeypatch.setattr(VirtualSensor, "advance", lambda self, seconds: None)
    assert "record: the sensor stopped giving samples" in mlcc(*RECORD, "--label", "a", status=1).err
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", 100], "cannot run at 100 Hz"),
        (["--rate", 0], "positive number"),
        (["--acc-range", 3], "no range of 3 g"),
        (["--power", "ultra-low-power"], "needs the gyroscope off"),
        (["--device", "LIS2DUX12", "--gyro-range", 250], "has no gyroscope"),
        (["--seconds", "nan"], "--seconds: 'nan' is not a time"),
        (["--seconds", "0ms"], "--seconds must be above 0"),
        (["--countdown", "2h"], "--countdown must be from 0 to 3600 s"),
    ],
)
def test_settings_that_the_part_lacks_are_refused(mlcc, options, message):
    assert message in mlcc(*RECORD, "--label", "a", *options, status=2).err


def test_a_played_log_sets_the_rate_and_sensors(mlcc):
    motion = poses(pose_program(), [0, 1])
    del motion.samples[Sensor.GYRO]
    write_log(Path("in.csv"), motion, times=False)
    assert "--log-rate" in mlcc(*RECORD, "--label", "a", "--play", "in.csv", status=2).err
    mlcc(*RECORD, "--label", "a", "--play", "in.csv", "--log-rate", 25)
    assert rows_of(Path("data/a/1.csv"))[:, 0] == pytest.approx(np.arange(96) / 26, abs=1e-6)
    assert list(read_log("data/a/1.csv")[0].samples) == [Sensor.ACC]
