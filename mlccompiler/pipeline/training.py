"""The passes from tasks to a trained and measured program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..devices import get_device
from ..learn.learning import learn
from ..logs import Dataset, Recording
from ..program import Program, Sensor
from ..scoring.matching import predict_tasks
from ..scoring.predictions import Predictions
from ..support.errors import MlcError, notes
from ..tasks.task import Task
from .codes import with_kept_codes
from .measuring import measure, predict_held_out
from .metrics import Metrics
from .options import BuildOptions
from .provenance import provenance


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
    """Leave out the logs under test/, and every log that shares samples with one of them."""
    recordings, marks = task.dataset.recordings, task.overlaps
    _note_contradictions(recordings, marks)
    tested = {mark: each for each in recordings if each.split == "test" for mark in marks[each.fingerprint]}
    training = [each for each in recordings if each.split != "test"]
    copies = {
        each: tested[min(shared)] for each in training if (shared := marks[each.fingerprint] & tested.keys())
    }
    kept = [each for each in training if each not in copies]
    if copies:
        (copy, original), *others = copies.items()
        notes.info(
            f"{copy.name or 'a recording'} is a copy of {original.name or 'one under test/'}, in whole or in "
            f"part, so training leaves it out" + f", and {len(others)} more such" * bool(others)
        )
    if missing := sorted(set(task.dataset.classes) - {each.label for each in kept}):
        raise MlcError(
            f"the class {missing[0]} has logs under test/ only" + ", and copies of them" * bool(copies),
            "Put some other recordings under train/.",
        )
    return task if len(kept) == len(recordings) else replace(task, dataset=Dataset(kept))


def _note_contradictions(recordings: Sequence[Recording], marks: Mapping[str, set[str]]) -> None:
    firsts: dict[str, Recording] = {}
    for each in recordings:
        for first in (firsts.setdefault(mark, each) for mark in sorted(marks[each.fingerprint])):
            if first.label != each.label and first.name != each.name:
                classes = f"as both {first.label} and {each.label}"
                notes.info(f"{first.name} and {each.name} hold the same samples, {classes}")
                return


def train(
    tasks: Sequence[Task], options: BuildOptions, previous: Program | None, template: Program | None = None
) -> Build:
    """Train a tree for each task, keeping the `previous` codes. A `template` fixes all but the trees."""
    part = template.device if template else options.device or _stated_part(tasks)
    options = options.model_copy(update={"device": part})
    made_by = provenance(options, tasks)
    tasks = with_kept_codes(tasks, previous, get_device(part))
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
    metrics = replace(measure(learned, held_out, tested), made_by=made_by)
    return Build(learned.program, metrics, held_out, tested)
