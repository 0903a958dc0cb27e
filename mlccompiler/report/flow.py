"""How sampled windows flow through a tree, and the tree laid out as a flowchart.

In the chart "yes" leads right and "no" leads down. Each test is worded so that its wider side goes down,
which keeps a tree of n nodes within log2(n + 1) columns of tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..learn.tree.histograms import entropy
from ..program import Leaf, Tree
from ..support.arrays import Floats
from .sampling import WindowSample
from .terms import Term, class_of


def flow_through(tree: Tree, sample: WindowSample) -> Floats:
    """Add up the weight of the windows that leave each node, by node, side (`le`, `gt`) and true class."""
    flow = np.zeros((len(tree.nodes), 2, len(sample.classes)))
    reaching = {0: np.arange(len(sample.truth))}
    for index, node in enumerate(tree.nodes):
        rows = reaching.pop(index)
        le = sample.values[rows, node.value] <= node.threshold
        for side, (child, own) in enumerate([(node.le, rows[le]), (node.gt, rows[~le])]):
            flow[index, side] = np.bincount(sample.truth[own], minlength=len(sample.classes))
            if not isinstance(child, Leaf):
                reaching[child] = own
    return flow * sample.weights


def importance(tree: Tree, flow: Floats) -> dict[int, float]:
    """Give each tested value its share of the entropy that the tree removes, the largest first."""
    gains = np.maximum(entropy(flow.sum(axis=1)) - entropy(flow).sum(axis=1), 0)
    tested = [node.value for node in tree.nodes]
    shares = (np.bincount(tested, gains) / (gains.sum() or 1)).round(9)
    return {value: float(shares[value]) for value in sorted(set(tested), key=lambda v: (-shares[v], v))}


@dataclass(frozen=True)
class End:
    """A leaf. With logs, the `share` of windows that reach it, and how many of those are `right`."""

    label: str
    share: float | None
    right: float | None


@dataclass(frozen=True)
class Fork:
    term: Term
    condition: str
    yes: "End | Chain"


@dataclass(frozen=True)
class Chain:
    """Tests below each other, and the leaf for a "no" to all."""

    forks: list[Fork]
    otherwise: End
    columns: int


def flowchart(tree: Tree, terms: Sequence[Term], flow: Floats | None, classes: Sequence[str]) -> Chain:
    sizes: dict[Leaf | int, tuple[int, int]] = {}  # columns, nodes

    def size(child: Leaf | int) -> tuple[int, int]:
        return sizes.get(child, (0, 0))

    for index, node in reversed(list(enumerate(tree.nodes))):
        narrow, wide = sorted([size(node.le), size(node.gt)])
        sizes[index] = max(narrow[0] + 1, wide[0]), narrow[1] + wide[1] + 1

    def end(leaf: Leaf, parent: int, side: int) -> End:
        label = class_of(tree, leaf.result)
        if flow is None:
            return End(label, None, None)
        share = float(flow[parent, side].sum())
        return End(label, share, flow[parent, side, classes.index(label)] / share if share else None)

    def chain(first: int) -> Chain:
        forks, index = [], first
        while True:
            node = tree.nodes[index]
            side = int(size(node.gt) < size(node.le))
            yes, no = (node.gt, node.le) if side else (node.le, node.gt)
            term = terms[node.value]
            branch = end(yes, index, side) if isinstance(yes, Leaf) else chain(yes)
            forks.append(Fork(term, f"{'≤>'[side]} {term.exact(node.threshold)}", branch))
            if isinstance(no, Leaf):
                return Chain(forks, end(no, index, 1 - side), sizes[first][0])
            index = no

    return chain(0)
