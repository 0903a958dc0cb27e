"""Printing scores."""

import mlccompiler as mlc

from .output import say, say_table


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:.1f}{unit}"


def print_headline(score: "mlc.Score", before: str = "", after: str = "") -> None:
    """Print the events, and then the balanced accuracy, between these words on where they were measured."""
    for name, event in score.events.items():
        say(f"{before}events: {event.summary(name)}")
    absent = [name for name, recall in score.recall.items() if recall is None]
    if score.balanced_accuracy is None:
        say("There is no balanced accuracy, since only the events have windows.")
    else:
        say(f"{before}balanced accuracy: {percent(score.balanced_accuracy)} {after}".rstrip())
        if absent:
            say(f"  It leaves out {', '.join(absent)}, of which the logs have no window.")


def print_details(score: "mlc.Score") -> None:
    """Print the events, the confusion matrix, and the effect of the meta-classifier."""
    if score.events:
        events = [
            (
                name,
                percent(e.found),
                percent(e.quiet),
                _number(e.false_alarms_per_hour),
                _number(e.mean_delay, " s"),
            )
            for name, e in score.events.items()
        ]
        say()
        say_table(
            ["event", "recall", "specificity", "false alarms/hour", "mean delay"], events, right=[1, 2, 3, 4]
        )
    rows = [
        (name, *counts, percent(score.recall[name]))
        for name, counts in zip(score.classes, score.confusion, strict=True)
        if any(counts)
    ]
    say()
    say_table(["true \\ predicted", *score.classes, "recall"], rows, right=range(1, len(score.classes) + 2))
    stages = [
        (name, percent(each.accuracy), _number(each.false_changes_per_minute), _number(each.mean_delay, " s"))
        for name, each in {
            "tree alone": score.unsmoothed,
            "after the meta-classifier": score.smoothed,
        }.items()
        if each
    ]
    if stages:
        header = [
            "when the class changes each minute",
            "accuracy over time",
            "false changes/min",
            "mean delay",
        ]
        say()
        say_table(header, stages, right=[1, 2, 3])
