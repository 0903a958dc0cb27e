"""Scoring a configuration on labelled logs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..formats.build_folder import METRICS_FILE
from ..logs import Dataset
from ..program import Program
from ..scoring.matching import predict_tasks
from ..scoring.scores import Score, score
from ..simulator.pipeline import note_overflow
from ..support.errors import MlcError, notes
from ..support.files import StrPath, read_text
from ..tasks.task import Task
from .data import read_tasks
from .options import BuildOptions
from .project import open_project


@dataclass(frozen=True)
class Evaluation:
    """A score for each tree of the program, or None where the logs hold none of its classes."""

    trees: tuple[Score | None, ...]

    @property
    def balanced_accuracy(self) -> float:
        """The balanced accuracy of the worst tree."""
        return min(tree.balanced_accuracy for tree in self.trees if tree)


def tasks_to_score(
    program: Program, data: StrPath | Dataset, options: BuildOptions | None = None
) -> Sequence[Task | None]:
    """Read the logs of `data`, or only those under its test/ folder where it has one."""
    if not isinstance(program, Program):
        raise TypeError(f"the program must be a Program, as `load` gives, not {type(program).__name__}")
    known = [label for tree in program.trees for _, label in tree.labels]
    tasks = read_tasks(open_project(data, options), known)
    if not any(task.part("test") for task in tasks):
        return tasks
    notes.info("scoring the logs under test/ only")
    return [task.part("test") for task in tasks]


def evaluate(program: Program, data: StrPath | Dataset, options: BuildOptions | None = None) -> Evaluation:
    """Score each tree on the logs of its classes, as a sensor that has long been running would see them.

    `data` is a data folder, a project or a `Dataset`. Of `options`, those on logs, events, codes and trees
    count.
    """
    predictions = predict_tasks(program, tasks_to_score(program, data, options))
    scores = tuple(score([each]) if each else None for each in predictions)
    note_overflow(sum(each.overflowed for each in scores if each))
    return Evaluation(scores)


def with_built_events(config: StrPath, program: Program, options: BuildOptions) -> BuildOptions:
    """Add to the options the events that a build folder's metrics name."""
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
