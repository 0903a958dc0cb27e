"""Computing feature values for any set of windows. Features of one signal share their pass over it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..program import Feature, FeatureKind, Signal
from ..support.arrays import Float16s, Indices
from ..support.kernels import in_parts
from .accumulators import crossings, peaks, statistics
from .signals import Signals

_Kind = FeatureKind
# In the order of the kernels' output columns.
STATISTICS = (_Kind.MEAN, _Kind.VARIANCE, _Kind.ENERGY, _Kind.PEAK_TO_PEAK, _Kind.MINIMUM, _Kind.MAXIMUM)
CROSSINGS = (_Kind.ZERO_CROSSINGS, _Kind.POSITIVE_ZERO_CROSSINGS, _Kind.NEGATIVE_ZERO_CROSSINGS)
PEAKS = (_Kind.PEAKS, _Kind.POSITIVE_PEAKS, _Kind.NEGATIVE_PEAKS)

_SAMPLES_PER_PART = 2**21


class _Pass:
    """The lanes that one kernel runs in each window. A lane is a column of the signals, with a threshold."""

    def __init__(self, kinds: Sequence[FeatureKind]) -> None:
        self.kinds = kinds
        self._lanes: dict[tuple[int, float], int] = {}

    def place(self, kind: FeatureKind, column: int, threshold: float = 0.0) -> int:
        """Add a lane if need be, and return the index of its `kind` in a window's row of results."""
        lane = self._lanes.setdefault((column, threshold), len(self._lanes))
        return lane * len(self.kinds) + self.kinds.index(kind)

    @cached_property
    def columns(self) -> Indices:
        return np.array([column for column, _ in self._lanes], np.int64)

    @cached_property
    def thresholds(self) -> Float16s:
        return np.array([threshold for _, threshold in self._lanes], np.float32)

    def run(self, kernel: Callable[..., None], table: Float16s, starts: Indices, *more: object) -> Float16s:
        """Run the kernel, and return a row of results per window."""
        results = np.empty((len(starts), len(self.columns) * len(self.kinds)), np.float32)
        if results.size:
            kernel(table, self.columns, starts, *more, results.reshape(-1, len(self.kinds)))
        return results


class _FeaturePlan:
    """The passes that a list of features needs, and where each feature is in their results."""

    def __init__(self, features: Sequence[Feature], columns: Mapping[Signal, int]) -> None:
        self.sums, self.crossed, self.peaked = _Pass(STATISTICS), _Pass(CROSSINGS), _Pass(PEAKS)
        rows = [(index, f.kind, columns[f.signal], f.threshold) for index, f in enumerate(features)]

        def places(owner: _Pass, sign: int = 1) -> Indices:
            """Return two rows: the indices of this pass's features, and those of their results."""
            pairs = [
                (i, owner.place(kind, at, sign * level)) for i, kind, at, level in rows if kind in owner.kinds
            ]
            return np.array(pairs, np.int64).reshape(-1, 2).T

        self.statistics, self.peaks = places(self.sums), places(self.peaked)
        # Crossings are counted at the mean plus the threshold, and again at the mean minus it.
        self.upper, self.lower = places(self.crossed), places(self.crossed, -1)
        self.means = np.array([self.sums.place(_Kind.MEAN, at) for at in self.crossed.columns], np.int64)
        self.absolute = [index for index, feature in enumerate(features) if feature.absolute]

    def _previous_means(self, table: Float16s, starts: Indices, window: int, sums: Float16s) -> Float16s:
        """Return the mean of the window before each, or 0 at reset. Most are known from the row above."""
        means = np.roll(sums[:, self.means], 1, axis=0)
        lone = np.diff(starts, prepend=starts[0]) != window
        earlier = np.maximum(starts[lone] - window, 0)
        means[lone] = self.sums.run(statistics, table, earlier, window)[:, self.means]
        means[starts < window] = 0
        return np.ascontiguousarray(means).ravel()

    def fill(self, table: Float16s, starts: Indices, window: int, out: Float16s) -> None:
        sums = self.sums.run(statistics, table, starts, window)
        out[:, self.statistics[0]] = sums[:, self.statistics[1]]
        if self.means.size:
            means = self._previous_means(table, starts, window, sums)
            counts = self.crossed.run(crossings, table, starts, window, self.crossed.thresholds, means)
            out[:, self.upper[0]] = counts[:, self.upper[1]] + counts[:, self.lower[1]]
        counts = self.peaked.run(peaks, table, starts, window, self.peaked.thresholds)
        out[:, self.peaks[0]] = counts[:, self.peaks[1]]
        out[:, self.absolute] = np.abs(out[:, self.absolute])
        out += 0  # turns -0 into +0


def compute_features(features: Sequence[Feature], signals: Signals, window: int, starts: Indices) -> Float16s:
    """Compute features over the windows that begin at `starts`. Return shape (windows, features)."""
    table = signals.table
    starts = np.ascontiguousarray(starts, np.int64)
    if len(starts) and not 0 <= starts.min() <= starts.max() <= len(table) - window:
        raise IndexError("a window reaches outside the signals")
    values, plan = np.empty((len(starts), len(features)), np.float32), _FeaturePlan(features, signals.columns)

    def fill(first: int, stop: int) -> None:
        plan.fill(table, starts[first:stop], window, values[first:stop])

    in_parts(fill, len(starts), max(_SAMPLES_PER_PART // (window * max(table.shape[1], 1)), 1))
    return values
