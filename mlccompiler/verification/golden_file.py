"""The golden file: the simulator's answers when a build was made, which show any later change."""

import json

from ..firmware.targets.c_model import why_no_model
from ..formats.build_folder import GOLDEN_FILE
from ..program import Program
from ..simulator import decide, run, smooth
from ..support.arrays import Codes, Float16s
from .folder import CheckedFolder
from .outcomes import Mismatch, require_same
from .stimuli import node_rows, result_runs, signals, to_words, with_plain_nans

FORMAT_VERSION = 1
# Few, since the answers are kept as text.
SAMPLES = 48


def _codes(row: Codes) -> str:
    return " ".join(map(str, row.tolist()))


def _patterns(row: Float16s) -> str:
    return " ".join(f"{word:04X}" for word in with_plain_nans(to_words(row[None]), len(row))[0].tolist())


def _answers(program: Program) -> dict[str, list[str]]:
    answers = {}
    for signal in signals(program, SAMPLES):
        seen = run(program, signal.inputs(program))
        answers[f"{signal.name}, window"] = [
            f"features {_patterns(features)}, results {_codes(results)}, outputs {_codes(outputs)}"
            for features, results, outputs in zip(seen.features, seen.results, seen.outputs, strict=True)
        ]
    for index, tree in enumerate(program.trees):
        results = decide(program, node_rows(tree, len(program.values)))[:, index].reshape(-1, 3)
        answers[f"tree {index + 1}, node"] = [
            f"results {_codes(row)} around {node.threshold!r}"
            for node, row in zip(tree.nodes, results, strict=True)
        ]
    answers["meta-classifier of tree"] = [_codes(row) for row in smooth(program, result_runs(program)).T]
    return answers


def golden(program: Program) -> dict[str, bytes]:
    """Return the golden file, keyed by its path in a build. Empty if the program cannot be simulated."""
    if why_no_model(program):
        return {}
    document = {"format_version": FORMAT_VERSION, "answers": _answers(program)}
    return {GOLDEN_FILE: f"{json.dumps(document, indent=1)}\n".encode()}


def check_golden(build: CheckedFolder) -> str:
    try:
        document = json.loads(build.text(GOLDEN_FILE))
        if document["format_version"] != FORMAT_VERSION:
            raise Mismatch(f"its format version is not {FORMAT_VERSION}: build again with this mlcc")
        saved = {place: list(map(str, lines)) for place, lines in document["answers"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Mismatch("it is damaged: restore it, or build again") from error
    answers = _answers(build.program)
    for place in answers | saved:
        require_same(place, saved.get(place, []), answers.get(place, []), "the simulator now gives")
    return f"{sum(map(len, answers.values()))} saved answers still hold"
