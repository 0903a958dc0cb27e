"""`mlcc build`: what it writes, what it refuses, and what it never harms."""

import errno
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from programs import AWKWARD_NAMES
from synthetic import levels, options, shaking, write_dataset, write_log

import mlccompiler as mlc

QUICK = ["--device", "lsm6dsox", "--effort", "fast", "--no-report"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_dataset(Path("data"), levels())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".mlcc-drafts" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_writes_every_export_and_prints_what_metrics_hold(mlcc):
    printed = mlcc("build", "data", "--device", "LSM6DSOX").out
    files = contents("out")
    assert {"mlc.ucf", "mlc.json", "mlc.h", "program.toml", "metrics.json", "report.html"} <= files.keys()
    assert all(
        b"shaken" in files[name] for name in ("mlc.ucf", "mlc.json", "mlc.h", "program.toml", "metrics.json")
    )
    metrics = json.loads(files["metrics.json"])
    assert f"held-out balanced accuracy: {metrics['balanced_accuracy']:.1%} (4 folds by log)" in printed
    assert f"worst-case latency: {metrics['worst_latency']:g} s" in printed
    assert "true \\ predicted" in printed and "memory (bytes)" in printed
    mlcc("verify", "out", "data", "--min-accuracy", "1")


def test_the_same_bytes_on_one_thread_and_a_generic_processor(mlcc, examples, tmp_path):
    arguments = ["build", str(examples / "activity"), "--device", "lsm6dsox", "--effort", "fast", "-o"]
    mlcc(*arguments, "here")
    plain = {
        "NUMBA_NUM_THREADS": "1",
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": "kernels",
    }

    def run():
        command = [sys.executable, "-m", "mlccompiler", *arguments, "there"]
        return subprocess.run(
            command, env=os.environ | plain, check=True, capture_output=True, text=True
        ).stderr

    assert run().count("compiling kernels") == 1
    assert "compiling kernels" not in run()
    assert contents("here") == contents("there")


@pytest.mark.parametrize(
    ("arguments", "cause", "cure"),
    [
        (["--ignore", "calm"], "a single class, shaken", "Add logs of another class"),
        (["--window", "300"], "outside the limit of 1 to 255", "at most 9.81s"),
        (["--window", "2.5"], "neither whole samples", '"2s"'),
        (["--window", "3s", "--max-latency", "4"], "two windows or more to show", "--window 52 or less"),
        (["--sensors", "acc,gyro"], "has no gyroscope columns", "--columns"),
        (["--rate", "50"], "cannot run at 50 Hz", "12.5, 26, 52, 104"),
        (["--code", "calm=16"], "cannot have the code 16", "0 to 15"),
        (["--code", "calm=4", "--code", "shaken=4"], "cannot have the code 4", "its own"),
        (["--code", "clam=4"], "'clam', which is no class", "calm, shaken"),
        (["--power", "turbo"], "no power mode 'turbo'", "low-power"),
        (["--max-nodes", "0"], "--max-nodes 0", "greater than 0"),
        (["--tree", "t=calm"], "the tree t has a single class", "another class"),
        (["-o", "data"], "holds logs", "a new folder"),
        (["-o", "data/calm"], "holds logs", "a new folder"),
    ],
)
def test_mistakes_name_cause_and_cure_and_write_nothing(mlcc, arguments, cause, cure):
    before = contents(".")
    message = mlcc("build", "data", *QUICK, *arguments, status=2).err
    assert cause in message and cure in message
    assert contents(".") == before


def test_an_empty_class_a_short_log_and_no_part(mlcc):
    assert "Add --device" in mlcc("build", "data", status=2).err
    Path("data/idle").mkdir()
    assert "the class idle is empty" in mlcc("build", "data", *QUICK, status=2).err
    write_log(Path("data/idle/2.csv"), shaking(0, 0.1, seconds=1.7, rate=208), rate=208)
    message = mlcc("build", "data", *QUICK, "--window", "2s", status=2).err
    assert "idle/2.csv is too short" in message and "at 208 Hz become 45 at 26 Hz" in message
    assert "--window 45 or less" in message


def test_phone_logs_need_axes_or_any_orientation():
    phone = mlc.Dataset(replace(each, from_phone=True) for each in levels().recordings)
    with pytest.raises(mlc.MlcError, match="--axes"):
        mlc.build(phone, options=options())
    assert mlc.build(phone, options=options(any_orientation=True)).metrics.balanced_accuracy == 1


def test_takes_part_range_and_power_from_logs_that_state_them():
    stated = {"part": "LSM6DSOX", "power": "low-power", "ranges": {mlc.Sensor.ACC: 8}}
    program = mlc.build(
        mlc.Dataset(replace(e, **stated) for e in levels().recordings), options=options(device=None)
    ).program
    assert (program.device, program.acc) == ("LSM6DSOX", mlc.SensorSettings(26, 8, "low-power"))


def test_a_test_folder_is_scored_and_never_trained_on(mlcc):
    write_dataset(Path("split/train"), levels())
    write_dataset(Path("split/test"), levels(calm=0.4, shaken=0.01))
    (tree,) = json.loads(mlcc("build", "split", *QUICK, "--json").out)["trees"]
    assert (tree["held_out"]["balanced_accuracy"], tree["test"]["balanced_accuracy"]) == (1, 0)


def test_options_win_over_the_project_and_stated_codes_may_move(mlcc):
    Path("mlc.toml").write_text(
        'Device = "lsm6dsv16x"\ndata = "data"\nmax-nodes = 3\nwindow = 20\n[codes]\ncalm = 7\n'
    )
    mlcc("build", ".", *QUICK)
    program = mlc.load("out")
    assert (program.device, program.window, program.trees[0].labels) == (
        "LSM6DSOX",
        20,
        ((4, "shaken"), (7, "calm")),
    )
    assert "calm from 7 to 1" in mlcc("build", "data", *QUICK, "--code", "calm=1").err
    Path("mlc.toml").write_text('widow = "2s"\n')
    assert "did you mean 'window'" in mlcc("build", ".", status=2).err
    Path("mlc.toml").write_text("format_version = 2\n")
    assert "upgrade" in mlcc("build", ".", status=2).err


def test_awkward_class_names_stay_text(mlcc):
    names = dict(zip(AWKWARD_NAMES[:4], (0.01, 0.1, 0.4, 1.2), strict=True))
    logs = [replace(each, name=str(n)) for n, each in enumerate(levels(**names).recordings)]
    mlc.build(mlc.Dataset(logs), "out", options(report=True))
    assert {name for _, name in mlc.load("out/mlc.ucf").trees[0].labels} == names.keys()
    mlcc("verify", "out")


def test_edited_and_foreign_files_need_force(mlcc):
    mlcc("build", "data", *QUICK)
    Path("out/notes.txt").write_text("mine")
    Path("out/mlc.h").write_text("mine")
    before = contents("out")
    assert "was edited since" in mlcc("build", "data", *QUICK, "--seed", 1, status=2).err
    assert contents("out") == before
    mlcc("build", "data", *QUICK, "--force")
    assert Path("out/notes.txt").read_text() == "mine" != Path("out/mlc.h").read_text()


def test_a_program_edited_in_its_folder_builds_there_and_stays_protected(mlcc):
    mlcc("build", "data", *QUICK)
    edited = "# my note\n" + Path("out/program.toml").read_text().replace("pins = [1]", "pins = [2]")
    Path("out/program.toml").write_text(edited)
    mlcc("build", "out/program.toml")
    assert Path("out/program.toml").read_text() == edited and mlc.load("out/mlc.ucf").trees[0].pins == (2,)
    mlcc("verify", "out")
    assert "program.toml was edited" in mlcc("build", "data", *QUICK, status=2).err
    assert "already settles" in mlcc("build", "out/program.toml", "--window", "1s", status=2).err


def test_a_full_disk_leaves_the_last_build_whole(mlcc, monkeypatch):
    mlcc("build", "data", *QUICK)
    before, write, room = contents("out"), Path.write_bytes, iter(range(3, -99, -1))

    def filling(path, data):
        if next(room) > 0:
            return write(path, data)
        write(path, data[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", filling)
    assert "No space left" in mlcc("build", "data", *QUICK, "--window", 20, status=2).err
    assert contents("out") == before


KILLED_AT_RENAME = """
import os, sys
from mlccompiler.cli import main
left, replace = int(sys.argv[1]), os.replace
def dying(source, target):
    global left
    if "out" in str(target) and (left := left - 1) < 0:
        os._exit(9)
    replace(source, target)
os.replace = dying
main(sys.argv[2:])
"""


@pytest.mark.parametrize("renames", [0, 3])
def test_a_killed_build_leaves_whole_files_and_the_next_needs_no_force(mlcc, examples, renames):
    mlcc("build", "data", *QUICK)
    mlcc("build", examples / "tilt/program.toml", "--no-report", "-o", "new")
    old, new = contents("out"), contents("new")
    command = [
        sys.executable,
        "-c",
        KILLED_AT_RENAME,
        str(renames),
        "build",
        examples / "tilt/program.toml",
        "--no-report",
    ]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert all(
        data in (old.get(name), new.get(name)) for name, data in contents("out").items() if name[0] != "."
    )
    mlcc("build", "data", *QUICK)
    assert contents("out") == old


def test_two_builds_into_one_folder_leave_one_of_them(mlcc):
    commands = [
        [sys.executable, "-m", "mlccompiler", "build", "data", *QUICK, "--window", window]
        for window in ("20", "30")
    ]
    assert [
        each.wait() for each in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    ] == [0, 0]
    mlcc("verify", "out")
