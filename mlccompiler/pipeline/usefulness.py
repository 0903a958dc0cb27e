"""Refusing a trained program that nobody could use, with the likely cause."""

from collections.abc import Iterator

from ..devices import get_device
from ..program import Tree
from ..scoring.scores import Score, standard_error
from ..support.errors import CheckError, notes
from .options import BuildOptions
from .training import Build

_FEWEST_EVENTS_FOUND = 0.2
# A score must lie two standard errors above chance, but within these shares of the way from there to 100%.
_NEEDED_SKILL = (0.1, 1 / 3)
_GOOD_ENOUGH = 0.95
_ALIKE = "The classes differ in nothing that holds from log to log. Check the labels with `mlcc data`."


def _faults(tree: Tree, score: Score, noise: float, options: BuildOptions) -> Iterator[tuple[str, str]]:
    """Yield what makes the tree useless, each with its likely cause. `noise` is the standard error."""
    accuracy, chance = score.balanced_accuracy, 1 / sum(map(any, score.confusion))
    if accuracy is None:
        yield "the logs hold nothing but events", "Add logs of what must raise no alarm, or longer logs."
    for name, event in score.events.items():
        if (event.found or 0) < _FEWEST_EVENTS_FOUND:
            cause = "The event may be too brief for this --rate or --window, or look like the other logs."
            if options.miss_weight < 1:
                cause = f"--miss-weight {options.miss_weight:g} makes a miss too cheap: raise it."
            yield f"it finds only {event.found or 0:.1%} of the held-out {name} events", cause
    missing, cramped = [name for code, name in tree.labels if code not in tree.results], ""
    if missing and options.max_nodes and options.max_nodes <= 2 * len(score.classes):
        cramped = f"--max-nodes {options.max_nodes} leaves too few nodes for {len(score.classes)} classes."
    least, most = (share * (1 - chance) for share in _NEEDED_SKILL)
    if accuracy is not None and accuracy < chance + min(max(2 * noise, least), most):
        within = " within the noise of so few logs" * (accuracy >= chance + least)
        yield (
            f"its held-out balanced accuracy is {accuracy:.1%}, no better than chance ({chance:.1%}){within}",
            cramped or _ALIKE,
        )
    for name in missing[:1]:
        row = score.confusion[score.classes.index(name)]
        _, other = max((count, each) for count, each in zip(row, score.classes, strict=True) if each != name)
        cause = f"{name} looks like {other}. Check its labels, record more of it, or --merge the two."
        yield f"it can never give the class {' or '.join(missing)}", cramped or cause


def require_useful(built: Build, options: BuildOptions) -> None:
    """Raise CheckError if a tree that was just trained misses a class or an event, or only guesses."""
    trained = zip(built.program.trees, built.metrics.trees, built.held_out, strict=False)
    for place, (tree, metrics, folds) in enumerate(trained):
        if not (score := metrics.held_out):
            continue
        which = f"tree {place + 1}" if built.program.trees[1:] else "the tree"
        is_list = options.needs_list(get_device(built.program.device), place)
        if is_list and (score.balanced_accuracy or 0) < _GOOD_ENOUGH:
            notes.info(
                f"{which} is kept to one chain of tests, the only confirmed shape after the first tree. "
                "Put the hardest tree first, or add --allow-inferred"
            )
        if not options.allow_poor and (faults := list(_faults(tree, score, standard_error(folds), options))):
            raise CheckError(
                f"{which} is of no use: {'; '.join(fault for fault, _ in faults)}",
                f"{faults[0][1]} Nothing was written; add --allow-poor to keep it anyway.",
            )
