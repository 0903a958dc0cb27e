"""Refusing a trained program that nobody could use, with the likely cause."""

from collections.abc import Iterator

from ..program import Tree
from ..scoring.scores import Score
from ..support.errors import CheckError
from .options import BuildOptions
from .training import Build

_FEWEST_EVENTS_FOUND = 0.2
# A score must get this share of the way from chance to 100%, since held-out logs are few and scores noisy.
_LEAST_SKILL = 0.1


def _faults(tree: Tree, score: Score, options: BuildOptions) -> Iterator[tuple[str, str]]:
    """Yield what makes the tree useless, each with its likely cause."""
    accuracy, chance = score.balanced_accuracy, 1 / sum(map(any, score.confusion))
    if accuracy is None:
        yield "the logs hold nothing but events", "Add logs of what must raise no alarm, or longer logs."
    for name, event in score.events.items():
        if (event.found or 0) < _FEWEST_EVENTS_FOUND:
            cause = "The event may be too brief for this --rate or --window, or look like the other logs."
            if options.miss_weight < 1:
                cause = f"--miss-weight {options.miss_weight:g} makes a miss too cheap: raise it."
            yield f"it finds only {event.found or 0:.1%} of the held-out {name} events", cause
    if accuracy is not None and accuracy < chance + _LEAST_SKILL * (1 - chance):
        yield (
            f"its held-out balanced accuracy is {accuracy:.1%}, no better than chance ({chance:.1%})",
            "The classes differ in nothing that holds from log to log. Check the labels with `mlcc data`.",
        )
    for name in (name for code, name in tree.labels if code not in tree.results):
        row = score.confusion[score.classes.index(name)]
        _, other = max((count, each) for count, each in zip(row, score.classes, strict=True) if each != name)
        cause = f"It looks like {other}. Check its labels, record more of it, or --merge the two."
        if options.max_nodes and options.max_nodes <= 2 * len(score.classes):
            cause = f"--max-nodes {options.max_nodes} leaves too few nodes for {len(score.classes)} classes."
        yield f"it can never give the class {name}", cause


def require_useful(built: Build, options: BuildOptions) -> None:
    """Raise CheckError if a tree that was just trained misses a class or an event, or only guesses."""
    trained = zip(built.program.trees, built.metrics.trees, built.held_out, strict=False)
    for number, (tree, metrics, _) in enumerate(() if options.allow_poor else trained, start=1):
        if metrics.held_out and (faults := list(_faults(tree, metrics.held_out, options))):
            which = f"tree {number}" if built.program.trees[1:] else "the tree"
            raise CheckError(
                f"{which} is of no use: {'; '.join(fault for fault, _ in faults)}",
                f"{faults[0][1]} Nothing was written; add --allow-poor to keep it anyway.",
            )
