"""The names of a build folder's files, and what counts as a build folder."""

from collections.abc import Collection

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
