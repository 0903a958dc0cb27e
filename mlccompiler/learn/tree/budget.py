"""What a tree may spend of the sensor, and what each candidate costs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Indices, Mask

NO_FILTER = -1


@dataclass(frozen=True)
class Prices:
    """A row per candidate. One that reads a filter also brings in that filter, unless another did.

    `merit` scales its gains, so that a doubtful candidate wins only by a margin.
    """

    bytes: Indices
    filter: Indices
    filter_bytes: Indices
    filter_slots: Indices
    merit: Floats

    @classmethod
    def uniform(cls, candidates: int) -> "Prices":
        zeros = np.zeros(candidates, np.int64)
        return cls(zeros + 1, zeros + NO_FILTER, zeros, zeros, np.ones(candidates))


@dataclass(frozen=True)
class Budget:
    """`memory` is in bytes. `byte_price` is the gain, in nats, that a new feature or filter owes per byte."""

    prices: Prices
    nodes: int
    features: int
    slots: int = 0
    memory: float = np.inf
    node_bytes: int = 0
    byte_price: float = 0.0

    def _spent(self, used: Collection[int]) -> tuple[int, int]:
        """The bytes and slots that these distinct candidates take."""
        prices, readers = self.prices, list({self.prices.filter[each]: each for each in used}.values())
        filter_bytes, slots = prices.filter_bytes[readers].sum(), prices.filter_slots[readers].sum()
        return int(prices.bytes[list(used)].sum() + filter_bytes), int(slots)

    def holds(self, tested: Indices) -> bool:
        """Whether there is room for nodes that test these candidates. Growth has seen to the rest."""
        memory, _ = self._spent(set(tested.tolist()))
        return len(tested) <= self.nodes and memory + len(tested) * self.node_bytes <= self.memory

    def offer(self, tested: Sequence[int], nodes: int) -> tuple[Mask, Floats]:
        """Which candidates one more node may test, beside `nodes` that test these, and their charges."""
        prices, used = self.prices, list(set(tested))
        memory, slots = self._spent(used)
        is_new = np.ones(len(prices.bytes), bool)
        is_new[used] = False
        brings_filter = (prices.filter[:, None] != prices.filter[used]).all(axis=1)
        extra = is_new * prices.bytes + brings_filter * prices.filter_bytes
        affordable = memory + extra + (nodes + 1) * self.node_bytes <= self.memory
        affordable &= slots + brings_filter * prices.filter_slots <= self.slots
        affordable &= len(used) + is_new <= self.features
        return affordable & (nodes < self.nodes), extra * self.byte_price
