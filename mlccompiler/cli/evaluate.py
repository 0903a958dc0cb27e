"""`mlcc evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .app import ConfigArgument, DeviceOption, JsonOption, app
from .build_options import with_scoring_options
from .log_options import with_log_options
from .output import say, say_json
from .scores import percent, print_score

if TYPE_CHECKING:
    from ..logs import LogOptions
    from ..pipeline.options import BuildOptions


@app.command()
@with_log_options
@with_scoring_options
def evaluate(
    config: ConfigArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A data folder or a project.")],
    options: "BuildOptions",
    log_options: "LogOptions",
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a configuration on labelled logs."""
    from ..formats import load
    from ..pipeline import evaluation

    program = load(config, device=device)
    options = evaluation.with_built_events(config, program, options.with_logs(log_options))
    result = evaluation.evaluate(program, data, options)
    if as_json:
        say_json({"balanced_accuracy": result.balanced_accuracy, **asdict(result)})
        return
    for number, score in enumerate(result.trees, start=1):
        if len(result.trees) > 1:
            say("\n" * (number > 1) + f"tree {number}" + ": the logs have none of its classes" * (not score))
        if score:
            windows = sum(map(sum, score.confusion))
            say(f"balanced accuracy: {percent(score.balanced_accuracy)} ({windows} windows)")
            print_score(score)
