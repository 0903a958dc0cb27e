"""What the trees may use of the sensor, and what each candidate feature costs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Indices, Mask

NO_FILTER = -1


@dataclass(frozen=True)
class FeatureCosts:
    """The cost of each candidate. One that reads a filter also pays for it, unless another already has.

    `merit` scales a candidate's gains, so that a doubtful one wins only by a margin.
    """

    bytes: Indices
    filter: Indices
    filter_bytes: Indices
    filter_slots: Indices
    merit: Floats

    @classmethod
    def uniform(cls, candidates: int) -> "FeatureCosts":
        """Let every candidate cost one byte."""
        zeros = np.zeros(candidates, np.int64)
        return cls(zeros + 1, zeros + NO_FILTER, zeros, zeros, np.ones(candidates))


@dataclass(frozen=True)
class Budget:
    """The limits that all trees share.

    `memory` is in bytes. `gain_per_byte` is what a new feature or filter must gain, in nats.
    """

    costs: FeatureCosts
    nodes: int
    features: int
    slots: int = 0
    memory: float = np.inf
    node_bytes: int = 0
    gain_per_byte: float = 0.0

    def _spent(self, used: Collection[int]) -> tuple[int, int]:
        """Add up the bytes and slots of these distinct candidates."""
        costs, readers = self.costs, list({self.costs.filter[each]: each for each in used}.values())
        filter_bytes, slots = costs.filter_bytes[readers].sum(), costs.filter_slots[readers].sum()
        return int(costs.bytes[list(used)].sum() + filter_bytes), int(slots)

    def holds(self, tested: Indices) -> bool:
        """Check that the nodes and memory suffice for nodes that test these candidates."""
        memory, _ = self._spent(set(tested.tolist()))
        return len(tested) <= self.nodes and memory + len(tested) * self.node_bytes <= self.memory

    def offer(self, tested: Sequence[int], nodes: int) -> tuple[Mask, Floats]:
        """Mark the candidates that one more node can afford, and give the gain that each must bring."""
        costs, used = self.costs, list(set(tested))
        memory, slots = self._spent(used)
        is_new = np.ones(len(costs.bytes), bool)
        is_new[used] = False
        brings_filter = (costs.filter[:, None] != costs.filter[used]).all(axis=1)
        extra = is_new * costs.bytes + brings_filter * costs.filter_bytes
        affordable = memory + extra + (nodes + 1) * self.node_bytes <= self.memory
        affordable &= slots + brings_filter * costs.filter_slots <= self.slots
        affordable &= len(used) + is_new <= self.features
        return affordable & (nodes < self.nodes), extra * self.gain_per_byte
