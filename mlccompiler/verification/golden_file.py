"""What the simulator answered when a build was made, so that a later change of behaviour shows."""

import json

from ..firmware.model import why_no_model
from ..program import Program
from ..simulator import decide, run, smooth
from ..support.arrays import Codes, Float16s
from .build import Build
from .outcomes import Mismatch, require_same
from .stimuli import node_rows, result_runs, signals, to_words, with_plain_nans

GOLDEN = "golden.json"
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
    """The file to save with a build, keyed by its path there. Empty where the program cannot be simulated."""
    if why_no_model(program):
        return {}
    document = {"format_version": FORMAT_VERSION, "answers": _answers(program)}
    return {GOLDEN: f"{json.dumps(document, indent=1)}\n".encode()}


def check_golden(build: Build, file: str) -> str:
    try:
        document = json.loads(build.text(file))
        if document["format_version"] != FORMAT_VERSION:
            raise Mismatch(
                f"its format version is not {FORMAT_VERSION}: use the mlcc that built it, or build again"
            )
        saved = {place: list(map(str, lines)) for place, lines in document["answers"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Mismatch("it is damaged: restore it, or build again") from error
    answers = _answers(build.program)
    for place in answers | saved:
        require_same(place, saved.get(place, []), answers.get(place, []), "the simulator now gives")
    return f"{sum(map(len, answers.values()))} saved answers still hold"
