"""`mlcc compare`."""

from dataclasses import asdict

import mlccompiler as mlc

from .app import DataArgument, JsonOption, app
from .option_groups import with_training_options
from .output import say, say_json, say_table
from .scores import percent


@app.command()
@with_training_options
def compare(
    data: DataArgument,
    options: mlc.BuildOptions,
    as_json: JsonOption = False,
) -> None:
    """Compare the sensor's tree with models that need a processor."""

    trees = mlc.compare(data, options)
    if as_json:
        say_json({"trees": [asdict(tree) for tree in trees]})
        return
    for tree in trees:
        _print_tree(tree, several=len(trees) > 1)
    say("Times are for features and class, on one core of this computer, in batches.")
    say("The tree's is the simulator's: in the sensor it takes no time of the processor.")
    if len(trees) > 1:
        say("The tree's size and time are those of the whole program.")


def _print_tree(tree: "mlc.Comparison", several: bool) -> None:
    by = "blocks of time" if tree.split == "time" else tree.split
    which = f"tree {tree.tree}{f' ({tree.name})' if tree.name else ''}: " * several
    say(f"{which}balanced accuracy on {tree.windows} held-out windows ({tree.folds} folds by {by})\n")
    tested = tree.contenders[0].test is not None
    header = ["model", "held out", *["test/"] * tested, "size (bytes)", "time per window"]
    rows = [
        (
            each.name,
            percent(each.held_out),
            *[percent(each.test)] * tested,
            f"{each.size:,}",
            f"{each.seconds * 1e6:.1f} us",
        )
        for each in tree.contenders
    ]
    say_table(header, rows, right=range(1, len(header)))
    say()
