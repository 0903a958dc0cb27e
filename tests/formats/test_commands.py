import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from programs import VIBRATION, ladder

from mlccompiler import MlcError, Wait, Write, all_devices, encode, load, load_configuration, save
from mlccompiler.formats import convert

STATE_MACHINE = (Write(0x01, 0x80), Write(0x46, 0x01), Write(0x05, 0x11), Write(0x01, 0x00), Wait(3))
MERGED = replace(encode(VIBRATION), operations=encode(VIBRATION).operations + STATE_MACHINE)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(VIBRATION, "a.ucf")
    save(MERGED, "merged.ucf")
    return tmp_path


def test_inspect_prints_settings_features_trees_and_limits(mlcc):
    out = mlcc("inspect", "a.ucf").out
    assert "LSM6DSOX: core at 26 Hz, window of 16 samples" in out
    assert "if F1_abs_peak_to_peak_acc_v2 <= 0.03 g^2: still" in out
    assert re.search(r"nodes +2 +256", out)
    assert "embedded register 46=01" in mlcc("inspect", "merged.ucf").out


def test_inspect_as_json(mlcc):
    tree = VIBRATION.trees[0]
    endless = replace(tree, nodes=(replace(tree.nodes[0], threshold=float("inf")), tree.nodes[1]))
    save(replace(VIBRATION, trees=(endless,)), "b.json")
    result = json.loads(mlcc("inspect", "b.json", "--json").out)
    assert result["usage"]["nodes"] == {"used": 2, "limit": 256}
    assert result["trees"][0]["labels"] == {"0": "still", "1": "low", "2": "high"}
    assert [node["threshold"] for node in result["trees"][0]["nodes"]] == ["inf", 1.5]


def test_names_cannot_command_the_terminal(mlcc):
    save(replace(VIBRATION, trees=(ladder([1, 2], ["\x1b[2J", "[red]"], name="\x1b[1m"),)), "b.ucf")
    out = mlcc("inspect", "b.ucf").out
    assert "\x1b" not in out
    assert "[red]" in out


def test_devices_lists_every_part(mlcc):
    names = [device.name for device in all_devices()]
    assert [line.split()[0] for line in mlcc("devices").out.splitlines()[1:]] == names
    assert [each["name"] for each in json.loads(mlcc("devices", "--json").out)] == names
    assert "accelerometer: 0.5, 1, 2, 3 g" in mlcc("devices", "iis2iclx").out


def test_a_merged_file_loses_nothing_between_register_formats(mlcc):
    mlcc("convert", "merged.ucf", "-o", "b.json")
    mlcc("convert", "b.json", "-o", "c.h")
    mlcc("convert", "c.h", "-o", "d.h", "--header-style", "legacy-ext")
    mlcc("convert", "d.h", "-o", "e.ucf")
    assert load_configuration("e.ucf") == MERGED


@pytest.mark.parametrize(
    "options",
    [["-o", "b.toml"], ["-o", "b.ucf", "--to-device", "lsm6dsrx"], ["-o", "b.h", "--header-style", "legacy"]],
)
def test_writes_are_dropped_only_when_asked(mlcc, folder, options):
    assert "--drop" in mlcc("convert", "merged.ucf", *options, status=2).err
    assert not (folder / options[1]).exists()
    assert "dropped" in mlcc("convert", "merged.ucf", *options, "--drop").out
    assert load(options[1]).trees == VIBRATION.trees


def test_an_input_is_never_overwritten(mlcc, folder):
    save(VIBRATION, "out/program.toml")
    save(VIBRATION, "out/mlc.json")
    before = (folder / "merged.ucf").read_bytes()
    mlcc("convert", "merged.ucf", "-o", "out/../merged.ucf", "--to-device", "lsm6dsrx", "--drop", status=2)
    assert "is one of the inputs" in mlcc("convert", "out", "-o", "out/program.toml", status=2).err
    assert (folder / "merged.ucf").read_bytes() == before


def test_a_failed_conversion_leaves_the_earlier_output(mlcc, folder):
    (folder / "b.ucf").write_text("earlier")
    assert "mlcc build" in mlcc("convert", "a.ucf", "-o", "b.ucf", "--to-device", "lsm6dsv16x", status=2).err
    assert (folder / "b.ucf").read_text() == "earlier"


