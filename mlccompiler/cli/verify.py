"""`mlcc verify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from ..support.errors import CheckError, MlcError
from ..support.outputs import write_output
from .app import ForceOption, JsonOption, app
from .option_groups import with_scoring_options
from .output import say, say_json, say_table


def _fraction(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError as error:
        raise MlcError(f"--min-accuracy {text} is not a number", "Write it as 0.9, or as 90%.") from error


def _refuse(folder: Path, verification: "mlc.Verification") -> None:
    failed = dict.fromkeys(
        f"{folder / c.file}: {c.detail}" for c in verification.problems if c.status == "failed"
    )
    skipped = dict.fromkeys(
        f"could not run: {c.detail}" for c in verification.problems if c.status == "skipped"
    )
    summary = f"{len(verification.problems)} of {len(verification.checks)} checks did not pass"
    cure = (
        "Add --allow-skipped to waive the checks that could not run; --cc names a C compiler."
        if skipped
        else ""
    )
    raise CheckError("\n  ".join([summary, *failed, *skipped]), cure)


@app.command()
@with_scoring_options
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `mlcc build` wrote.")],
    options: mlc.BuildOptions,
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A data folder, a log or a project to compare on too."),
    ] = None,
    min_accuracy: Annotated[
        str | None,
        typer.Option(metavar="FRACTION", help="Fail below this balanced accuracy on DATA: 0.9, or 90%."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the checks as JUnit XML.")] = None,
    cc: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="The C compiler. Default: $CC, else cc, gcc or clang."),
    ] = None,
    allow_skipped: Annotated[
        bool,
        typer.Option("--allow-skipped", help="Pass even if a check could not run, as without a compiler."),
    ] = False,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check that a build's files behave as the simulator does. Runs its C and Python files."""
    result = mlc.verify(
        folder,
        data,
        min_accuracy=None if min_accuracy is None else _fraction(min_accuracy),
        allow_skipped=allow_skipped,
        cc=cc,
        options=options,
    )
    if as_json:
        say_json({"passed": result.passed, "checks": [asdict(check) for check in result.checks]})
    else:
        say_table([""] * 4, ((check.status, check.file, check.name, check.detail) for check in result.checks))
    if junit:
        write_output(junit, mlc.to_junit(result), force)
    if not result.passed:
        _refuse(folder, result)
    if not as_json:
        waived = sum(check.status == "skipped" for check in result.checks)
        say(f"{len(result.checks) - waived} checks passed" + (f", {waived} waived" if waived else ""))
