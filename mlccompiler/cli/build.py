"""`mlcc build`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import mlccompiler as mlc

from .app import ForceOption, JsonOption, app
from .inspect import print_settings, print_usage
from .option_groups import with_build_options
from .output import say, say_json
from .scores import percent, print_score


@app.command()
@with_build_options
def build(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", help="A data folder, a project, a program.toml or ST's mlc_settings.json."
        ),
    ],
    options: mlc.BuildOptions,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ] = Path("out"),
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train on labelled logs, and write the configuration, firmware, metrics and report."""

    built = mlc.build(source, output, options, force=force)
    if as_json:
        say_json(asdict(built.metrics))
        return
    print_settings(built.program)
    for number, tree in enumerate(built.metrics.trees, start=1):
        _print_tree(number, tree)
    say()
    print_usage(built.program)
    settling = f"; filters settle in {built.metrics.settling:.2g} s" if built.metrics.settling else ""
    say(f"\nworst-case latency: {built.metrics.worst_latency:.3g} s{settling}")
    say(f"wrote {output}")


def _print_tree(number: int, tree: "mlc.TreeMetrics") -> None:
    codes = ", ".join(f"{name} = {code}" for name, code in tree.codes.items())
    counters = f"; end counters {', '.join(map(str, tree.end_counters))}" if tree.end_counters else ""
    say(f"\ntree {number}{f' ({tree.name})' if tree.name else ''}: {codes or 'no class names'}{counters}")
    if not (tree.held_out and tree.split and tree.stressed):
        return
    accuracy = percent(tree.held_out.balanced_accuracy)
    unit, *turns = map(percent, tree.stressed.values())
    by = "blocks of time" if tree.split.by == "time" else tree.split.by
    say(f"held-out balanced accuracy: {accuracy} ({tree.split.folds} folds by {by})")
    say(f"  with another unit of the sensor: {unit}")
    say("  rotated by 15°: {}, by 45°: {}, by any angle: {}".format(*turns))
    print_score(tree.held_out)
    if tree.test:
        say(f"\nbalanced accuracy on test/, which training never saw: {percent(tree.test.balanced_accuracy)}")
        print_score(tree.test)