def test_the_api_converts_as_the_command_does(mlcc, folder):
    result = convert("merged.ucf", "b.bin", to_device="lis2dux12", drop=True)
    written = (folder / "b.bin").read_bytes()
    out = mlcc("convert", "merged.ucf", "-o", "b.bin", "--to-device", "lis2dux12", "--drop", "--json").out
    assert json.loads(out) == {
        "output": "b.bin",
        "device": "LIS2DUX12",
        "changes": list(result.changes),
        "commands": ["", *result.commands],
    }
    assert (folder / "b.bin").read_bytes() == written
    with pytest.raises(MlcError, match="counts from 1"):
        convert("a.ucf", "b.txt", tree=0)


def test_moving_says_what_changed(mlcc):
    assert "25 Hz, not 26" in mlcc("convert", "a.ucf", "-o", "b.h", "--to-device", "lis2dux12").out
    assert load("b.h").device == "LIS2DUX12"


def test_linux_firmware_comes_with_its_commands(mlcc):
    out = mlcc("convert", "a.ucf", "-o", "my tilt.bin").out
    assert "cp -- 'my tilt.bin' /lib/firmware/st_lsm6dsox_mlc.bin" in out
    assert f'echo 0.00{122000 * 980665 // 100000} > "$(iio lsm6dsox_accel)/in_accel_x_scale"' in out
    assert 'echo 26 > "$(iio lsm6dsox_accel)/sampling_frequency"' in out
    assert load("my tilt.bin", device="lsm6dsox").trees[0].nodes == VIBRATION.trees[0].nodes


def test_a_tree_goes_out_as_text_and_comes_back_edited(mlcc, folder):
    mlcc("convert", "a.ucf", "-o", "tree.txt")
    (folder / "tree.txt").write_text((folder / "tree.txt").read_text().replace("1.5", "2.5"))
    mlcc("convert", "a.ucf", "--with-tree", "tree.txt", "--tree", "2", "-o", "b.ucf")
    first, second = load("b.ucf").trees
    assert (first, second.nodes[1].threshold) == (VIBRATION.trees[0], 2.5)
    assert "--tree" in mlcc("convert", "b.ucf", "-o", "c.txt", status=2).err
    mlcc("convert", "b.ucf", "-o", "c.txt", "--tree", "2")
    assert (folder / "c.txt").read_text() == (folder / "tree.txt").read_text()


def test_an_imported_tree_keeps_old_codes_and_gives_new_classes_free_ones(mlcc, folder):
    (folder / "tree.txt").write_text(
        "F1_PeakToPeak_on_ACC_V2 <= 1: low (9.0)\nF1_PeakToPeak_on_ACC_V2 > 1: new"
    )
    assert "low 1, new 4" in mlcc("convert", "a.ucf", "--with-tree", "tree.txt", "-o", "b.ucf").out
    assert load("b.ucf").trees[0].labels == ((1, "low"), (4, "new"))


def test_copying_a_cut_file_says_that_it_is_cut(mlcc, folder):
    (folder / "cut.ucf").write_text("\n".join((folder / "a.ucf").read_text().split("\n")[:40]))
    assert "do not load a program" in mlcc("convert", "cut.ucf", "-o", "b.json").err
    assert "cut short" in mlcc("inspect", "cut.ucf", status=2).err


def test_the_quick_commands_import_no_heavy_library(examples):
    script = f"""
import contextlib, sys
from mlccompiler.cli import main
moving = ["convert", {str(examples / "tilt")!r}, "-o", "b.h", "--to-device", "lsm6dsrx"]
for command in (["inspect", "a.ucf"], moving):
    with contextlib.suppress(SystemExit):
        main(command)
print("heavy:", *{{"numpy", "numba", "scipy", "pywt", "sklearn"}}.intersection(sys.modules))
"""
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "wrote b.h" in out
    assert out.endswith("heavy:\n")


@pytest.mark.parametrize("page", ["formats.md", "program-file.md", "devices.md"])
def test_the_commands_in_the_docs_run(mlcc, examples, folder, page):
    shutil.copytree(examples / "tilt", folder / "examples/tilt")
    text = (examples.parent / "docs" / page).read_text(encoding="utf-8")
    for block in re.findall(r"```toml\n(format_version.*?)```", text, re.DOTALL):
        (folder / "program.toml").write_text(block, encoding="utf-8")
    commands = re.findall(r"^mlcc (.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        mlcc(*shlex.split(command, comments=True))
