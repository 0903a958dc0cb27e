"""`mlcc report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from ..support.outputs import write_output
from .app import ConfigArgument, DeviceOption, ForceOption, JsonOption, app, html_name
from .option_groups import with_scoring_options
from .output import say, say_json
from .scores import print_headline


@app.command()
@with_scoring_options
def report(
    config: ConfigArgument,
    options: mlc.BuildOptions,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A data folder or a project, to score it on.")
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE.html", callback=html_name, help="The page to write."),
    ] = Path("report.html"),
    device: DeviceOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a page that shows why a configuration works and where it fails."""

    made = mlc.make_report(mlc.load(config, device=device), data, options, config=config)
    write_output(output, made.html, force)
    if as_json:
        trees = zip(made.scores, made.suspects, strict=True)
        say_json(
            {"trees": [{"score": s and asdict(s), "suspects": [*map(asdict, logs)]} for s, logs in trees]}
        )
    elif output.is_file():  # else the page itself may be on standard output
        _print_findings(made)
        say(f"wrote {output}")


def _print_findings(made: "mlc.Report") -> None:
    for number, (score, suspects) in enumerate(zip(made.scores, made.suspects, strict=True), start=1):
        if score:
            print_headline(score, f"tree {number}: " * (len(made.scores) > 1))
        for each in suspects:
            trials = f"{each.errors} of {each.trials} {'passes' if each.by_pass else 'windows'}"
            say(f"  {each.name} may be mislabelled: {trials} are taken for {each.taken_for}")
