"""The longest time from a change of class to its output."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..program import Feature, Filter, Node, Program
from ..simulator.features import CROSSINGS, PEAKS
from ..simulator.settling import PEAK_HISTORY

# A filter has forgotten an input when less is left of it than float16's rounding of that input.
_FORGOTTEN = 2.0**-11
_LONGEST_MEMORY = 2**16


@lru_cache(maxsize=256)
def filter_memory(filter: Filter) -> int:
    """Count the samples after which nothing that came before, of whatever shape, shows in the output."""
    b1, b2, b3, a2, a3, gain = filter.transfer.values()
    response = [0.0, 0.0]
    for tap in (b1, b2, b3):
        response.append(gain * tap - a2 * response[-1] - a3 * response[-2])
    while 1e-12 < abs(response[-1]) + abs(response[-2]) < 1e12 and len(response) < _LONGEST_MEMORY:
        response.append(-a2 * response[-1] - a3 * response[-2])
    if abs(response[-1]) > 1:  # it is unstable, and never forgets
        return _LONGEST_MEMORY
    tail = np.abs(response[:2:-1]).cumsum()
    return int(np.count_nonzero(tail > _FORGOTTEN))


def feature_memory(program: Program, feature: Feature, window: int) -> int:
    """Count the samples before its window that a feature depends on.

    Zero crossings are counted about the mean of the window before.
    """
    index = feature.signal.filter
    own = window if feature.kind in CROSSINGS else PEAK_HISTORY if feature.kind in PEAKS else 0
    return own + (0 if index is None else filter_memory(program.filters[index]))


def tree_memory(program: Program, nodes: Sequence[Node]) -> int:
    """Count the samples before a window that these nodes depend on."""
    values = program.values
    return max(
        (feature_memory(program, values[node.value].feature, program.window) for node in nodes), default=0
    )


def worst_latency(program: Program) -> float:
    """Add up, in seconds, the features' memory, a window with both classes, and end counter + 1 more."""
    samples = (
        tree_memory(program, tree.nodes) + (max(tree.end_counters, default=0) + 2) * program.window
        for tree in program.trees
    )
    return max(samples, default=2 * program.window) / program.rate
