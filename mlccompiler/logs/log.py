"""One log as read, whatever its format, before it is cut into recordings."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..program import Sensor
from .metadata import LogMetadata

# A pause of this many samples is a gap.
GAP_STEPS = 5

Times = NDArray[np.float64]


@dataclass(frozen=True)
class Tags:
    """A column of labels or groups: for each row, a place in `names`. An empty name is no tag."""

    column: str
    names: list[str]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Log:
    """Samples in mg, mdps and mG, row by row.

    `times` are in seconds. `breaks` are the rows before which some are missing, for a log without times.
    """

    path: str
    samples: dict[Sensor, NDArray[np.float32]]
    times: Times | None = None
    breaks: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    labels: Tags | None = None
    groups: Tags | None = None
    statement: LogMetadata = field(default_factory=LogMetadata)
    from_phone: bool = False
    acc_axes: int = 3
    skipped_rows: int = 0

    def __len__(self) -> int:
        return len(next(iter(self.samples.values())))

    def only(self, kept: NDArray[np.bool_], lost: NDArray[np.bool_]) -> "Log":
        """The `kept` rows, with a break wherever too many `lost` ones lay between two of them."""
        rows = np.flatnonzero(kept)
        if len(rows) == len(kept):
            return self
        # The place among the kept rows of each row that is lost, or that follows a break.
        places, counts = np.unique(np.searchsorted(rows, np.flatnonzero(lost)), return_counts=True)
        breaks = np.union1d(places[counts >= GAP_STEPS], np.searchsorted(rows, self.breaks))
        is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        pick = slice(rows[0], rows[-1] + 1) if is_run else rows
        return replace(
            self,
            samples={sensor: values[pick] for sensor, values in self.samples.items()},
            times=None if self.times is None else self.times[pick],
            breaks=breaks[(breaks > 0) & (breaks < len(rows))],
            labels=self.labels and replace(self.labels, codes=self.labels.codes[pick]),
            groups=self.groups and replace(self.groups, codes=self.groups.codes[pick]),
        )
