"""What the pages on boards show is true."""

import re
import shlex
from binascii import crc_hqx
from pathlib import Path

import serial

from mlccompiler.devices.boards import all_boards, get_board

DOCS = Path(__file__).parents[2] / "docs"


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_tour_of_the_virtual_board(mlcc):
    commands = [shlex.split(line)[1:] for line in block("boards.md", "sh").splitlines()]
    printed = {command[0]: mlcc(*command).out for command in commands}
    assert [line.split()[-1] for line in printed["monitor"].splitlines()] == ["still", "walk"]
    assert printed["selftest"].endswith("pass\n")
    names = {}
    exec(block("boards.md", "python"), names)
    assert [change.label for change in names["changes"]] == ["still", "walk"]


def test_the_example_board_file():
    Path("own.toml").write_text(block("boards.md", "toml"))
    assert get_board("own.toml").micropython.sda == 6


def test_every_board_is_listed():
    page = (DOCS / "boards.md").read_text("utf-8")
    assert all(f"`{board.name}`" in page for board in all_boards() if not board.virtual)


def test_the_bridge_sketch_answers_the_example_and_refuses_what_it_must(avr, new_rig, mlcc):
    request, reply = block("bridge-protocol.md", "text").encode().splitlines(keepends=True)
    mlcc("bridge", "--board", "i2c", "-o", "bridge")
    rig = new_rig()
    rig.start_uno(avr, avr.build(Path("bridge/bridge.ino")))
    with serial.Serial(rig.port, timeout=120) as port:

        def answer(line):
            port.write(line)
            return port.readline()

        assert answer(b"noise" + request.upper().replace(b"\n", b"\r\n")) == reply
        assert answer(request.replace(b"8f", b"8e")).startswith(b"<010001")
        assert answer(b">" + b"00" * 300 + b"\n").startswith(b"<010001")
        assert answer(framed("02086a8f01")).startswith(b"<010803")
        assert answer(framed("01096a8f21")).startswith(b"<010903")
        assert answer(framed("010a6b8f01")).startswith(b"<010a02")


def framed(body):
    return f">{body}{crc_hqx(bytes.fromhex(body), 0xFFFF):04x}\n".encode()
