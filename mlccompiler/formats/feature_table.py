"""Features with a row per window, as CSV or as ARFF for Weka. Every number reads back exactly."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..program import Program
from ..support.errors import MlcError
from ..support.files import StrPath
from ..support.outputs import output_file
from .csv_text import quoted_cell
from .program_writer import with_unique_names
from .tree_text import numbered_names

_ROWS_AT_ONCE = 4096
_ARFF_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%", "\n": r"\n", "\r": r"\r"})
_ARFF_NUMBERS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "?"}


@dataclass(frozen=True)
class FeatureRows:
    """The windows of one recording. `features` has a column per value of the program, and holds float16."""

    log: str
    label: str | None
    times: NDArray[np.floating]
    features: NDArray[np.floating]


def check_table_name(path: StrPath) -> None:
    """Refuse now, before long work, a name that `write_feature_table` would refuse."""
    if Path(path).suffix.lower() not in (".csv", ".arff"):
        raise MlcError(f"cannot tell which format {path} is to have", "End its name in .csv or .arff.")


def _arff_word(text: str) -> str:
    return text if re.fullmatch("[A-Za-z0-9_.+-]+", text) else f"'{text.translate(_ARFF_ESCAPES)}'"


def _csv_header(program: Program) -> str:
    names = [value.name for value in with_unique_names(program).values]
    extra = ["class", "log", "time"]
    names = [f"F{n}_{name}" if name in extra else name for n, name in enumerate(names, start=1)]
    return ",".join(map(quoted_cell, names + extra)) + "\n"


def _arff_header(program: Program, recordings: Sequence[FeatureRows]) -> str:
    # Weka needs at least one class, even where no row has any.
    classes = sorted({each.label for each in recordings if each.label}) or ["unlabelled"]
    attributes = [f"@attribute {_arff_word(name)} numeric" for name in numbered_names(program)]
    attributes.append(f"@attribute class {{{','.join(map(_arff_word, classes))}}}")
    return "\n".join(["@relation MLC", "", *attributes, "", "@data", ""])


def _lines(recordings: Sequence[FeatureRows], arff: bool) -> Iterator[str]:
    """Yield blocks of rows. Each float16 is formatted once and then looked up, which is much faster."""
    words, known = np.empty(2**16, object), np.zeros(2**16, bool)
    for each in recordings:
        if arff:
            ending = _arff_word(each.label) if each.label else "?"
        else:
            ending = f"{quoted_cell(each.label or '')},{quoted_cell(each.log)},"
        for start in range(0, len(each.times), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            bits = each.features[rows].astype(np.float16).view(np.uint16)
            new = np.unique(bits[~known[bits]])
            texts = map(repr, new.view(np.float16).tolist())
            words[new], known[new] = [_ARFF_NUMBERS.get(text, text) if arff else text for text in texts], True
            times = [""] * len(bits) if arff else each.times[rows].round(6).tolist()
            cells = zip(words[bits].tolist(), times, strict=True)
            yield "".join(f"{','.join(numbers)},{ending}{time}\n" for numbers, time in cells)


def write_feature_table(
    path: StrPath, program: Program, recordings: Sequence[FeatureRows], force: bool = False
) -> None:
    """Write the features in program order and the core's units, then `class`; in CSV also `log`, `time`."""
    check_table_name(path)
    arff = Path(path).suffix.lower() == ".arff"
    header = _arff_header(program, recordings) if arff else _csv_header(program)
    with output_file(path, force) as stream:
        stream.writelines(text.encode(errors="replace") for text in chain([header], _lines(recordings, arff)))
