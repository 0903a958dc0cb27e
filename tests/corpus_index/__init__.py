"""The two indexes of ST's public repositories. docs/testing.md describes their fields."""

import csv
import json
from pathlib import Path

_FOLDER = Path(__file__).parent

# One row for each published configuration file.
CONFIGURATIONS = list(
    csv.DictReader((_FOLDER / "configurations.tsv").read_text("utf-8").splitlines(), delimiter="\t")
)
# By id: logs, with the ARFF file of features that ST's tools computed from them.
PAIRS = {pair["id"]: pair for pair in json.loads((_FOLDER / "pairs.json").read_text("utf-8"))}
