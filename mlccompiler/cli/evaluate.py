"""`mlcc evaluate`."""

from dataclasses import asdict

import mlccompiler as mlc

from .app import ConfigArgument, DataArgument, DeviceOption, JsonOption, app
from .option_groups import with_scoring_options
from .output import say, say_json
from .scores import percent, print_score


@app.command()
@with_scoring_options
def evaluate(
    config: ConfigArgument,
    data: DataArgument,
    options: mlc.BuildOptions,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a configuration on labelled logs."""

    from ..pipeline.evaluation import with_built_events

    program = mlc.load(config, device=device)
    options = with_built_events(config, program, options)
    result = mlc.evaluate(program, data, options)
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
