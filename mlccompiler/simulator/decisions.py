"""Running the decision trees and the meta-classifier."""

from collections.abc import Sequence

import numpy as np

from ..devices import Device, get_device
from ..program import Leaf, Node, Program
from ..support.arrays import Codes, Float16s, Indices, Mask
from ..support.kernels import kernel

# Before its first decision a tree has no class, though its register reads 0.
UNDECIDED = -1


@kernel
def _descend(values: Float16s, links: Indices, thresholds: Float16s, out: Indices) -> None:
    for row in range(values.shape[0]):
        node = 0
        while node >= 0:
            node = links[node, 1] if values[row, links[node, 0]] <= thresholds[node] else links[node, 2]
        out[row] = ~node


@kernel
def _count_hits(results: Codes, resets: Mask, subgroups: Indices, ends: Indices, out: Indices) -> None:
    output, counters = UNDECIDED, np.zeros(ends.size, np.int64)
    for row in range(results.size):
        if resets[row]:
            output, counters[:] = UNDECIDED, 0
        hit = subgroups[results[row]]
        for group in range(ends.size):
            step = 1 if group == hit else -1
            counters[group] = min(max(counters[group] + step, 0), ends[group] + 1)
        if counters[hit] > ends[hit]:
            output = results[row]
        out[row] = output


def reach_leaves(nodes: Sequence[Node], values: Float16s) -> Indices:
    """Return the result code of the leaf that each row of feature values reaches."""

    def link(child: Leaf | int) -> int:
        return ~child.result if isinstance(child, Leaf) else child

    links = np.array([(node.value, link(node.le), link(node.gt)) for node in nodes], np.int64)
    if links[:, 0].max() >= values.shape[1]:
        raise IndexError("a node tests a value that the table lacks")
    thresholds = np.array([node.threshold for node in nodes], np.float32)
    results = np.empty(len(values), np.int64)
    _descend(np.ascontiguousarray(values, np.float32), links, thresholds, results)
    return results


def decide(program: Program, features: Float16s) -> Codes:
    """Run every tree on feature values of shape (windows, values). Return codes, (windows, trees)."""
    results = np.empty((len(features), len(program.trees)), np.uint8)
    for column, tree in enumerate(program.trees):
        results[:, column] = reach_leaves(tree.nodes, features)
    return results


def smooth_codes(
    device: Device, end_counters: Sequence[int], codes: Codes, resets: Mask | None = None
) -> Indices:
    """Run one tree's meta-classifier, restarting where `resets` is set. Return codes or UNDECIDED."""
    codes = np.ascontiguousarray(codes, np.uint8)
    subgroups = np.array([device.subgroup(code) for code in range(int(codes.max(initial=0)) + 1)])
    ends = np.zeros(device.subgroups, np.int64)
    ends[: len(end_counters)] = end_counters
    outputs = np.empty(len(codes), np.int64)
    _count_hits(codes, np.zeros(len(codes), bool) if resets is None else resets, subgroups, ends, outputs)
    return outputs


def decisions(program: Program, results: Codes) -> Indices:
    """Run `smooth_codes` for each tree, on codes of shape (windows, trees)."""
    outputs = np.empty(results.shape, np.int64)
    for column, tree in enumerate(program.trees):
        outputs[:, column] = smooth_codes(get_device(program.device), tree.end_counters, results[:, column])
    return outputs


def smooth(program: Program, results: Codes) -> Codes:
    """Return each tree's output register after each window. It reads 0 until the first decision."""
    return np.maximum(decisions(program, results), 0).astype(np.uint8)
