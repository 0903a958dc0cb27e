import ast
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import mlccompiler

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path, examples):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT / "mlccompiler", source / "mlccompiler", ignore=shutil.ignore_patterns("__pycache__")
    )
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(site)
    # The current folder comes before the checkout on the path.
    command = [sys.executable, "-m", "mlccompiler", "convert", examples / "tilt/program.toml", "-o", "tilt.h"]
    subprocess.run(command, cwd=site, check=True)
    assert mlccompiler.load(site / "tilt.h") == mlccompiler.load(examples / "tilt/program.toml")


def test_imports_run_one_way_as_the_architecture_says():
    rows = re.findall(
        r"^\| (`.*?) \|",
        (ROOT / "docs/architecture.md").read_text("utf-8").split("## Kernels")[0],
        re.MULTILINE,
    )
    names = [name for row in rows for name in re.findall(r"`(\w+)`", row)]
    rank = {name: place for place, name in enumerate(["version", *names])}
    upward = set()
    for path in (ROOT / "mlccompiler").rglob("*.py"):
        parts = path.relative_to(ROOT / "mlccompiler").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if (
                isinstance(node, ast.ImportFrom)
                and node.level == len(parts)
                and not parts[0].startswith("__")
            ):
                targets = [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
                upward |= {(parts[0], target) for target in targets if rank[target] > rank[parts[0]]}
    assert upward == set()


def test_the_manual_lists_every_public_name():
    page = (ROOT / "docs/python-api.md").read_text("utf-8")
    assert [name for name in mlccompiler.__all__ if f"`{name}`" not in page] == []
    assert all(getattr(mlccompiler, name) for name in mlccompiler.__all__)
