import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from suggestions import COMMANDS, unknown_options

from mlccompiler.cli import main

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def outside_folder(variable, name):
    folder = Path(os.environ.get(variable, ROOT.parent / "shared" / name)).resolve()
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing: set ${variable}, as docs/testing.md says")
    return folder


@pytest.fixture(scope="session")
def corpus():
    return outside_folder("MLC_CORPUS", "corpus")


@pytest.fixture(scope="session")
def datasets():
    return outside_folder("MLC_DATASETS", "datasets")


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def mlcc(capsys):
    """Run the command in this process and check its exit status and the options that it suggests."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        ran = Ran(stopped.value.code or 0, *capsys.readouterr())
        assert status is None or ran.status == status, ran.out + ran.err
        if arguments[0] in COMMANDS and "Usage:" not in ran.err:
            assert unknown_options(ran.err, arguments[0]) <= set(map(str, arguments)), ran.err
        return ran

    return run


def pytest_sessionfinish(session):
    """With MLC_NO_SKIPS set, a test that could not run fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MLC_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
