"""Results with a row per window, as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..program import Program
from ..support.arrays import Codes, Floats, Indices
from ..support.files import StrPath
from ..support.outputs import output_file
from .csv_text import quoted_cell


@dataclass(frozen=True)
class ResultRows:
    """The windows of one recording. `results` and `decisions` have a column per tree.

    A decision is the output, or -1 before the first, when the register reads 0 and that is no class.
    """

    log: str
    times: Floats
    results: Codes
    decisions: Indices


def _lines(program: Program, recordings: Sequence[ResultRows]) -> Iterator[str]:
    trees = range(1, len(program.trees) + 1)
    yield ",".join(["log,time", *(f"result{n},output{n},label{n}" for n in trees)]) + "\n"
    # The last of each is for no decision yet.
    outputs = [
        [*(f"{code},{quoted_cell(tree.label(code))}" for code in range(256)), "0,"] for tree in program.trees
    ]
    for each in recordings:
        columns = [[quoted_cell(each.log)] * len(each.times), list(map(str, each.times.round(6).tolist()))]
        for texts, results, decisions in zip(outputs, each.results.T, each.decisions.T, strict=True):
            columns += [list(map(str, results.tolist())), [texts[code] for code in decisions.tolist()]]
        yield "".join(f"{','.join(row)}\n" for row in zip(*columns, strict=True))


def write_result_table(
    path: StrPath, program: Program, recordings: Sequence[ResultRows], force: bool = False
) -> None:
    """Write `log`, `time`, and for each tree N `resultN`, `outputN` and the output's `labelN`."""
    with output_file(path, force) as stream:
        stream.writelines(text.encode(errors="replace") for text in _lines(program, recordings))
