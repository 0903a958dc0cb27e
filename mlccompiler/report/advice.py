"""The report's findings, and what to do about each."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..pipeline.metrics import Metrics, TreeMetrics
from ..scoring.scores import Score
from .evidence import Evidence
from .terms import counted, percent

_GOOD = 0.9
_GAP = 0.05
_OFTEN_CONFUSED = 0.15
_WEAK_GROUP = 0.15
_MOST_STEPS = 4


@dataclass(frozen=True)
class Advice:
    """A finding, what to do about it, and the text to type or look for. Without `trees` it is for all."""

    finding: str
    action: str
    code: str = ""
    trees: tuple[int, ...] = ()


def verdict(training: float, held_out: float) -> Advice:
    """Say whether a tree overfits or underfits, from its two balanced accuracies."""
    gap = f"{(training - held_out) * 100:.1f} points"
    if training - held_out > _GAP:
        also = " It also misses much of its own training data." if training < _GOOD else ""
        return Advice(
            "Overfitting.",
            f"The tree loses {gap} on logs that it has not seen.{also} Logs of more people, units and "
            "mountings help most.",
        )
    if training < _GOOD:
        return Advice(
            "Underfitting.",
            "The tree misses much even of its own training data, so more of the same logs will not help. The "
            "classes overlap in these features, some labels are wrong, or the tree or window is too small.",
        )
    return Advice("Neither over- nor underfitting.", "The tree does about as well on new logs as on its own.")


def _on_confusion(score: Score) -> Iterator[Advice]:
    lasting = [label for label, name in enumerate(score.classes) if name not in score.events]
    rows = score.confusion
    mixed = [(rows[a][b] / sum(rows[a]), a, b) for a in lasting for b in lasting if a != b and rows[a][b]]
    share, true, predicted = max(mixed, default=(0, 0, 0))
    if share >= _OFTEN_CONFUSED:
        a, b = score.classes[true], score.classes[predicted]
        finding = f"{percent(share)} of “{a}” is taken for “{b}”."
        if len(score.classes) > 2 and any(rows[predicted]):
            action = "Record more of both or, if your product can treat them alike, add"
            yield Advice(finding, action, f"--merge {shlex.quote(f'{a}_or_{b}={a},{b}')}")
        else:
            yield Advice(finding, "Look at the worst failures below, and record more cases like them.")


def _on_events(score: Score) -> Iterator[Advice]:
    for name, event in score.events.items():
        if event.found is not None and event.found < _GOOD:
            action = "To trade false alarms for fewer misses, build with a higher"
            yield Advice(
                f"Only {percent(event.found)} of “{name}” events are found.", action, "--miss-weight"
            )
        elif event.quiet is not None and event.quiet < 1:
            yield Advice(
                f"“{name}” is falsely raised in {percent(1 - event.quiet)} of the other logs.",
                "Record more of what sets it off, or trade misses for fewer alarms with a lower",
                "--miss-weight",
            )


def _on_logs(evidence: Evidence) -> Iterator[Advice]:
    score = evidence.score
    if suspects := evidence.suspects:
        yield Advice(
            f"{counted(len(suspects), 'log')} may be mislabelled.",
            "Check the list under Failures, and relabel, trim or remove what is wrong. Start with",
            suspects[0].name,
        )
    if score.overflowed:
        finding = f"The 16-bit format overflows in {counted(score.overflowed, 'window')}."
        yield Advice(finding, "What a sensor does then is unknown. Use a shorter window or other features.")
    yield from _on_events(score)
    yield from _on_confusion(score)
    if len(score.groups) > 2:
        name = min(score.groups, key=score.groups.__getitem__)
        if score.groups[name] < (score.balanced_accuracy or 0) - _WEAK_GROUP:
            finding = f"The group “{name}” scores only {percent(score.groups[name])}."
            yield Advice(finding, "Check how its sensor was mounted, and record more like it.")


def _on_training(tree: TreeMetrics) -> Iterator[Advice]:
    if not (tree.held_out and tree.split and tree.stressed and tree.training_accuracy is not None):
        return
    accuracy = tree.held_out.balanced_accuracy or 0
    if tree.split.by == "time":
        yield Advice(
            "The score is likely too high.",
            "A class has one log, which was cut up to both train and test. Record each class at least twice.",
        )
    if tree.training_accuracy - accuracy > _GAP or tree.training_accuracy < _GOOD:
        yield verdict(tree.training_accuracy, accuracy)
    if tree.stressed["rotated_15"] < accuracy - _GAP:
        finding = f"Mounted 15° off, it scores {percent(tree.stressed['rotated_15'])}."
        yield Advice(finding, "If the mounting varies that much, build with", "--tilt 15")
    if tree.split.by == "log":
        yield Advice(
            "The score is for new logs, and says little of new people or machines.",
            "To measure that, record several and lay the logs out as",
            "<class>/<group>/<log>",
        )


def next_steps(metrics: Metrics, evidence: Sequence[Evidence | None], obstacle: str) -> list[Advice]:
    """List what to do, the most pressing first. `obstacle` says why the program cannot be scored, if so."""
    trees, ranks = defaultdict[Advice, list[int]](list), dict[Advice, int]()
    for number, (tree, known) in enumerate(zip(metrics.trees, evidence, strict=True), start=1):
        own = [*_on_training(tree)]
        # A score that cannot be trusted comes before all that follows from it.
        first = int(tree.split is not None and tree.split.by == "time")
        own[first:first] = _on_logs(known) if known else ()
        for rank, advice in enumerate(own):
            ranks.setdefault(advice, rank)
            trees[advice].append(number)
    steps = [
        replace(advice, trees=tuple(trees[advice]) if len(trees[advice]) < len(evidence) else ())
        for advice in sorted(ranks, key=ranks.__getitem__)[:_MOST_STEPS]
    ]
    if obstacle:
        steps.append(Advice(f"{obstacle[0].upper()}{obstacle[1:]}.", "So it has no scores here."))
    elif not all(evidence):
        finding = "Not every tree has been scored." if any(evidence) else "Nothing has been scored."
        steps.append(
            Advice(finding, "Record labelled logs of the classes, and run", "mlcc report CONFIG DATA")
        )
    if metrics.inferred:
        finding = f"No file of ST's confirms for this part: {'; '.join(metrics.inferred)}."
        steps.append(Advice(finding, "Test that on a sensor before you ship."))
    if metrics.trees:
        action = "All figures here are simulated. To load it and watch its classes, run"
        steps.append(Advice("Try it on a board.", action, "mlcc monitor CONFIG --board BOARD"))
    return steps
