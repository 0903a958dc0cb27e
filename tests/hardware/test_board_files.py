import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from mlccompiler.devices.boards import all_boards, get_board
from mlccompiler.support.errors import MlcError

OWN = """device = "LSM6DSOX"
bus = "i2c"
address = 0x6B
usb = ["2341:005E"]

[micropython]
sda = 4
scl = "PB1"
"""


def board_from(data):
    Path("own.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return get_board("own.toml")


@pytest.mark.parametrize(
    "typed",
    [
        OWN.replace("\n", "\r\n").encode("utf-8-sig"),
        OWN.encode("utf-16"),
        OWN.upper().replace("0X", "0x"),
        OWN.lower().replace("pb1", "PB1"),
        OWN.replace("0x6B", '"6b"').replace('["2341:005E"]', '"2341:005e"').replace("= 4", '= "4"'),
        OWN.replace("0x6B", "107"),
    ],
)
def test_a_file_as_typed_or_saved_reads_like_a_clean_one(typed):
    board = board_from(typed)
    assert board == board_from(OWN)
    assert (board.device, board.address, board.micropython.sda, board.arduino) == ("LSM6DSOX", 0x6B, 4, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("adress = 0x6A", "'adress' is unknown: did you mean 'address'"),
        ("address = 0xD6", "address: 0xd6 is not a 7-bit"),
        ("address = true", "address: True is not a 7-bit"),
        ('device = "LSM6DS3"', "device: 'LSM6DS3' is not a part"),
        ('bus = "uart"', "bus: should be 'i2c' or 'spi'"),
        ('bus = "spi"', "needs its cs pin"),
        ("[arduino]\ncs = 10", 'arduino.cs: bus = "i2c" has no such pin'),
        ("[arduino]\nsda = 1", "arduino: give all of sda, scl"),
        ("[arduino]\nbus = 1", "arduino.bus: give the name"),
        ('[micropython]\nbus = "0); import os"', "micropython.bus: .* is not the number or name"),
        ('fqbn = "a:b\\n#error"', "fqbn: .* is not an Arduino board name"),
        ('usb = ["2341"]', r"usb\[1\]: '2341' is not a USB id"),
        ("format_version = 2", "reads version 1, not 2"),
        ("device = LSM6DSOX", "not valid TOML"),
    ],
)
def test_a_fault_is_named_with_its_file_and_key(text, message):
    with pytest.raises(MlcError, match=f"own.toml: .*{message}"):
        board_from(text)


def test_arduinos_buses_get_their_own_spelling():
    assert board_from('[Arduino]\nBus = "WIRE1"').arduino.bus == "Wire1"


def test_names_are_taken_in_any_case_and_near_ones_suggested():
    assert get_board("Nicla-Vision").bus == "spi"
    with pytest.raises(MlcError, match="Did you mean nicla-vision"):
        get_board("nicla")


@pytest.fixture
def attach(monkeypatch):
    def set_ports(**ids):
        ports = [
            SimpleNamespace(
                device=str(Path(name).resolve()), vid=usb >> 16, pid=usb & 0xFFFF, description="n/a"
            )
            for name, usb in ids.items()
        ]
        monkeypatch.setattr(list_ports, "comports", lambda: ports)
        return [port.device for port in ports]

    return set_ports


def test_boards_are_listed_with_their_ports(mlcc, attach):
    nano, other = attach(a=0x2341005E, b=0x12345678)
    listed = json.loads(mlcc("boards", "--json").out)
    assert {board["name"]: board["ports"] for board in listed["boards"] if board["ports"]} == {
        "nano-rp2040-connect": [nano]
    }
    assert other in mlcc("boards").out


def test_a_port_is_picked_only_when_one_matches(mlcc, attach, config):
    def flash(board, status):
        return mlcc("flash", config, "--board", board, status=status).err

    nano, _ = attach(a=0x2341005E, b=0x12345678)
    assert f"there is no port {nano}" in flash("nano-rp2040-connect", 1)
    assert "no port has the USB id" in flash("nicla-vision", 2)
    assert "has no USB id" in flash("adafruit-lsm6dsox", 2)
    attach(a=0x2341005E, b=0x2341025E)
    assert "several ports match" in flash("nano-rp2040-connect", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board", "sparkfun-ism330dhcx"], "for LSM6DSOX, not for ISM330DHCX"),
        (["--board", "i2c"], "Name the part on the board with --device"),
        (["--board", "i2c", "--device", "LSM6DSO32X"], "for LSM6DSOX, not for LSM6DSO32X"),
        (["--board", "sparkfun-ism330dhcx", "--device", "LSM6DSOX"], "carries ISM330DHCX, not LSM6DSOX"),
        (["--board", "adafruit-lsm6dsox", "--address", "D4"], "not a 7-bit I2C address"),
        (["--board", "virtual"], "has no port"),
    ],
)
def test_a_disagreement_is_refused_before_the_port_is_opened(mlcc, config, options, message):
    assert message in mlcc("flash", config, *options, "--port", "absent", status=2).err


def test_a_file_named_as_a_port_is_left_alone(mlcc, config):
    before = config.read_bytes()
    ran = mlcc("flash", config, "--board", "adafruit-lsm6dsox", "--port", config, status=1)
    assert "open: cannot open" in ran.err and config.read_bytes() == before


@pytest.mark.parametrize(
    "board", [board for board in all_boards() if not board.virtual], ids=lambda b: b.name
)
def test_bridge_writes_a_sketch_named_after_its_folder(mlcc, board):
    mlcc("bridge", "--board", board.name, "-o", "link")
    sketch = Path("link/link.ino").read_text()
    assert f"#include <{'Wire' if board.bus == 'i2c' else 'SPI'}.h>" in sketch and board.fqbn in sketch


def test_bridge_keeps_an_edited_sketch_and_other_generated_files(mlcc, config):
    mlcc("firmware", config, "-o", "link")
    mlcc("bridge", "--board", "i2c", "-o", "link", status=2)
    assert Path("link/mlc_driver.c").exists()
    mlcc("bridge", "--board", "i2c")
    Path("mlcc_bridge/mlcc_bridge.ino").write_text("mine")
    assert "was edited" in mlcc("bridge", "--board", "i2c", status=2).err
