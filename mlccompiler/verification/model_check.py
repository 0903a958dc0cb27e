"""Checks of the compiled C model against the simulator."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..devices import get_device
from ..firmware.targets.c_driver import NO_RESULT
from ..firmware.targets.c_model import LEAF, channels, model_context, roots
from ..firmware.templates import render
from ..logs import Recording
from ..program import Leaf, Node, Program, Tree
from ..simulator import decide, run, settling_windows, smooth, to_inputs
from ..simulator.decisions import reach_leaves
from ..support import float16
from ..support.arrays import Codes, Float16s
from ..support.progress import track
from .compiler import Executable
from .folder import CheckedFolder
from .outcomes import Mismatch
from .stimuli import Stimulus, Words, from_counts, node_rows, result_runs, signals, to_words, with_plain_nans

# A wrong guard bit changes about one sum in thousands.
_SAMPLES = 4096
_WORDS_PER_SECOND = 10_000  # slower than this, the model is taken to hang
_POSITIONS = ("one step below", "at", "one step above")


def _classes(program: Program, results: Codes, outputs: Codes) -> NDArray[np.int16]:
    """Return the outputs, with NO_RESULT before the first decision on a settled window.

    To find that decision, each result becomes a code of its own subgroup that tells whether it is settled.
    """
    width = get_device(program.device).subgroup_widths[0]
    settled = np.arange(len(results))[:, None] >= settling_windows(program)
    decided = smooth(program, (results // width * width + settled).astype(np.uint8)) % width == 1
    return np.where(decided, outputs.astype(np.int16), np.int16(NO_RESULT))


def _children(tree: Tree, root: int, rows: Float16s) -> list[int]:
    """Return the child that the simulator takes from each node on its three rows, numbered as in C."""
    children = []
    for node, three in zip(tree.nodes, np.split(rows, len(tree.nodes)), strict=True):
        for side in reach_leaves([Node(node.value, node.threshold, Leaf(0), Leaf(1))], three):
            child = (node.le, node.gt)[side]
            children.append(LEAF | child.result if isinstance(child, Leaf) else root + child)
    return children


def _number(word: int) -> str:
    return f"{float16.from_bits(word):.5g} (0x{word:04X})"


def _code(word: int) -> str:
    return "no result" if word == NO_RESULT & 0xFFFF else str(word)


def _child(word: int) -> str:
    return f"result {word - LEAF}" if word & LEAF else f"nodes[{word}]"


class ModelCheck:
    def __init__(self, build: CheckedFolder, file: str, name: str) -> None:
        self._build, self.file, self._name = build, file, name
        self._program = build.program

    @cached_property
    def _model(self) -> Executable:
        context = {"source": PurePosixPath(self.file).name, "name": self._name, "NAME": self._name.upper()}
        source = render("checks/model.c.j2", **context, **model_context(self._program))
        return self._build.compile(source, self.file)

    def _compare(
        self,
        task: str,
        inputs: ArrayLike,
        expected: Words,
        place: Callable[[int, int], str],
        floats: int = 0,
        show: Callable[[int], str] = _code,
    ) -> None:
        """Run one task of the model, and raise for the first wrong cell, which `place` names.

        The first `floats` columns are float16, in which all NaNs count as equal. `show` prints the others.
        """
        input_file, output_file = map(self._model.path.with_name, ("inputs", "outputs"))
        np.asarray(inputs).astype(np.uint16).tofile(input_file)
        self._model.run(task, input_file, output_file, extra_seconds=np.size(inputs) // _WORDS_PER_SECOND)
        found = np.fromfile(output_file, np.uint16)
        if found.size != expected.size:
            raise Mismatch(f"{place(0, 0)}: the model gives {found.size} numbers, not {expected.size}")
        found = found.reshape(expected.shape)
        differ = with_plain_nans(found, floats) != with_plain_nans(expected, floats)
        if differ.any():
            row, column = map(int, np.argwhere(differ)[0])
            show = _number if column < floats else show
            one, other = show(found.item(row, column)), show(expected.item(row, column))
            raise Mismatch(f"{place(row, column)}: the model gives {one}; the simulator gives {other}")

    def _compare_windows(
        self, task: str, inputs: ArrayLike, name: str, features: Float16s, results: Codes, outputs: Codes
    ) -> None:
        program, floats = self._program, features.shape[1]
        decisions = np.hstack([results, outputs, _classes(program, results, outputs)])
        expected = np.hstack([to_words(features), decisions.astype(np.uint16)])
        trees = range(1, len(program.trees) + 1)
        columns = [f"feature {value.name}" for value in program.values[:floats]]
        columns += [f"{what} of tree {n}" for what in ("result", "output", "class") for n in trees]
        self._compare(task, inputs, expected, lambda r, c: f"{name}, window {r + 1}, {columns[c]}", floats)

    def _compare_stimulus(self, stimulus: Stimulus) -> int:
        got = run(self._program, stimulus.inputs(self._program))
        task = "counts" if stimulus.are_counts else "float16"
        self._compare_windows(task, stimulus.words, stimulus.name, got.features, got.results, got.outputs)
        return len(got.results)

    def on_signals(self) -> str:
        program, stimuli = self._program, signals(self._program, _SAMPLES)
        windows = sum(map(self._compare_stimulus, stimuli))
        # A count can hide a small change in its threshold or its filter from any signal.
        constants = [(f"threshold of {value.name}", value.feature.threshold) for value in program.values]
        constants += [(f"a coefficient of {c.output}", x) for c in channels(program) for x in c.coefficients]
        expected = np.array([[float16.to_bits(value)] for _, value in constants], np.uint16)
        self._compare("constants", [], expected, lambda row, _: constants[row][0], floats=1)
        return f"equals the simulator in {windows} windows of {len(stimuli)} signals"

    def on_data(self, recordings: Sequence[Recording]) -> str:
        windows = 0
        for log in track(recordings, "running the C model"):
            words = to_words(np.hstack(list(to_inputs(self._program, log.samples).values())))
            windows += self._compare_stimulus(Stimulus(f"{log.name or 'log'} from {log.start:g} s", words))
        return f"equals the simulator in {windows} windows of the data"

    def on_counts(self) -> str:
        sensors, counts = self._program.sensors_read, np.arange(-32768, 32768).astype(np.int16)
        inputs = from_counts(self._program, dict.fromkeys(sensors, counts[:, None].repeat(3, axis=1)))
        unsigned_zeros = np.column_stack([inputs[sensor][:, 0] for sensor in sensors]) + np.float32(0)
        words, n = to_words(unsigned_zeros), len(sensors)
        self._compare("conversions", counts, words, lambda r, c: f"{sensors[c]} count {counts[r]}", n)
        return f"converts all {len(counts)} counts of each sensor as the simulator does"

    def on_nodes(self) -> str:
        for index, root in enumerate(roots(self._program)):
            self._compare_tree(index, root)
        nodes = sum(len(tree.nodes) for tree in self._program.trees)
        return f"{nodes} nodes agree at their thresholds and one step either side"

    def _compare_tree(self, index: int, root: int) -> None:
        tree = self._program.trees[index]

        def place(row: int, _: int) -> str:
            threshold = f"its threshold of {tree.nodes[row // 3].threshold:.5g}"
            return f"tree {index + 1}, node {row // 3 + 1}, {_POSITIONS[row % 3]} {threshold}"

        rows = node_rows(tree, len(self._program.values))
        # Each node alone first, since a wrong one also spoils the results of the nodes below it.
        inputs = np.column_stack([root + np.arange(len(rows)) // 3, to_words(rows)])
        children = np.array([_children(tree, root, rows)], np.uint16).T
        self._compare("children", inputs, children, place, show=_child)
        self._compare("results", to_words(rows), decide(self._program, rows).astype(np.uint16), place)

    def on_smoothing(self) -> str:
        # Long enough for the filters to settle, so that the end of "no result yet" is tested too.
        runs = result_runs(self._program)
        results = np.resize(runs, (len(runs) + settling_windows(self._program), runs.shape[1]))
        no_features, outputs = np.empty((len(results), 0), np.float32), smooth(self._program, results)
        self._compare_windows("smoothing", results, "runs of results", no_features, results, outputs)
        return f"equals the simulator in {len(results)} windows of changing results"
