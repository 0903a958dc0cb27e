"""Matching the trees of any configuration with labelled logs, by class name or stated code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..logs import Dataset
from ..program import Program, Tree
from ..simulator.pipeline import front_end
from ..support.errors import MlcError, notes
from ..tasks.task import Task, note_short_logs, prepare, too_short
from .predictions import Predictions, as_loaded, predict


def _plain(name: str) -> str:
    """Fold a class name's case, and drop a leading number, as in ST's folder 1_walking."""
    return re.sub(r"^[0-9]+[_ -]+(?=.)", "", name.casefold())


def _names_in(tree: Tree, classes: Sequence[str]) -> dict[str, str]:
    """Map each of the data's classes that the tree has to the tree's name for it."""
    labels = {label for _, label in tree.labels}
    names = {name: name for name in classes if name in labels}
    for name in set(classes) - labels:
        alike = [label for label in labels - set(classes) if _plain(label) == _plain(name)]
        if len(alike) == 1:
            names[name] = alike[0]
    return names


def _stated_codes(trees: Sequence[Tree], index: int, tasks: Sequence[Task | None]) -> Mapping[str, int]:
    """Pick the stated codes that apply to one tree.

    Of several trees, the unnamed ones that give all the codes take them. Else each takes those that it gives.
    """
    tree, codes = trees[index], next(filter(None, tasks)).codes
    if len(trees) == 1:
        return codes
    task = tasks[0] if len(tasks) == 1 else tasks[index] if index < len(tasks) else None
    if tree.labels or task is None:
        return {}
    own = {name: code for name, code in codes.items() if name in task.dataset.classes}
    givers = [each for each in trees if not each.labels and set(own.values()) <= set(each.results)]
    if givers and tree not in givers:
        return {}
    return {name: code for name, code in own.items() if code in tree.results}


def _labelled(tree: Tree, codes: Mapping[str, int]) -> Tree:
    """Name every result of a tree. Stated codes win over the tree's own names."""
    stated: dict[int, str] = {}
    for name, code in codes.items():
        if stated.setdefault(code, name) != name:
            raise MlcError(
                f"{stated[code]} and {name} both have the code {code}",
                "Make them one class with --merge, or give each tree its classes with --tree, in order.",
            )
        if tree.label(code) and _plain(tree.label(code)) != _plain(name):
            notes.info(
                "taking the code %d for %s, which the configuration calls %s", code, name, tree.label(code)
            )
        elif code not in tree.results:
            notes.info("the tree never gives %d, the code stated for %s", code, name)
    own = {code: label for code, label in tree.labels if label not in codes or code == codes[label]}
    return replace(
        tree, labels=tuple(({code: f"code {code}" for code in tree.results} | own | stated).items())
    )


def _best_task(tree: Tree, index: int, tasks: Sequence[Task | None]) -> Task | None:
    """Pick the task with the tree's name, else with most of its classes, else in the tree's place."""

    def fit(task: Task) -> tuple[bool, bool, int]:
        shared = len(_names_in(tree, task.dataset.classes))
        return shared > 0, bool(tree.name) and task.name == tree.name, shared

    placed = tasks[index : index + 1]
    return max(filter(None, [*placed, *tasks]), key=fit) if all(placed) else None


def _task_of(tree: Tree, task: Task) -> Task | None:
    names = _names_in(tree, task.dataset.classes)
    if not names:
        return None
    recordings = [
        replace(each, label=names[each.label]) for each in task.dataset.recordings if each.label in names
    ]
    events = (names.get(name, name) for name in task.events)
    return replace(
        task, dataset=Dataset(recordings), events=tuple(e for e in events if e in dict(tree.labels).values())
    )


def _require_known(tasks: Sequence[Task], trees: Sequence[Tree], named: bool) -> None:
    """Refuse classes that no tree has. `named` is for trees whose names no stated code changes."""
    classes = sorted({name for task in tasks for name in task.dataset.classes})
    if unknown := [name for name in classes if not any(name in _names_in(tree, classes) for tree in trees)]:
        labels = ", ".join(dict.fromkeys(label for tree in trees for _, label in tree.labels))
        raise MlcError(
            f"the configuration has no class named {', '.join(unknown)}: it has {labels}",
            "Use --rename, --merge or --ignore, or give the project that it was built from."
            if named
            else f"Give each its result, as in --code {unknown[0]}=4, or use --rename, --merge or --ignore.",
        )


def predict_tasks(program: Program, tasks: Sequence[Task | None]) -> list[Predictions | None]:
    """Run each tree on the task that suits it best. None in a tree's place leaves it unscored."""
    if not program.trees:
        raise MlcError("the configuration has no decision tree, so there is nothing to score")
    program = as_loaded(program)
    named = len(program.trees) > 1 and all(tree.labels for tree in program.trees)
    trees = (_labelled(tree, _stated_codes(program.trees, n, tasks)) for n, tree in enumerate(program.trees))
    program = replace(program, trees=tuple(trees))
    _require_known([task for task in tasks if task], program.trees, named)
    predictions: list[Predictions | None] = []
    for index, tree in enumerate(program.trees):
        best = _best_task(tree, index, tasks)
        if (task := _task_of(tree, best) if best else None) is None:
            predictions.append(None)
            continue
        classes = sorted({label for _, label in tree.labels})
        examples = prepare(task, front_end(program, task.dataset.recordings, equal_rates=True), classes)
        longest = max(examples.items, key=lambda each: (bool(each.event), len(each.recording)))
        if len(longest.recording) < program.window and not longest.event:
            cause, cure = too_short(longest.recording, program.window)
            raise MlcError(cause, f"{cure}.")
        note_short_logs(examples, program.window)
        predictions.append(predict(program, [index], examples))
    if not any(predictions):
        raise MlcError("no tree has logs to be scored on", "List the trees in the configuration's order.")
    return predictions
