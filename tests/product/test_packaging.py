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
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE)
    layers = ["version", *(name for row in rows for name in re.findall(r"`([\w.]+)`", row))]

    def rank(parts):
        return layers.index(".".join(parts[:2]) if ".".join(parts[:2]) in layers else parts[0])

    upward = set()
    for path in (ROOT / "mlccompiler").glob("*/**/*.py"):
        own = path.relative_to(ROOT / "mlccompiler").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                package = (*own[: -node.level], *filter(None, (node.module or "").split(".")))
                upward |= {(own, package) for alias in node.names if rank((*package, alias.name)) > rank(own)}
    assert upward == set()


def test_help_loads_no_heavy_library():
    script = (
        "import sys, mlccompiler.cli as cli; cli.register_commands(); "
        "print(*sorted({'numpy', 'numba', 'scipy', 'sklearn', 'pywt'} & {*sys.modules}))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


def test_the_manual_lists_every_public_name():
    page = (ROOT / "docs/python-api.md").read_text("utf-8")
    assert [name for name in mlccompiler.__all__ if f"`{name}`" not in page] == []
    assert all(getattr(mlccompiler, name) for name in mlccompiler.__all__)
