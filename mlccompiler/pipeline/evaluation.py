"""Scoring a configuration on labelled logs."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..formats.build_folder import METRICS_FILE
from ..image import decode, encode
from ..logs import Dataset
from ..program import Program, Tree
from ..scoring.predictions import Outcome, observe
from ..scoring.scores import Score, score
from ..simulator.pipeline import front_end, note_overflow
from ..support.errors import MlcError, notes
from ..support.files import StrPath, read_text
from ..tasks.task import Task, prepare, require_window
from .options import BuildOptions
from .project import open_project, read_tasks


@dataclass(frozen=True)
class Evaluation:
    """`trees` has a score for each tree of the program, or None where the logs hold none of its classes."""

    trees: tuple[Score | None, ...]

    @property
    def balanced_accuracy(self) -> float:
        """That of the worst tree."""
        return min(tree.balanced_accuracy for tree in self.trees if tree)


def as_loaded(program: Program) -> Program:
    """What a sensor would run, so that no score describes anything else."""
    return decode(encode(program))


def _plain(name: str) -> str:
    """ST's folders number their classes, as in 1_walking."""
    return re.sub(r"^[0-9]+[_ -]+(?=.)", "", name.casefold())


def _names_in(tree: Tree, classes: Sequence[str]) -> dict[str, str]:
    """For each of the data's classes that the tree has, the tree's name for it."""
    labels = {label for _, label in tree.labels}
    names = {name: name for name in classes if name in labels}
    for name in set(classes) - labels:
        alike = [label for label in labels - set(classes) if _plain(label) == _plain(name)]
        if len(alike) == 1:
            names[name] = alike[0]
    return names


def _stated_codes(trees: Sequence[Tree], index: int, tasks: Sequence[Task | None]) -> Mapping[str, int]:
    """Of several trees, the unnamed ones that give all the codes take them, else each those it gives."""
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
    """With a name for every result. Stated codes win over the tree's own names."""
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
    """The one of the tree's name, else with most of its classes. Of equals, the one in its place."""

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
    """`named` is for trees whose names no stated code changes."""
    classes = sorted({name for task in tasks for name in task.dataset.classes})
    if unknown := [name for name in classes if not any(name in _names_in(tree, classes) for tree in trees)]:
        labels = ", ".join(dict.fromkeys(label for tree in trees for _, label in tree.labels))
        raise MlcError(
            f"the configuration has no class named {', '.join(unknown)}: it has {labels}",
            "Use --rename, --merge or --ignore, or give the project that it was built from."
            if named
            else f"Give each its result, as in --code {unknown[0]}=4, or use --rename or --ignore.",
        )


def outcomes_of(program: Program, tasks: Sequence[Task | None]) -> list[Outcome | None]:
    """For each tree, on the task that suits it best. None in a tree's place leaves it unscored."""
    if not program.trees:
        raise MlcError("the configuration has no decision tree, so there is nothing to score")
    program = as_loaded(program)
    named = len(program.trees) > 1 and all(tree.labels for tree in program.trees)
    trees = (_labelled(tree, _stated_codes(program.trees, n, tasks)) for n, tree in enumerate(program.trees))
    program = replace(program, trees=tuple(trees))
    _require_known([task for task in tasks if task], program.trees, named)
    outcomes: list[Outcome | None] = []
    for index, tree in enumerate(program.trees):
        best = _best_task(tree, index, tasks)
        if (task := _task_of(tree, best) if best else None) is None:
            outcomes.append(None)
            continue
        classes = sorted({label for _, label in tree.labels})
        examples = prepare(task, front_end(program, task.dataset.recordings), classes)
        require_window(examples, program.window)
        outcomes.append(observe(program, index, examples))
    if not any(outcomes):
        raise MlcError("no tree has logs to be scored on", "List the trees in the configuration's order.")
    return outcomes


def part_of(task: Task, split: str) -> Task | None:
    """The logs under train/ or test/. Logs under neither are for training."""
    recordings = [each for each in task.dataset.recordings if (each.split or "train") == split]
    return replace(task, dataset=Dataset(recordings)) if recordings else None


def tasks_to_score(
    program: Program, data: StrPath | Dataset, options: BuildOptions | None = None
) -> Sequence[Task | None]:
    """The logs of `data`, or those under its test/ folder where it has one."""
    if not isinstance(program, Program):
        raise TypeError(f"the program must be a Program, as `load` gives, not {type(program).__name__}")
    known = [label for tree in program.trees for _, label in tree.labels]
    tasks = read_tasks(open_project(data, options), known)
    if not any(part_of(task, "test") for task in tasks):
        return tasks
    notes.info("scoring the logs under test/ only")
    return [part_of(task, "test") for task in tasks]


def evaluate_outcomes(outcomes: Sequence[Outcome | None]) -> Evaluation:
    scores = tuple(score([outcome]) if outcome else None for outcome in outcomes)
    note_overflow(sum(each.overflowed for each in scores if each))
    return Evaluation(scores)


def evaluate(program: Program, data: StrPath | Dataset, options: BuildOptions | None = None) -> Evaluation:
    """Score each tree on the logs of its classes, as a sensor that has long been running would see them.

    `data` is a data folder, a project or a `Dataset`. Of `options`, those on logs, events, codes and trees
    count.
    """
    return evaluate_outcomes(outcomes_of(program, tasks_to_score(program, data, options)))


def with_built_events(config: StrPath, program: Program, options: BuildOptions) -> BuildOptions:
    """Registers do not say which classes are events, but the metrics of their build folder do."""
    metrics = (Path(config) if Path(config).is_dir() else Path(config).parent) / METRICS_FILE
    if options.events or not metrics.is_file():
        return options
    try:
        trees = json.loads(read_text(metrics))["trees"]
        same = [tree["codes"] for tree in trees] == [{n: code for code, n in t.labels} for t in program.trees]
        events = tuple(str(event) for tree in trees for event in tree["events"]) if same else ()
    except (MlcError, ValueError, KeyError, TypeError):
        return options  # another program's file of that name
    return options.model_copy(update={"events": events}) if events else options
