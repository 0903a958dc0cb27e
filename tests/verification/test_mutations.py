"""Each single-bit change to a write in any export must fail, as must a change to any generated constant."""

import random
import re

import pytest
from builds import checks_of, every_construct, tool, write_build
from programs import VIBRATION

from mlccompiler import encode

C_PAIR = rb"\{0x(..), 0x(..)\}"
WRITES = {
    "mlc.ucf": rb"Ac (..) (..)",
    "mlc.json": rb'"address": "0x(..)",\s*"data": "0x(..)"',
    "mlc.h": rb"address = 0x(..), \.data = 0x(..)",
    "firmware/mlc_driver.c": C_PAIR,
    "firmware/arduino/mlc_sketch/mlc_sensor.h": C_PAIR,
    "firmware/micropython/mlc_sensor.py": rb"\\x(..)\\x(..)",
}
C_STEP = rb"STEP_WRITE, 0x(..), 0x(..)"
STEPS = {
    "firmware/mlc_driver.c": C_STEP,
    "firmware/arduino/mlc_sketch/mlc_sensor.h": C_STEP,
    "firmware/micropython/mlc_sensor.py": rb'"write", 0x(..), 0x(..)',
}


@pytest.fixture
def build(tmp_path):
    return write_build(VIBRATION, tmp_path / "build")


def mutants(text, pattern):
    """The number of the write, and the text with one bit of it changed."""
    for number, write in enumerate(re.finditer(pattern, text), start=1):
        for byte in (1, 2):
            for bit in range(8):
                changed = b"%02X" % (int(write[byte], 16) ^ 1 << bit)
                yield number, text[: write.start(byte)] + changed + text[write.end(byte) :]


def place(file, text, number):
    """How the check of a file's contents names a write."""
    if file.endswith(".py"):
        return "_CONFIGURATION: "
    if not file.startswith("firmware/"):
        return f"write {number}: "
    write = list(re.finditer(WRITES[file], text))[number - 1]
    return f"line {len(text[: write.end()].splitlines())}: "


@pytest.mark.parametrize("file", WRITES)
def test_every_bit_of_every_write_is_checked_without_a_compiler(build, tmp_path, file):
    check = checks_of(build, tmp_path, lambda each: (each.file, each.name) == (file, "contents"))
    assert check()[0].status == "passed"
    original = (build / file).read_bytes()
    every = list(mutants(original, WRITES[file]))
    assert len(every) == 16 * len(encode(VIBRATION).operations)
    for number, text in every:
        (build / file).write_bytes(text)
        (found,) = check()
        assert found.status == "failed"
        assert found.detail.startswith(place(file, original, number)), found.detail


@pytest.mark.parametrize("file", STEPS)
def test_every_bit_of_waking_resetting_and_bank_switching_is_checked(build, tmp_path, file):
    check = checks_of(build, tmp_path, lambda each: (each.file, each.name) == (file, "contents"))
    every = list(mutants((build / file).read_bytes(), STEPS[file]))
    assert len(every) >= 16 * 4
    for _, text in every:
        (build / file).write_bytes(text)
        assert check()[0].status == "failed"


@pytest.mark.parametrize("file", [file for file in WRITES if file.endswith((".c", ".h"))])
def test_a_sample_fails_when_compiled(build, tmp_path, file):
    check = checks_of(build, tmp_path, lambda each: (each.file, each.name) == (file, "compiled"), tool("gcc"))
    assert check()[0].status == "passed"
    for number, text in random.Random(file).sample(
        list(mutants((build / file).read_bytes(), WRITES[file])), 6
    ):
        (build / file).write_bytes(text)
        (found,) = check()
        assert (found.status, found.detail.split(":")[0]) == ("failed", f"write {number}")


@pytest.mark.parametrize("file", WRITES)
def test_the_command_exits_with_1_and_names_the_file_and_the_write(mlcc, build, file):
    original = (build / file).read_bytes()
    number, text = random.Random(file).choice(list(mutants(original, WRITES[file])))
    (build / file).write_bytes(text)
    ran = mlcc("verify", build, "--cc", "none", "--allow-skipped", status=1)
    named = f"write {number}: " if file.endswith(".py") else place(file, original, number)
    assert f"{build / file}: {named}found 0x" in ran.err


# Comments and the user's parts, and then the literals.
C_LITERAL = r'/\*[\s\S]*?\*/|//.*|("(?:\\.|[^"\\])*"|\b\d\w*)'
PYTHON_LITERAL = (
    r'"{3}[\s\S]*?"{3}|#.*|^(?:def open_bus|def main|if __name__).*\n(?:(?: .*)?\n)*'
    r"""|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d\w*)"""
)


def changed(literal):
    if not literal[0].isdigit():
        return f"{literal[:-1]}x{literal[-1]}"
    digits = literal.rstrip("uUlL")
    return (hex if "x" in digits else str)(int(digits, 0) ^ 1) + literal[len(digits) :]


@pytest.mark.parametrize(
    ("file", "fewest"),
    [
        ("wrist_classes.h", 25),
        ("wrist_driver.h", 5),
        ("wrist_driver.c", 400),
        ("wrist_model.h", 8),
        ("wrist_model.c", 200),
        ("arduino/wrist_sketch/wrist_sensor.h", 400),
        ("micropython/wrist_sensor.py", 100),
    ],
)
def test_every_generated_constant_is_checked(tmp_path, file, fewest):
    """On SPI, since the module then has the most code. Only the sketch is left out: it is the user's."""
    build = write_build(every_construct("LSM6DSOX"), tmp_path / "build", name="wrist", board="nicla-vision")
    path = build / "firmware" / file
    check = checks_of(
        build, tmp_path, lambda each: (each.file, each.name) == (f"firmware/{file}", "contents")
    )
    assert check()[0].status == "passed"
    text, pattern = path.read_text(), PYTHON_LITERAL if file.endswith(".py") else C_LITERAL
    literals = [found for found in re.finditer(pattern, text, re.MULTILINE) if found[1]]
    assert len(literals) >= fewest
    for found in literals:
        # The part's other address is right for another board, so that one constant moves further.
        is_address = text[: found.start()].endswith("_ADDRESSES = (")
        path.write_text(
            text[: found.start()] + ("0x68" if is_address else changed(found[1])) + text[found.end() :]
        )
        (result,) = check()
        assert result.status == "failed" and "not valid" not in result.detail, (found, result)
