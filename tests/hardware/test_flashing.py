import json
from pathlib import Path

import pytest
from corpus_index import CONFIGURATIONS
from hardware.benches import pose_program
from hypothesis import given, settings
from programs import programs

from mlccompiler.devices import get_device
from mlccompiler.formats import load_configuration
from mlccompiler.hardware.connection import connect
from mlccompiler.hardware.flashing import flash
from mlccompiler.hardware.link import Read
from mlccompiler.hardware.virtual.sensor import VirtualSensor
from mlccompiler.image import Write, encode, replay
from mlccompiler.support.errors import CheckError

FAMILIES = ["LSM6DSOX", "ISM330DHCX", "LSM6DSV16X", "LIS2DUX12"]


def assert_all_memory_is_read_back(configuration):
    with connect("virtual", configuration.device) as chip:
        flashed = flash(chip, configuration)
    assert flashed.memory_bytes == len(replay(chip.device, configuration.operations).memory)


@settings(max_examples=40)
@given(programs())
def test_any_program_is_read_back_whole(program):
    assert_all_memory_is_read_back(encode(program))


def test_every_published_configuration_is_read_back_whole(corpus):
    rows = [row for row in CONFIGURATIONS if row["decodes"] == "yes"]
    assert len(rows) == 288
    for row in rows:
        assert_all_memory_is_read_back(load_configuration(corpus / row["file"], device=row["device"]))


@pytest.mark.parametrize("part", FAMILIES)
def test_each_byte_that_the_bus_damages_is_found(part, monkeypatch):
    """Every byte of memory, and the last write to each register that sets the core or its inputs."""
    configuration, device = encode(pose_program(part)), get_device(part)
    writes = [each for each in configuration.operations if isinstance(each, Write)]
    paged = sum(write.address == 0x09 for write in writes)
    rate_register = next(iter(device.sensors.values())).rate_field[0]
    targets = [(0x09, None, n) for n in range(paged)] + [
        (write.address, write.value, 0)
        for write in writes
        if write.value and write.address in (0x05, 0x0D, device.layout.rate_register, rate_register)
    ]
    honest = VirtualSensor.write
    for register, wanted, turn in targets:
        turns = iter(range(paged))

        def write(self, address, value, register=register, wanted=wanted, turn=turn, turns=turns):
            hit = address == register and wanted in (None, value) and next(turns) == turn
            honest(self, address, value ^ 0x04 * hit)

        monkeypatch.setattr(VirtualSensor, "write", write)
        with connect("virtual", part) as chip:
            with pytest.raises(CheckError, match="read back: 1 of"):
                flash(chip, configuration)
            assert chip.run([Read(rate_register)]) == b"\0"  # it is not left running


def test_a_mismatch_exits_1_and_names_the_address(mlcc, config, monkeypatch):
    honest = VirtualSensor.write
    monkeypatch.setattr(VirtualSensor, "write", lambda self, a, v: honest(self, a, v ^ ((a, v) == (9, 8))))
    ran = mlcc("flash", config, "--board", "virtual", "--json", status=1)
    assert "memory 0x1F2 holds 0x09, not 0x08" in json.loads(ran.out)["results"][0]["error"]
    assert "not read back" in mlcc("flash", config, "--board", "virtual", "--no-read-back").out


def test_a_running_virtual_core_rewrites_its_state_words():
    # Page 3, address 40: the sum of the first feature, a mean.
    read_sum = [Write(0x01, 0x80), Write(0x17, 0x20), Write(0x02, 0x31), Write(0x08, 0x40), Read(0x09)]
    configuration = encode(pose_program())
    with connect("virtual", "LSM6DSOX") as chip:
        flash(chip, configuration)
        assert replay(chip.device, configuration.operations).memory[0x340] == 0 != chip.run(read_sum)[0]


def test_a_file_that_is_cut_short_is_refused(mlcc, config):
    Path("cut.ucf").write_text("\n".join(config.read_text().splitlines()[:40]))
    assert "virtual write" not in mlcc("flash", "cut.ucf", "--board", "virtual", "--trace", status=2).err
