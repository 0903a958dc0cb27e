"""All that a report knows of one tree, from a build's folds or from logs of unknown history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..learn.folds import CrossValidation, split
from ..pipeline.metrics import TreeMetrics, TrialMetrics
from ..program import Program, Tree
from ..scoring.predictions import Predictions, all_examples
from ..scoring.scores import Score
from ..support.arrays import Floats
from ..support.errors import MlcError
from ..tasks.task import Examples
from .experiments import Experiments, experiment
from .failures import Suspect, Tally, find_suspects, passes_of, tally_logs
from .flow import flow_through, importance
from .sampling import WindowSample, sample_windows

_FOLDS = 5


@dataclass(frozen=True)
class Evidence:
    """The scores, failures and samples behind one tree's pages.

    `score` and `logs` come from predictions, perhaps of the folds' programs. `sample`, `flow` and
    `importance` are the program's own. `folds` are those of the experiments.
    """

    score: Score
    examples: Examples
    logs: list[Tally]
    suspects: list[Suspect]
    sample: WindowSample
    flow: Floats
    importance: dict[int, float]
    folds: CrossValidation | None
    experiments: Experiments | None


def gather(
    program: Program,
    tree: Tree,
    metrics: TreeMetrics,
    held_out: Sequence[Predictions],
    score: Score,
    search: Sequence[TrialMetrics],
) -> Evidence:
    examples = all_examples(held_out)
    dealt, folds = examples, metrics.split
    if folds is None:
        with suppress(MlcError):  # logs that are too few for folds can still be scored
            dealt, folds = split(examples, _FOLDS, program.window, seed=0)
    logs = tally_logs(passes_of(held_out))
    sample = sample_windows(program, dealt)
    flow = flow_through(tree, sample)
    shares = importance(tree, flow)
    experiments = None
    with suppress(MlcError):  # features that come near overflow cannot be trained on
        experiments = experiment(program, dealt, list(shares), search)
    return Evidence(
        score,
        examples,
        logs,
        find_suspects(logs, examples.classes, by_pass=bool(examples.events)),
        sample,
        flow,
        shares,
        folds,
        experiments,
    )
