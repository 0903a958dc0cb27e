"""The window lengths that a search may try, and the latency that bounds them."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ...devices import get_device
from ...program import Program
from ...scoring.latency import feature_memory
from ...support.errors import MlcError
from ...tasks.task import Examples, longest_segments, too_short
from ..options import TrainingOptions

DEFAULT_LATENCY = 5.0
_SECONDS = (0.5, 1.0, 5 / 3, 2.5, 4.0, 6.0, 10.0)
_USUAL_SECONDS = 1.8
_FEWEST_SAMPLES = 4
# Logs that are too short for the window are left out: this share of a class's logs, or that of its samples.
_SHORT_SHARE, _SLIGHT_SHARE = 0.1, 0.02


def spare_samples(options: TrainingOptions, rate: float, window: int) -> float:
    """Count what --max-latency leaves, after two windows, for the features' memory and for end counters."""
    return math.inf if options.max_latency is None else options.max_latency * rate + 1e-6 - 2 * window


def most_end_counter(options: TrainingOptions, rate: float, window: int, memory: int) -> int:
    """Find the largest end counter beside this `memory`. With no limit, all windows come nearest to 5 s."""
    if not options.meta:
        return 0
    if options.max_latency is None:
        return max(math.floor(DEFAULT_LATENCY / (window / rate) + 0.5) - 2, 0)
    return max(int((spare_samples(options, rate, window) - memory) // window), 0)


def _longest_within_latency(
    candidates: Program, tasks: Sequence[Examples], options: TrainingOptions, pinned: bool
) -> int:
    """Find the longest window with which the pinned features and stated end counters meet the latency."""
    counter = max((end for examples in tasks for end in examples.task.end_counters or ()), default=0)

    def latency(window: int) -> float:
        memories = (feature_memory(candidates, each, window) for each in candidates.features if pinned)
        return (max(memories, default=0) + (counter + 2) * window) / candidates.rate

    assert options.max_latency
    longest = bisect_right(range(1, 2**16), options.max_latency + 1e-9, key=latency)
    if not longest:
        raise MlcError(
            f"a change can take {latency(1):.3g} s to show, and --max-latency is {options.max_latency:g} s",
            f"Allow more latency, or use {'faster filters or ' * pinned}a higher --rate.",
        )
    return longest


def _require_window(examples: Examples, window: int, fixed: bool) -> None:
    """Refuse a class in which no window fits and, if the user `fixed` it, such a log without gaps."""
    by_class = (
        max((each for each in examples.items if each.label == label), key=lambda each: len(each.recording))
        for label in set(examples.labels.tolist())
    )
    whole = [each for each in longest_segments(examples) if fixed and not each.recording.gaps]
    shortest = min([*whole, *by_class], key=lambda each: len(each.recording)).recording
    if len(shortest) < window:
        cause, cure = too_short(shortest, window)
        raise MlcError(cause, f"{cure}, or use --window {len(shortest)} or less.")


def _longest_held(examples: Examples) -> int:
    """Find the longest window that nearly all logs of each class hold, and that each class holds twice."""
    segments = longest_segments(examples)
    limits = []
    for label in np.unique(examples.labels).tolist():
        lengths = [len(each.recording) for each in examples.items if each.label == label]
        logs = sorted(len(each.recording) for each in segments if each.label == label) or [max(lengths)]
        slight = bisect_right(list(accumulate(logs)), _SLIGHT_SHARE * sum(logs))
        limits += [
            logs[max(int(len(logs) * _SHORT_SHARE), slight)],
            max(sorted([0, *lengths])[-2], max(lengths) // 2),
        ]
    return min(limits)


def window_choices(
    tasks: Sequence[Examples], candidates: Program, options: TrainingOptions, fixed: int | None, pinned: bool
) -> list[int]:
    """List the window lengths to try, in samples and rising. Refuses logs that are too short."""
    rate, limit = candidates.rate, get_device(candidates.device).max_window
    timely = _longest_within_latency(candidates, tasks, options, pinned) if options.max_latency else None
    if fixed is not None and not 1 <= fixed <= limit:
        raise MlcError(
            f"a window of {fixed} samples at {rate:g} Hz is outside the limit of 1 to {limit}",
            f"Use a --window of at most {limit / rate:.3g}s, or another --rate.",
        )
    if fixed and timely and fixed > timely:
        raise MlcError(
            f"a change can take two windows or more to show, and at {fixed / rate:.3g} s each that exceeds "
            f"the --max-latency of {options.max_latency:g} s",
            f"Use --window {timely} or less, or allow more latency.",
        )
    allowed = fixed or min(timely or int(DEFAULT_LATENCY * rate / 2), limit)
    shortest = fixed or min(max(int(_SECONDS[0] * rate), _FEWEST_SAMPLES), allowed)
    for examples in tasks:
        _require_window(examples, shortest, bool(fixed))
    if fixed:
        return [fixed]
    longest = max(min(allowed, *map(_longest_held, tasks)), shortest)
    ladder = [window for seconds in _SECONDS if shortest <= (window := int(seconds * rate)) < longest / 1.2]
    return [*(ladder or ([longest // 2] if longest >= 2 * _FEWEST_SAMPLES else [])), longest]


def usual_window(windows: Sequence[int], rate: float) -> int:
    return min(windows, key=lambda window: abs(math.log(window / rate / _USUAL_SECONDS)))
