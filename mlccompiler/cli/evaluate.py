"""`mlcc evaluate`."""

from dataclasses import asdict

import mlccompiler as mlc

from .app import ConfigArgument, DataArgument, DeviceOption, JsonOption, app
from .option_groups import with_scoring_options
from .output import say, say_json
from .scores import print_details, print_headline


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

    result = mlc.evaluate(mlc.load(config, device=device), data, options, config=config)
    if as_json:
        say_json({"balanced_accuracy": result.balanced_accuracy, **asdict(result)})
        return
    for number, score in enumerate(result.trees, start=1):
        if len(result.trees) > 1:
            say("\n" * (number > 1) + f"tree {number}" + ": the logs have none of its classes" * (not score))
        if score:
            print_headline(score, after=f"({sum(map(sum, score.confusion))} windows)")
            print_details(score)
