"""What the search minimises for one tree: as a cost per training row, and as a loss on validation windows."""

import numpy as np

from ...scoring.detection import hits_and_rejections
from ...support.arrays import Codes, Floats, Indices
from ...tasks.clips import Windows
from ...tasks.task import Examples

# Beside events, telling the lasting classes apart counts for this much of one event.
_LASTING_BESIDE_EVENTS = 0.05
_SLIGHT_LOSS = 0.01


def row_costs(
    examples: Examples, folds: frozenset[int], rows: Indices, window: int, miss_weight: float
) -> Floats:
    """Compute `costs[true, predicted]` for one training row, where each class has this many `rows`.

    A miss counts against the logs of its event, and a false alarm against all the other logs.
    """
    classes, lasting = len(examples.classes), list(examples.lasting)
    per_row = 1 / np.maximum(rows, 1)
    costs = np.zeros((classes, classes))
    costs[lasting] = per_row[lasting, None] / len(lasting)
    if examples.events:
        items = [example for example in examples.items if example.fold in folds]
        logs = np.bincount([example.label for example in items], minlength=classes)
        windows = np.bincount([e.label for e in items], [len(e.recording) / window for e in items], classes)
        windows[list(examples.events)] = logs[list(examples.events)]
        if len(lasting) == 1:
            windows[lasting] = max(windows[lasting], logs.sum())
        costs *= _LASTING_BESIDE_EVENTS
        for event in examples.events:
            others = logs.sum() - logs[event] or logs.sum()
            costs[event] += per_row[event] * miss_weight / (1 + miss_weight)
            costs[:, event] += per_row * windows / max(others, 1) / (1 + miss_weight)
    return costs * (1 - np.eye(classes))


def window_error(examples: Examples, truth: Indices, predicted: Codes) -> Floats:
    """Compute the balanced error among the lasting classes, over the last axis of `predicted`."""
    present = [label for label in examples.lasting if (truth == label).any()]
    errors = [(predicted[..., truth == label] != label).mean(axis=-1) for label in present]
    return np.asarray(np.mean(errors, axis=0) if errors else np.zeros(predicted.shape[:-1]))


def loss(examples: Examples, windows: Windows, predicted: Codes, miss_weight: float) -> Floats:
    """Compute the validation loss, from 0 to 1, over the last axis of `predicted`."""
    if not examples.events:
        return window_error(examples, windows.truth, predicted)
    terms = []
    for event in examples.events:
        found, quiet = hits_and_rejections(examples, windows, event, predicted == event)
        missed = (~found).sum(axis=-1) / max(found.shape[-1], 1)
        if quiet.shape[-1]:
            alarms = (~quiet).mean(axis=-1)
        else:  # only the time around the events can show a false alarm
            alarms = np.minimum(((predicted == event) & ~windows.near).sum(axis=-1) / windows.resets.sum(), 1)
        # Squares favour an operating point that keeps both kinds of error low.
        terms.append(np.sqrt(((missed * miss_weight) ** 2 + alarms**2) / (1 + miss_weight**2)))
    # The geometric mean, so that an event that is hard to find does not decide for the others.
    events = np.exp(np.log(np.array(terms) + _SLIGHT_LOSS).mean(axis=0)) - _SLIGHT_LOSS
    share = _LASTING_BESIDE_EVENTS if len(examples.lasting) > 1 else 0
    return np.asarray((1 - share) * events + share * window_error(examples, windows.truth, predicted))
