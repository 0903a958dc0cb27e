"""The names of a build folder's files, and what counts as a build folder."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..support.files import StrPath, explained

PROGRAM_FILE = "program.toml"
UCF_FILE, JSON_FILE, HEADER_FILE = EXPORT_FILES = ("mlc.ucf", "mlc.json", "mlc.h")
METRICS_FILE = "metrics.json"
GOLDEN_FILE = "golden.json"
REPORT_FILE = "report.html"
FIRMWARE_FOLDER = "firmware"
# What a folder is read from when it is named as a configuration, the best first.
CONFIGURATION_FILES = (JSON_FILE, UCF_FILE, PROGRAM_FILE)


def is_build(names: Collection[str]) -> bool:
    """Whether a folder with these entries is a build. Git may have left out its hidden manifest."""
    return PROGRAM_FILE in names and UCF_FILE in names


def build_of(config: StrPath) -> Path | None:
    """Find the build folder that `config` is, or whose program or export it is."""
    path = Path(config)
    with explained("read", path):
        folder = path.parent if path.name in (PROGRAM_FILE, *EXPORT_FILES) and not path.is_dir() else path
        names = [name for name in CONFIGURATION_FILES if (folder / name).is_file()]
    return folder if is_build(names) else None


def stored_metrics(folder: Path) -> dict[str, Any]:
    """Read a build's metrics as plain data, or nothing if they are missing or damaged."""
    with suppress(OSError, ValueError, RecursionError):
        metrics = json.loads((folder / METRICS_FILE).read_bytes())
        return metrics if isinstance(metrics, dict) else {}
    return {}
