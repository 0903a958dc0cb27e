import os

import pytest
from hardware.benches import pose_program
from hardware.emulation.rig import Rig
from hardware.emulation.tools import AvrTools, tool

from mlccompiler import write_bridge
from mlccompiler.devices import get_device
from mlccompiler.formats import save
from mlccompiler.hardware.transports import raw_repl, serial_link
from mlccompiler.hardware.virtual.sensor import VirtualSensor


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def config(tmp_path):
    save(pose_program(), tmp_path / "poses.ucf")
    return tmp_path / "poses.ucf"


@pytest.fixture
def spi_board(tmp_path):
    path = tmp_path / "spi.toml"
    path.write_text('device = "LSM6DSOX"\nbus = "spi"\n[arduino]\ncs = 10\n[micropython]\ncs = 10\n')
    return path


@pytest.fixture(scope="session")
def avr(tmp_path_factory):
    return AvrTools(tmp_path_factory.mktemp("avr"))


@pytest.fixture(scope="session")
def micropython():
    return tool("micropython", "micropython from conda-forge")


@pytest.fixture
def new_rig(monkeypatch):
    """Makes a rig whose board is not yet started, and takes it down after the test."""
    if not hasattr(os, "openpty"):
        pytest.skip("this system has no pseudo-terminals")
    # On a busy machine an emulator can stand still for longer than a real board ever would.
    monkeypatch.setattr(serial_link, "_GREETINGS", 200)
    monkeypatch.setattr(serial_link, "_RETRY_SECONDS", 5)
    monkeypatch.setattr(raw_repl, "_START_SECONDS", 10)
    rigs = []

    def make(motion=(), part="LSM6DSOX", address=0x6A):
        rigs.append(Rig(part and VirtualSensor(get_device(part), motion), address))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()


@pytest.fixture(scope="session")
def bridge_builds():
    return {}


@pytest.fixture(params=["arduino", "micropython"])
def plug_in(request, new_rig, bridge_builds, tmp_path_factory):
    """Starts a board that runs the bridge sketch in simavr, or the REPL of MicroPython."""
    tools = request.getfixturevalue("avr" if request.param == "arduino" else "micropython")

    def start(motion=(), board="i2c", **sensor):
        rig = new_rig(motion, **sensor)
        if request.param == "micropython":
            rig.start_micropython(tools)
            return rig
        sketch = write_bridge(board, tmp_path_factory.mktemp("bridge"))
        text = sketch.read_text()
        if text not in bridge_builds:
            bridge_builds[text] = tools.build(sketch)
        rig.start_uno(tools, bridge_builds[text])
        return rig

    return start
