"""The window lengths that a search may try, and the latency that bounds them."""

import math
from collections.abc import Sequence

import numpy as np

from ...devices import Device, get_device
from ...program import Program
from ...support.errors import MlcError, notes
from ...tasks.task import Examples, longest_segments, require_window, too_short
from ..options import TrainingOptions

DEFAULT_LATENCY = 5.0
_SECONDS = (0.5, 1.0, 5 / 3, 2.5, 4.0, 6.0, 10.0)
_USUAL_SECONDS = 1.8
_FEWEST_SAMPLES = 4
# This share of a class's logs may be too short for the window, and is then left out.
_SHORT_SHARE = 0.1


def most_end_counter(options: TrainingOptions, seconds: float) -> int:
    """Find the largest end counter within the latency, by default the number of windows nearest to 5 s."""
    if not options.meta:
        return 0
    if options.max_latency is None:
        return max(math.floor(DEFAULT_LATENCY / seconds + 0.5) - 2, 0)
    return max(math.floor(options.max_latency / seconds + 1e-9) - 2, 0)


def _given_window(window: int, device: Device, rate: float, options: TrainingOptions) -> int:
    if not 1 <= window <= device.max_window:
        raise MlcError(
            f"a window of {window} samples at {rate:g} Hz is outside the limit of 1 to {device.max_window}",
            f"Use a --window of at most {device.max_window / rate:.3g}s, or another --rate.",
        )
    if options.max_latency and 2 * window / rate > options.max_latency * (1 + 1e-9):
        raise MlcError(
            f"a change can take two windows to show, {2 * window / rate:.3g} s, and --max-latency is "
            f"{options.max_latency:g} s",
            f"Use --window {int(options.max_latency * rate / 2)} or less, or allow more latency.",
        )
    return window


def _longest_held(examples: Examples) -> int:
    """Find the longest window that nearly all logs of each class hold, and that each class holds twice."""
    segments = longest_segments(examples)
    limits = []
    for label in np.unique(examples.labels).tolist():
        lengths = [len(each.recording) for each in examples.items if each.label == label]
        logs = [len(each.recording) for each in segments if each.label == label] or [max(lengths)]
        limits += [
            sorted(logs)[int(len(logs) * _SHORT_SHARE)],
            max(sorted([0, *lengths])[-2], max(lengths) // 2),
        ]
    return min(limits)


def window_choices(
    tasks: Sequence[Examples], candidates: Program, options: TrainingOptions, fixed: int | None
) -> list[int]:
    """List the window lengths to try, in samples and rising. Refuses logs that are too short."""
    device, rate = get_device(candidates.device), candidates.rate
    if fixed is not None:
        for examples in tasks:
            require_window(examples, _given_window(fixed, device, rate, options), adjustable=True)
        return [fixed]
    allowed = min(int((options.max_latency or DEFAULT_LATENCY) * rate / 2 + 1e-9), device.max_window)
    _given_window(max(allowed, 1), device, rate, options)
    shortest = min(max(int(_SECONDS[0] * rate), _FEWEST_SAMPLES), allowed)
    for examples in tasks:
        require_window(examples, shortest, adjustable=True)
    longest = max(min(allowed, *map(_longest_held, tasks)), shortest)
    ladder = [window for seconds in _SECONDS if shortest <= (window := int(seconds * rate)) < longest / 1.2]
    return [*(ladder or ([longest // 2] if longest >= 2 * _FEWEST_SAMPLES else [])), longest]


def usual_window(windows: Sequence[int], rate: float) -> int:
    return min(windows, key=lambda window: abs(math.log(window / rate / _USUAL_SECONDS)))


def note_short_logs(examples: Examples, window: int) -> None:
    short = [each.recording for each in longest_segments(examples) if len(each.recording) < window]
    if short:
        cause, cure = too_short(short[0], window)
        others = f" and {len(short) - 1} more are" if short[1:] else " is"
        notes.info("%s. It%s left out. %s, or give a shorter --window.", cause, others, cure)
