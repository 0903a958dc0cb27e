"""Building into a folder that has a build: what it keeps, and folders that release 0.1.0 wrote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from synthetic import levels, options, write_dataset

import mlccompiler as mlc

QUICK = ["--device", "lsm6dsox", "--effort", "fast", "--window", "1s", "--no-report"]
# Written by release 0.1.0: mlcc build examples/drop --name parcel --board nicla-vision --no-report
VERSION_1 = Path(__file__).parent / "version_1/parcel"
SIZES = {"calm": 0.01, "lively": 0.1, "shaken": 0.4, "wild": 1.2}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(VERSION_1, "old")


def contents(folder, but=()):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder): path.read_bytes() for path in files if path.name not in but}


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def codes_after(*classes, **changes):
    dataset = levels(**{name: SIZES[name] for name in classes})
    return mlc.build(dataset, "out", options(window="1s", **changes)).metrics.trees[0].codes


@pytest.mark.parametrize("board", ["nicla-vision", "own.toml"])
def test_rebuilding_in_place_changes_nothing(mlcc, examples, board):
    Path("own.toml").write_text('device = "LSM6DSOX"\naddress = 0x6B\n[micropython]\nbus = 1\n')
    mlcc("build", examples / "drop", "--effort", "fast", "--name", "parcel", "--board", board, "-o", "out")
    Path("own.toml").unlink()
    before = contents("out")
    assert "of 12 drops missed" in mlcc("build", "out/program.toml", "-o", "out").out
    mlcc("build", "out/program.toml", "-o", "copy")
    assert contents("out") == contents("copy") == before
    mlcc("verify", "out")


def test_scores_go_when_the_program_changes_and_an_edited_file_keeps_its_comments(mlcc):
    path = Path("old/program.toml")
    path.write_text("# mine\n" + path.read_text().replace("pins = [1]", "pins = [2]  # wired to D3"))
    assert "another program's" in mlcc("build", path, "--no-report", "-o", "old").err
    assert metrics("old")["balanced_accuracy"] is None
    assert "# mine" in path.read_text() and "# wired to D3" in path.read_text()
    program = mlc.load(path)
    assert (program.name, program.board.name, program.trees[0].events) == (
        "parcel",
        "nicla-vision",
        ("drop",),
    )
    mlcc("build", path, "--no-report", "--name", "box", "-o", "old")
    assert sorted(path.name for path in Path("old/firmware").glob("*.c")) == ["box_driver.c", "box_model.c"]
    mlcc("verify", "old")


@pytest.mark.parametrize("config", ["old", "old/mlc.ucf", "old/program.toml"])
def test_the_api_and_the_command_know_the_events_of_version_1(mlcc, examples, config):
    logs = examples / "drop/logs"
    printed = json.loads(mlcc("evaluate", config, logs, "--json").out)["balanced_accuracy"]
    assert mlc.evaluate(mlc.load(config), logs).balanced_accuracy == printed == pytest.approx(0.964, abs=1e-3)


def test_version_1_verifies_and_rebuilds_whole(mlcc, examples):
    mlcc("verify", "old", examples / "drop", "--min-accuracy", "0.95")
    mlcc("build", "old/program.toml", "--no-report", "-o", "old")
    versioned = ("program.toml", "metrics.json")
    assert contents("old", versioned) == contents(VERSION_1, versioned)
    assert metrics("old")["balanced_accuracy"] == metrics(VERSION_1)["balanced_accuracy"]
    assert metrics("old")["trees"][0]["held_out"]["events"]["drop"]["found"] == 1
    assert 'events = ["drop"]' in Path("old/program.toml").read_text()
    printed = mlcc("build", "old/program.toml", "--no-report", "-o", "old").out
    assert "events: 0.0% of drops missed, " in printed and "background" not in printed
    mlcc("verify", "old")


def test_version_1_with_edited_wiring_asks_for_its_board_once(mlcc):
    sketch = Path("old/firmware/micropython/parcel_sensor.py")
    sketch.write_text(sketch.read_text() + "# mine\n")
    assert "--board" in mlcc("build", "old/program.toml", "-o", "new", status=2).err
    mlcc("build", "old/program.toml", "--board", "nicla-vision", "--no-report", "-o", "new")
    assert contents("new/firmware") == contents(VERSION_1 / "firmware")


@pytest.mark.parametrize("upgraded", [False, True])
def test_training_again_keeps_the_name_and_the_board(mlcc, examples, upgraded):
    if upgraded:
        mlcc("build", "old/program.toml", "--no-report", "-o", "old")
    notes = mlcc("build", examples / "drop/logs", *QUICK, "--allow-poor", "-o", "old").err
    assert contents("old").keys() == contents(VERSION_1).keys() and "drop was an event" in notes
    assert mlc.load("old").board.name == "nicla-vision"
    mlcc("firmware", "old", "-o", "own")
    assert contents("own") == contents("old/firmware")
    mlcc("firmware", "old", "--name", "second", "--board", "i2c", "-o", "old/firmware")
    mlcc("verify", "old")
    mlcc("build", examples / "drop", *QUICK, "--device", "lsm6dsv16x", "-o", "old")
    assert (mlc.load("old").name, mlc.load("old").board) == ("parcel", None)


def test_metrics_say_what_made_the_build(mlcc):
    write_dataset(Path("data"), levels(2))
    mlcc("build", Path("data").resolve(), *QUICK, "--seed", 3)
    made_by = metrics("out")["made_by"]
    assert f"mlccompiler {made_by['version']}\n" == mlcc("--version").out
    assert [log["name"] for log in made_by["logs"]] == [
        "calm/0.csv",
        "calm/1.csv",
        "shaken/0.csv",
        "shaken/1.csv",
    ]
    mlc.build("data", "again", mlc.BuildOptions(**made_by["options"]))
    assert contents("again") == contents("out")
    log = Path("data/calm/1.csv")
    log.write_text(log.read_text().rsplit("\n", 2)[0])
    mlcc("build", "data", *QUICK)
    same = [old == new for old, new in zip(made_by["logs"], metrics("out")["made_by"]["logs"], strict=True)]
    assert same == [True, False, True, True]


def test_classes_keep_their_codes_and_a_new_one_gets_no_retired_code():
    first = codes_after("lively", "shaken", "wild")
    second = codes_after("calm", "lively", "shaken", "wild")
    assert first.items() < second.items() and len(set(second.values())) == 4
    first = codes_after("lively", "wild")
    assert first.items() < second.items()
    last = codes_after("calm", "lively")
    assert last["lively"] == first["lively"] and last["calm"] != first["wild"]


def test_a_code_that_cannot_stay_is_refused():
    codes = codes_after("calm", "shaken")
    before = contents("out")
    with pytest.raises(mlc.MlcError, match=f"calm has the code {codes['calm']} .* it is stated for wild"):
        codes_after("calm", "wild", codes={"wild": codes["calm"]})
    program = mlc.load("out")
    swapped = zip(codes.values(), reversed(codes), strict=True)
    mlc.save(replace(program, trees=[replace(program.trees[0], labels=tuple(swapped))]), "swapped.ucf")
    with pytest.raises(mlc.MlcError, match="codes would differ"):
        mlc.build("swapped.ucf", "out")
    assert contents("out") == before


def test_a_linked_firmware_folder_builds_twice(mlcc, examples):
    Path("real").mkdir()
    Path("out").mkdir()
    Path("out/firmware").symlink_to("../real")
    for _ in range(2):
        mlcc("build", examples / "tilt/program.toml", "--no-report")
    assert Path("real/mlc_driver.c").is_file()
