"""`mlcc firmware`."""

import json
import re
from dataclasses import replace

import pytest
from builds import every_construct, write_build
from programs import VIBRATION

from mlccompiler import Feature, FeatureKind, Write, load_configuration, render_firmware, save
from mlccompiler.devices.boards import all_boards

FILES = {
    "mlc_classes.h",
    "mlc_driver.h",
    "mlc_driver.c",
    "mlc_model.h",
    "mlc_model.c",
    "arduino/mlc_sketch/mlc_sketch.ino",
    "arduino/mlc_sketch/mlc_sensor.h",
    "micropython/mlc_sensor.py",
}


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def config(tmp_path):
    save(VIBRATION, tmp_path / "vibration.ucf")
    return tmp_path / "vibration.ucf"


def test_gives_the_files_of_a_build(mlcc, config, tmp_path):
    listed = json.loads(mlcc("firmware", config, "-o", tmp_path / "out", "--json").out)["files"]
    assert set(listed) == {str(tmp_path / "out" / name) for name in FILES}
    assert contents(tmp_path / "out") == render_firmware(VIBRATION)


def test_two_models_share_a_folder(mlcc, config, tmp_path):
    for name in ("wrist", "door", "wrist"):
        mlcc("firmware", config, "-o", tmp_path / "out", "--name", name)
    assert set(contents(tmp_path / "out")) == {f.replace("mlc", n) for f in FILES for n in ("wrist", "door")}


def test_leaves_the_files_of_a_build_folder(mlcc, tmp_path):
    before = contents(write_build(VIBRATION, tmp_path))
    mlcc("firmware", tmp_path, "-o", tmp_path)
    assert contents(tmp_path).items() > before.items()


def test_keeps_an_edited_sketch_unless_forced(mlcc, config, tmp_path):
    sketch = tmp_path / "out/arduino/mlc_sketch/mlc_sketch.ino"
    mlcc("firmware", config, "-o", tmp_path / "out")
    sketch.write_text("// mine")
    assert "was edited" in mlcc("firmware", config, "-o", tmp_path / "out", status=2).err
    assert sketch.read_text() == "// mine"
    mlcc("firmware", config, "-o", tmp_path / "out", "--force")
    assert "setup()" in sketch.read_text()


def test_says_why_there_is_no_model_and_removes_the_last_one(mlcc, config, tmp_path):
    program = every_construct("LSM6DSV16X")
    recursive = Feature(FeatureKind.RECURSIVE, program.features[0].signal, coefficients=(0.1, 0.1, -0.8))
    save(replace(program, features=(*program.features, recursive)), tmp_path / "recursive.json")
    mlcc("firmware", config, "-o", tmp_path / "out")
    note = mlcc("firmware", tmp_path / "recursive.json", "-o", tmp_path / "out").err
    assert "no C model" in note and "recursive features" in note
    assert set(contents(tmp_path / "out")) == FILES - {"mlc_model.h", "mlc_model.c"}


def test_loads_every_write_of_a_file_merged_with_a_state_machine(mlcc, corpus, tmp_path):
    (config,) = (corpus / "st-mems-machine-learning-core/examples/asset_tracking/lsm6dsox").glob("*.json")
    writes = json.loads(config.read_text())["sensors"][0]["configuration"]
    mlcc("firmware", config, "-o", tmp_path)
    assert Write(0x05, 0x11) in load_configuration(config).operations  # both cores on
    table = re.findall(r"\{(0x..), (0x..)\}", (tmp_path / "mlc_driver.c").read_text())
    assert table == [(write["address"], write["data"]) for write in writes]


@pytest.mark.parametrize("board", all_boards(), ids=lambda board: board.name)
def test_every_board_gets_every_file(board):
    files = render_firmware(every_construct(board.device or "LSM6DSOX"), board=board.name)
    assert set(files) == FILES
    assert (b"<SPI.h>" in files["arduino/mlc_sketch/mlc_sketch.ino"]) == (board.bus == "spi")
    compile(files["micropython/mlc_sensor.py"], "mlc_sensor.py", "exec")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "2fast"], "cannot prefix C symbols"),
        (["--name", "../up"], "cannot prefix C symbols"),
        (["--name", ""], "cannot prefix C symbols"),
        (["--board", "nano"], "unknown board"),
        (["--board", "sensortile-box-pro"], "carries LSM6DSV16X, not LSM6DSOX"),
    ],
)
def test_refuses_bad_options_before_writing(mlcc, config, tmp_path, options, message):
    assert message in mlcc("firmware", config, "-o", tmp_path / "out", *options, status=2).err
    assert not (tmp_path / "out").exists()
