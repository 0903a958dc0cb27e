"""The board commands as Python functions, and a transport of the test's own."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from hardware.benches import POSES, pose_program, poses, rows_of, write_log

import mlccompiler as mlc
from mlccompiler.hardware.transports import TRANSPORTS
from mlccompiler.hardware.virtual.link import VirtualLink
from mlccompiler.hardware.virtual.sensor import VirtualSensor


def test_record_gives_the_logs_of_the_command(mlcc):
    mlcc("record", "--board", "virtual", "--label", "walk", "--seconds", 2, "--repeat", 2, "-o", "command")
    logs = mlc.record(mlc.BoardSetup("virtual"), "walk", "api", seconds=2, repeat=2)
    assert logs == [mlc.RecordedLog(Path(f"api/walk/{n}.csv"), 208, 104) for n in (1, 2)]
    assert all(log.path.read_bytes() == Path("command/walk", log.path.name).read_bytes() for log in logs)


@pytest.mark.parametrize(("time", "rows"), [("2s", 208), ("2 sec", 208), ("500ms", 52), ("0.5", 52)])
def test_times_take_units(mlcc, time, rows):
    mlcc("record", "--board", "virtual", "--label", "a", "--seconds", time, "--countdown", time)
    assert len(rows_of(Path("data/a/1.csv"))) == rows


def test_flash_monitor_and_selftest(config):
    setup = mlc.BoardSetup("virtual", play=[write_log(Path("in.csv"), poses(pose_program(), [0, 1, 2] * 2))])
    configuration = setup.load(config)
    assert mlc.flash_batch(setup, configuration)["virtual"].writes == len(configuration.operations)
    assert [change.label for change in mlc.monitor_board(setup, configuration)] == [*POSES] * 2
    capture = mlc.read_capture(mlc.record_capture(setup, configuration))
    assert mlc.selftest(mlc.decode(configuration), capture).verdict == "pass"


def test_a_new_transport_needs_one_entry(mlcc, config, monkeypatch):
    class Direct(VirtualLink):
        plays_logs = False

        @classmethod
        def open(cls, board, device, port, trace, motion):
            return nullcontext(cls(VirtualSensor(device, [poses(pose_program(), [0] * 9)]), 0x6B, trace))

    Path("own.toml").write_text('device = "LSM6DSOX"\ntransport = "direct"')
    assert "unknown transport 'direct'" in mlcc("flash", config, "--board", "own.toml", status=2).err
    monkeypatch.setitem(TRANSPORTS, "direct", Direct)
    assert "read back right" in mlcc("flash", config, "--board", "own.toml").out
    assert "needs no bridge" in mlcc("bridge", "--board", "own.toml", status=2).err
    ran = mlcc("record", "--board", "own.toml", "--label", "a", "--seconds", 1, "--countdown", "1500ms")
    assert "starting in 1.5 s" in ran.err and "starting in 0.5 s" in ran.err and "104 samples" in ran.out
