"""The passes from tasks to a trained and measured program."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..learn.learning import learn
from ..logs import Dataset, Recording
from ..program import Program, Sensor
from ..scoring.matching import predict_tasks
from ..scoring.predictions import Predictions
from ..support.errors import MlcError, notes
from ..tasks.task import Task
from .measuring import measure, predict_held_out
from .metrics import Metrics
from .options import BuildOptions


@dataclass(frozen=True)
class Build:
    """A program with its figures.

    For each trained tree, `held_out` has the predictions of each fold's program, and `tested` those of the
    program itself on the logs under test/.
    """

    program: Program
    metrics: Metrics
    held_out: tuple[Sequence[Predictions], ...] = field(default=(), repr=False)
    tested: tuple[Predictions | None, ...] = field(default=(), repr=False)


def _stated_part(tasks: Sequence[Task]) -> str:
    parts = {each.part for task in tasks for each in task.dataset.recordings}
    if len(parts) != 1 or not (part := parts.pop()):
        raise MlcError(
            "nothing says which part to build for",
            "Add --device, as in --device lsm6dsox; `mlcc devices` lists them.",
        )
    notes.info("building for %s, which the logs were recorded on", part)
    return part


def _training_part(task: Task) -> Task:
    """Leave out the logs under test/, and their copies."""
    tested = {each.fingerprint: each.name for each in task.dataset.recordings if each.split == "test"}
    copies = [each for each in task.dataset.recordings if each.split != "test" and each.fingerprint in tested]
    if copies:
        notes.info(
            "%s is a copy of %s, so training leaves it out%s",
            copies[0].name or "a recording",
            tested[copies[0].fingerprint] or "one under test/",
            f", and {len(copies) - 1} more such" if copies[1:] else "",
        )
    kept = Dataset(e for e in task.dataset.recordings if e.split == "test" or e.fingerprint not in tested)
    part = replace(task, dataset=kept).part("train")
    if missing := sorted(set(task.dataset.classes) - set(part.dataset.classes if part else ())):
        raise MlcError(f"the class {missing[0]} has logs under test/ only", "Put some under train/ too.")
    assert part
    _note_contradictions(task)
    return part


def _note_contradictions(task: Task) -> None:
    firsts: dict[str, Recording] = {}
    for each in task.dataset.recordings:
        if (
            first := firsts.setdefault(each.fingerprint, each)
        ).label != each.label and first.name != each.name:
            notes.info(
                "%s and %s hold the same samples, as both %s and %s",
                first.name,
                each.name,
                first.label,
                each.label,
            )
            return


def train(tasks: Sequence[Task], options: BuildOptions, template: Program | None = None) -> Build:
    """Train a tree for each task. A `template` fixes everything but the trees."""
    options = options.model_copy(
        update={"device": template.device if template else options.device or _stated_part(tasks)}
    )
    training, tests = [_training_part(task) for task in tasks], [task.part("test") for task in tasks]
    learned = learn(training, options, template)
    held_out = tuple(predict_held_out(learned, task) for task in learned.tasks)
    tested = tuple(predict_tasks(learned.program, tests) if any(tests) else [None] * len(tasks))
    if not template and Sensor.EXTERNAL in learned.program.sensors:
        notes.info(
            "the tree reads the external sensor, at %g gauss per count (--ext-sensitivity); "
            "your firmware must set up the sensor hub",
            options.ext_sensitivity,
        )
    return Build(learned.program, measure(learned, held_out, tested), held_out, tested)
