"""How long after loading a tree's output register holds a valid class."""

import math
from dataclasses import dataclass

from ..program import Program, Tree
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


def window_ms(program: Program) -> float:
    """Return a window's length in ms. A sensor that is slower than the core may set the pace."""
    rates = (settings.rate for settings in map(program.settings, program.sensors) if settings)
    return 1000 * program.window / min(filter(None, (program.rate, *rates)))


def _start_up(program: Program, tree: Tree, settling: int) -> StartUp:
    def milliseconds(windows: int) -> int:
        return min(math.ceil(windows * window_ms(program) * _CLOCK_MARGIN) + _TURN_ON_MS, LONGEST_MS)

    # Whichever class the sensor meets is through the meta-classifier once the slowest counter is full.
    decided_ms = milliseconds(settling + max(tree.end_counters, default=0) + 1)
    return StartUp(decided_ms if settling else 0, decided_ms if 0 in tree.results else None)


def start_ups(program: Program) -> tuple[StartUp, ...]:
    """Return the start-up times of each tree."""
    settling = settling_windows(program)
    return tuple(_start_up(program, tree, settling) for tree in program.trees)
