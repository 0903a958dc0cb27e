"""Why one window got its class: the path through the tree, and the samples that decided it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..logs import Recording
from ..program import Leaf, Node, Program, Sensor, Tree
from ..simulator import run, settling_windows, to_inputs
from ..simulator.pipeline import front_end, note_overflow
from ..simulator.settling import lead_in
from ..support.arrays import FeatureMatrix, Float16s, Floats
from ..support.errors import MlcError, notes
from ..tasks.task import too_short
from .influence import influences
from .terms import class_of, terms_of

_LONGEST_LEAD = 1024
# For a test whose other side gives the same class.
_IDLE_WEIGHT = 0.25


@dataclass(frozen=True)
class PathStep:
    """One test on the path. `value`, `threshold` and `margin`, the distance between them, are in `unit`.

    `otherwise` is the class that the window would get had this test alone gone the other way.
    """

    feature: str
    meaning: str
    unit: str
    value: float
    threshold: float
    at_most: bool
    margin: float
    otherwise: str
    heat: Floats = field(repr=False)


@dataclass(frozen=True)
class Explanation:
    """One tree's result for the window from `start` to `end`, in seconds of the log.

    `tree` counts from 1. `output` is the class in the register, after the meta-classifier, or None before the
    first. `heat`, from 0 to 1, says how much the sample at each of `times` decided. Where filters remember,
    those begin before the window. `samples` has the same rows, in mg, mdps and mG.
    """

    log: str
    tree: int
    start: float
    end: float
    result: int
    label: str
    output: str | None
    steps: tuple[PathStep, ...]
    times: Floats = field(repr=False)
    heat: Floats = field(repr=False)
    samples: dict[Sensor, Float16s] = field(repr=False)

    @property
    def peak(self) -> float | None:
        """The time of the sample that decided most. None where no one sample matters."""
        return float(self.times[self.heat.argmax()]) if self.heat.max() > 0.5 else None


def _descend(tree: Tree, values: Float16s | FeatureMatrix, child: Leaf | int = 0) -> tuple[list[Node], int]:
    """Walk the tree from `child` down, and give the nodes passed and the result."""
    path = []
    while not isinstance(child, Leaf):
        path.append(node := tree.nodes[child])
        child = node.le if values[node.value] <= node.threshold else node.gt
    return path, child.result


def _otherwise(tree: Tree, node: Node, values: Float16s | FeatureMatrix) -> int:
    return _descend(tree, values, node.gt if values[node.value] <= node.threshold else node.le)[1]


def _steps(
    program: Program, tree: Tree, values: Float16s | FeatureMatrix, heats: Floats
) -> Iterator[PathStep]:
    terms = terms_of(program)
    for node, heat in zip(_descend(tree, values)[0], heats, strict=True):
        term, at_most = terms[node.value], bool(values[node.value] <= node.threshold)
        value, threshold = float(values[node.value]) / term.scale, node.threshold / term.scale
        otherwise = class_of(tree, _otherwise(tree, node, values))
        yield PathStep(
            term.name,
            term.title,
            term.unit,
            value,
            threshold,
            at_most,
            abs(value - threshold),
            otherwise,
            heat,
        )


def explain_window(
    program: Program,
    index: int,
    recording: Recording,
    first: int,
    values: Float16s | FeatureMatrix,
    output: str | None,
) -> Explanation:
    """Explain the window from sample `first` of a recording at the core's rate, whose `values` are known."""
    tree, window, stop = program.trees[index], program.window, first + program.window
    path, result = _descend(tree, values)
    tested = [node.value for node in path]
    memory = lead_in(replace(program, features=tuple(program.features[value] for value in tested)))
    lead = min(memory + window, first, _LONGEST_LEAD)
    shown = window + min(memory if memory > window // 8 else 0, window, lead)
    samples = {sensor: recording.samples[sensor][first - lead : stop] for sensor in program.sensors_read}
    moved = influences(program, replace(recording, samples=samples), shown, tested)
    # Each test has at most 1 to share out, and less the further its value is from the threshold.
    margins = np.nan_to_num([abs(float(values[node.value]) - node.threshold) for node in path])
    heats = moved / np.maximum(margins + moved.sum(axis=1), 1e-30)[:, None]
    heats[[_otherwise(tree, node, values) == result for node in path]] *= _IDLE_WEIGHT
    # The floor keeps mere noise from looking hot.
    heats /= max(heats.sum(axis=0).max(), 1 / window)
    clock = recording.clock
    return Explanation(
        recording.name,
        index + 1,
        recording.start + first / clock,
        recording.start + stop / clock,
        result,
        class_of(tree, result),
        output,
        tuple(_steps(program, tree, values, heats)),
        recording.start + np.arange(stop - shown, stop) / clock,
        heats.sum(axis=0),
        {sensor: rows[-shown:] for sensor, rows in samples.items()},
    )


def _window_at(recordings: Sequence[Recording], window: int, seconds: float) -> tuple[Recording, int]:
    whole = [each for each in recordings if len(each) >= window]
    if not whole:
        cause, cure = too_short(max(recordings, key=len), window)
        raise MlcError(cause, f"{cure}.")
    spans = [(each.start, each.start + len(each) // window * window / each.clock) for each in whole]
    for recording, (start, end) in reversed(list(zip(whole, spans, strict=True))):
        slack = 0.5 / recording.clock
        if start - slack <= seconds <= end + slack:
            sample = math.floor((seconds - start + slack) * recording.clock)
            return recording, min(max(sample, 0) // window, len(recording) // window - 1)
    start, end = min(spans, key=lambda span: min(abs(seconds - edge) for edge in span))
    raise MlcError(
        f"{recordings[0].name or 'the log'} has no whole window at {seconds:g} s",
        f"Give seconds from its first sample. The nearest windows run from {start:.2f} to {end:.2f} s.",
    )


def explain(program: Program, log: Recording | Sequence[Recording], at: float) -> list[Explanation]:
    """Explain, for each tree, why the window that holds second `at` of a log got its class.

    `log` is a recording, or the segments that `read_log` gives. Windows and values are those of `simulate`.
    """
    if not program.trees:
        raise MlcError("the configuration has no decision tree, so there is nothing to explain")
    recordings = front_end(program, [log] if isinstance(log, Recording) else log)
    recording, row = _window_at(recordings, program.window, at)
    played = {sensor: rows[: (row + 1) * program.window] for sensor, rows in recording.samples.items()}
    simulation = run(program, to_inputs(program, played))
    note_overflow(int(simulation.overflowed[row]))
    if row < settling_windows(program):
        notes.info("this window is so near the start that the core has not settled from reset")
    explanations = []
    for index, tree in enumerate(program.trees):
        results, outputs = simulation.results[:, index], simulation.outputs[:, index]
        output = class_of(tree, int(outputs[row])) if (outputs == results).any() else None
        explanations.append(
            explain_window(program, index, recording, row * program.window, simulation.features[row], output)
        )
    return explanations
