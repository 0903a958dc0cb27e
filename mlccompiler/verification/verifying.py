"""Which checks a build folder gets, and running them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..firmware.paths import names_in
from ..firmware.targets import TARGETS, arduino, c_driver, c_model, micropython
from ..firmware.targets.c_model import why_no_model
from ..formats import load
from ..formats.build_folder import (
    EXPORT_FILES,
    FIRMWARE_FOLDER,
    GOLDEN_FILE,
    HEADER_FILE,
    METRICS_FILE,
    PROGRAM_FILE,
)
from ..image import encode
from ..logs import Dataset, Recording
from ..pipeline.evaluation import Evaluation, evaluate
from ..pipeline.options import BuildOptions
from ..scoring.scores import Score
from ..support.errors import MlcError
from ..support.files import StrPath
from ..support.progress import track
from .compiler import Compiler
from .data import logs_to_compare
from .driver_check import check_driver, check_module
from .exports import check_compiled_header, check_export, check_metrics
from .folder import CheckedFolder
from .golden_file import check_golden
from .model_check import ModelCheck
from .outcomes import CannotRun, Check, Mismatch, Verification
from .sources import check_c_source, check_module_source, check_sketch, generated_sources

_PARTLY_EDITABLE = {arduino.SKETCH: check_sketch, micropython.MODULE: check_module_source}


class Planned(NamedTuple):
    """A check to run. `test` returns what it compared, or raises. `cannot_run` says why it is skipped."""

    file: str
    name: str
    test: Callable[[], str]
    cannot_run: str = ""

    def run(self, build: CheckedFolder) -> Check:
        try:
            if self.cannot_run:
                raise CannotRun(self.cannot_run)
            if not (build.folder / self.file).is_file():
                raise Mismatch("it is missing")
            return Check(self.file, self.name, "passed", self.test())
        except CannotRun as reason:
            return Check(self.file, self.name, "skipped", str(reason))
        except MlcError as error:
            return Check(self.file, self.name, "failed", error.cause)


def verify(
    folder: StrPath,
    data: Dataset | StrPath | None = None,
    *,
    min_accuracy: float | None = None,
    allow_skipped: bool = False,
    cc: str | None = None,
    options: BuildOptions | None = None,
) -> Verification:
    """Check that the files of a build behave as the simulator does. This runs its C and Python files.

    Args:
        data: A log, folder, project or data set on which to compare the C model with the simulator too.
        min_accuracy: The lowest balanced accuracy on `data` that passes, from 0 to 1.
        allow_skipped: Pass even if a check could not run.
        cc: The command of a C compiler for this computer; by default $CC, else cc, gcc or clang.
        options: As for `evaluate`: those on logs, events, codes and trees count.
    """
    if min_accuracy is not None and data is None:
        raise MlcError("--min-accuracy needs labelled logs to score", "Name them: mlcc verify DIR DATA.")
    if min_accuracy is not None and not 0 <= min_accuracy <= 1:
        raise MlcError(f"--min-accuracy {min_accuracy:g} is outside 0 to 1", "Write it as 0.9, or as 90%.")
    with TemporaryDirectory(prefix="mlcc-") as scratch:
        build = open_build(Path(folder), Compiler(cc, Path(scratch)))
        planned = list(plan(build, () if data is None else logs_to_compare(build.program, data, options)))
        if data is not None and min_accuracy is not None:
            planned += _plan_accuracy(evaluate(build.program, data, options, config=folder), min_accuracy)
        return Verification(tuple(each.run(build) for each in track(planned, "verifying")), allow_skipped)


def open_build(folder: Path, compiler: Compiler) -> CheckedFolder:
    if not (folder / PROGRAM_FILE).is_file():
        cause = f"{folder} is not a build folder: it holds no {PROGRAM_FILE}"
        raise MlcError(cause, "Name a folder that `mlcc build` wrote.")
    program = load(folder / PROGRAM_FILE)
    return CheckedFolder(folder, program, encode(program), compiler)


def _plan_accuracy(evaluation: Evaluation, lowest: float) -> Iterator[Planned]:
    def gate(score: Score | None) -> str:
        if score is None:
            raise Mismatch("the data holds no class of this tree")
        if absent := [name for name, recall in score.recall.items() if recall is None]:
            raise Mismatch(f"the data has no whole window of {', '.join(absent)}, so that is not tested")
        if not (accuracy := score.balanced_accuracy or 0) >= lowest:
            raise Mismatch(f"balanced accuracy is {accuracy:.2%}, below {lowest:.2%}")
        events = "".join(f"; {event.summary(name)}" for name, event in score.events.items())
        return f"balanced accuracy is {accuracy:.2%}, at least {lowest:.2%}{events}"

    for number, score in enumerate(evaluation.trees, start=1):
        yield Planned(PROGRAM_FILE, f"accuracy of tree {number}", partial(gate, score))


def plan(build: CheckedFolder, recordings: Sequence[Recording] = ()) -> Iterator[Planned]:
    """Yield every check but that of accuracy."""
    for file in EXPORT_FILES:
        yield Planned(file, "contents", partial(check_export, build, file))
    yield Planned(HEADER_FILE, "compiled", partial(check_compiled_header, build, HEADER_FILE))
    yield Planned(METRICS_FILE, "contents", partial(check_metrics, build, METRICS_FILE))
    for name in sorted({*names_in(build.folder / FIRMWARE_FOLDER), *filter(None, [build.program.name])}):
        yield from _plan_firmware(build, name, recordings)
    yield Planned(GOLDEN_FILE, "contents", partial(check_golden, build), why_no_model(build.program))


def _plan_firmware(build: CheckedFolder, name: str, recordings: Sequence[Recording]) -> Iterator[Planned]:
    generated, no_model = cache(partial(generated_sources, build.program, name)), why_no_model(build.program)

    def at(pattern: str) -> str:
        return f"{FIRMWARE_FOLDER}/{pattern.format(name=name)}"

    def compare(pattern: str) -> str:
        check = _PARTLY_EDITABLE.get(pattern, check_c_source)
        return check(build, at(pattern), generated()[pattern.format(name=name)])

    for target in TARGETS:
        for pattern in target.FILES:
            yield Planned(at(pattern), "contents", partial(compare, pattern), no_model * (target is c_model))
    for file in (at(c_driver.SOURCE), at(arduino.HEADER)):
        yield Planned(file, "compiled", partial(check_driver, build, file, name))
    yield Planned(at(micropython.MODULE), "run", partial(check_module, build, at(micropython.MODULE)))
    model = ModelCheck(build, at(c_model.SOURCE), name)
    yield Planned(model.file, "counts", model.on_counts, no_model)
    yield Planned(model.file, "signals", model.on_signals, no_model)
    yield Planned(model.file, "nodes", model.on_nodes, no_model)
    yield Planned(model.file, "meta-classifier", model.on_smoothing, no_model)
    if recordings:
        yield Planned(model.file, "data", partial(model.on_data, recordings))
