"""How long after loading a tree's output register holds a valid class."""

import math
from dataclasses import dataclass

from ..program import Program
from ..simulator import settling_windows

# The host and the sensor have separate clocks, and a gyroscope needs time to start.
_CLOCK_MARGIN = 1.1
_TURN_ON_MS = 100
LONGEST_MS = 2**32 - 1


@dataclass(frozen=True)
class StartUp:
    """Milliseconds after loading from which a tree's output register holds a class.

    `settled_ms` is for codes other than 0. The register reads 0 until the first decision, so that code has
    its own time, `zero_ms`, which is None where no leaf gives 0.
    """

    settled_ms: int
    zero_ms: int | None

    def needed_ms(self, code: int) -> float:
        """Return the time from which a register that reads `code` holds a class."""
        return self.settled_ms if code else self.zero_ms or math.inf


def window_ms(program: Program) -> float:
    """Return a window's length in ms. A sensor that is slower than the core may set the pace."""
    rates = (settings.rate for settings in map(program.settings, program.sensors) if settings)
    return 1000 * program.window / min(filter(None, (program.rate, *rates)))


def start_ups(program: Program) -> list[StartUp]:
    """Return the start-up times of each tree."""
    settling, times = settling_windows(program), []
    for tree in program.trees:
        # Whichever class the sensor meets is through the meta-classifier once the slowest counter is full.
        windows = settling + max(tree.end_counters, default=0) + 1
        decided_ms = min(math.ceil(windows * window_ms(program) * _CLOCK_MARGIN) + _TURN_ON_MS, LONGEST_MS)
        times.append(StartUp(decided_ms if settling else 0, decided_ms if 0 in tree.results else None))
    return times
