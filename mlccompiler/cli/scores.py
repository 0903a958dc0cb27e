"""Printing scores."""

import mlccompiler as mlc

from .output import say, say_table


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:.1f}{unit}"


def print_score(score: "mlc.Score") -> None:
    """Print the confusion matrix, the effect of the meta-classifier, and the events."""
    rows = [
        (name, *counts, percent(score.recall[name]))
        for name, counts in zip(score.classes, score.confusion, strict=True)
        if any(counts)
    ]
    say()
    say_table(["true \\ predicted", *score.classes, "recall"], rows, right=range(1, len(score.classes) + 2))
    if score.unsmoothed and score.smoothed:
        stages = {"tree alone": score.unsmoothed, "after the meta-classifier": score.smoothed}
        say()
        say_table(
            ["when the class changes each minute", "accuracy over time", "false changes/min", "mean delay"],
            [
                (
                    name,
                    percent(each.accuracy),
                    _number(each.false_changes_per_minute),
                    _number(each.mean_delay, " s"),
                )
                for name, each in list(stages.items())[: 1 + (score.smoothed != score.unsmoothed)]
            ],
            right=[1, 2, 3],
        )
    if score.events:
        say()
        say_table(
            ["event", "recall", "specificity", "false alarms/hour", "mean delay"],
            [
                (
                    name,
                    percent(e.found),
                    percent(e.quiet),
                    _number(e.false_alarms_per_hour),
                    _number(e.mean_delay, " s"),
                )
                for name, e in score.events.items()
            ],
            right=[1, 2, 3, 4],
        )
