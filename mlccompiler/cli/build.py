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
from .scores import percent, print_details, print_headline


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
    say(f"\nworst-case latency: {built.metrics.worst_latency:.3g} s{_typical(built.metrics)}")
    say(f"wrote {output}")


def _typical(metrics: "mlc.Metrics") -> str:
    """Word the measured delay of the slowest tree, and of the slowest event."""
    changes = [tree.typical_delay for tree in metrics.trees if tree.typical_delay is not None]
    scores = [event for tree in metrics.trees if tree.held_out for event in tree.held_out.events.values()]
    events = [event.mean_delay for event in scores if event.mean_delay is not None]
    delays = {"a change of class": changes, "an event's peak": events}
    return "".join(f"; typically {max(own):.2g} s after {what}" for what, own in delays.items() if own)


def _print_tree(number: int, tree: "mlc.TreeMetrics") -> None:
    codes = ", ".join(f"{name} = {code}" for name, code in tree.codes.items())
    counters = f"; end counters {', '.join(map(str, tree.end_counters))}" if tree.end_counters else ""
    say(f"\ntree {number}{f' ({tree.name})' if tree.name else ''}: {codes or 'no class names'}{counters}")
    if not (tree.held_out and tree.split and tree.stressed):
        return
    unit, *turns = map(percent, tree.stressed.values())
    by = "blocks of time" if tree.split.by == "time" else tree.split.by
    print_headline(tree.held_out, "held-out ", f"({tree.split.folds} folds by {by})")
    if tree.held_out.balanced_accuracy is not None:
        say(f"  with another unit of the sensor: {unit}")
        say("  rotated by 15°: {}, by 45°: {}, by any angle: {}".format(*turns))
    print_details(tree.held_out)
    if tree.test:
        seen = ", ".join(tree.test_groups_seen)
        caveat = f"(new logs, but the groups {seen} were seen in training)"
        say()
        print_headline(tree.test, "test/ ", caveat if seen else "(logs that training never saw)")
        print_details(tree.test)
