"""One rule guards every output: only what mlcc wrote, and nobody edited, is replaced without --force."""

from pathlib import Path

import pytest
from synthetic import levels, write_dataset

COMMANDS = {
    "t.ucf": "convert out -o",
    "t.h": "convert out -o",
    "t.txt": "convert out -o",
    "mlc.toml": "convert out -o",
    "t.csv": "simulate out data -o",
    "t.arff": "features out data -o",
    "t.html": "report out -o",
    "why.html": "explain out data/calm/0.csv --at 2s -o",
    "t.xml": "verify out --cc none --allow-skipped --junit",
}


@pytest.fixture(autouse=True)
def workspace(mlcc, tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    write_dataset(Path("data"), levels(1))
    mlcc("build", examples / "tilt/program.toml", "--no-report")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_foreign_or_edited_file_needs_force(mlcc, name):
    command, path = [*COMMANDS[name].split(), name], Path(name)
    path.write_text("mine")
    assert "--force" in mlcc(*command, status=2).err
    assert path.read_text() == "mine"
    mlcc(*command, "--force")
    mlcc(*command)
    path.write_bytes(edited := path.read_bytes() + b"mine")
    assert "was edited" in mlcc(*command, status=2).err
    assert path.read_bytes() == edited


def test_an_earlier_output_is_replaced_by_another(mlcc):
    mlcc("convert", "out", "-o", "t.ucf")
    before = Path("t.ucf").read_bytes()
    mlcc("convert", "out", "-o", "t.ucf", "--to-device", "lsm6dso32x")
    assert Path("t.ucf").read_bytes() != before


@pytest.mark.parametrize("command", ["build out/program.toml", "firmware out", "bridge --board i2c"])
def test_no_folder_is_written_among_logs(mlcc, command):
    assert "holds logs" in mlcc(*command.split(), "-o", "data/calm", status=2).err
    assert [path.name for path in Path("data/calm").iterdir()] == ["0.csv"]
