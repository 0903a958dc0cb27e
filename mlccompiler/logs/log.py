"""One log as read, whatever its format, before it is split into recordings."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..program import Sensor
from ..support.arrays import Floats, Indices, Mask
from .tools.mlcc import LogMetadata

# A pause is a gap if it is longer than both of these.
GAP_STEPS, GAP_SECONDS = 5, 0.25


@dataclass(frozen=True)
class TagColumn:
    """A column of labels or groups. `codes` has each row's index in `names`. An empty cell is named ""."""

    column: str
    names: list[str]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Log:
    """The rows of a log: samples of shape (n, 3) in mg, mdps or mG, and times in seconds.

    `breaks` are the rows that follow missing ones. They mark the gaps of a log without times.
    """

    path: str
    samples: dict[Sensor, NDArray[np.float32]]
    times: Floats | None = None
    breaks: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    labels: TagColumn | None = None
    groups: TagColumn | None = None
    metadata: LogMetadata = field(default_factory=LogMetadata)
    from_phone: bool = False
    acc_axes: int = 3
    skipped_rows: int = 0

    def __len__(self) -> int:
        return len(next(iter(self.samples.values())))

    def __getitem__(self, rows: slice | Indices) -> "Log":
        """Select rows from every column. `breaks` are left as they are."""
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self
        return replace(
            self,
            samples={sensor: values[rows] for sensor, values in self.samples.items()},
            times=None if self.times is None else self.times[rows],
            labels=self.labels and replace(self.labels, codes=self.labels.codes[rows]),
            groups=self.groups and replace(self.groups, codes=self.groups.codes[rows]),
        )

    def only(self, kept: Mask, lost: Mask) -> "Log":
        """Select the `kept` rows, with a break wherever too many `lost` ones lay between two of them."""
        rows = np.flatnonzero(kept)
        if len(rows) == len(kept):
            return self
        # The index among the kept rows of each row that is lost, or that follows a break.
        places, counts = np.unique(np.searchsorted(rows, np.flatnonzero(lost)), return_counts=True)
        breaks = np.union1d(places[counts >= GAP_STEPS], np.searchsorted(rows, self.breaks))
        is_contiguous = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        selected = self[rows[0] : rows[-1] + 1] if is_contiguous else self[rows]
        return replace(selected, breaks=breaks[(breaks > 0) & (breaks < len(rows))])


def usual_step(times: Floats) -> float:
    """Return the median time step, or the clock's tick where most rows share their time with another."""
    stride = len(times) // 4096 | 1
    steps = times[1::stride] - times[:-1:stride]
    steps.sort()
    if len(steps) and steps[len(steps) // 2] == 0:
        steps = np.diff(times)
        steps = np.sort(steps[steps != 0])
    return float(steps[len(steps) // 2]) if len(steps) else 0.0


def gap_limit(step: float) -> float:
    """Return the longest pause, in seconds, that is not a gap."""
    return max(GAP_STEPS * step, GAP_SECONDS) * (1 + 1e-6)
