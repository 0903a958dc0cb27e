"""All that a report knows of one tree, from a build's folds or from logs of unknown history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..learn.folds import Split, split
from ..pipeline.metrics import TreeMetrics, Tried
from ..program import Program, Tree
from ..scoring.predictions import Outcome
from ..scoring.scores import Score
from ..support.arrays import Floats
from ..support.errors import MlcError
from ..tasks.task import Examples
from .experiments import Experiments, experiment
from .failures import Suspect, Tally, find_suspects, passes_of, tally_logs
from .flow import flow_through, importance
from .sampling import Sample, sample_windows

_FOLDS = 5


@dataclass(frozen=True)
class Evidence:
    """`score` and `logs` come from the outcomes. `sample`, `flow` and `importance` are the program's own.

    `folds` are those of the experiments.
    """

    score: Score
    examples: Examples
    logs: list[Tally]
    suspects: list[Suspect]
    sample: Sample
    flow: Floats
    importance: dict[int, float]
    folds: Split | None
    experiments: Experiments | None


def gather(
    program: Program,
    tree: Tree,
    metrics: TreeMetrics,
    outcomes: Sequence[Outcome],
    score: Score,
    search: Sequence[Tried],
) -> Evidence:
    examples = outcomes[0].examples.holding(each for outcome in outcomes for each in outcome.examples.items)
    dealt, folds = examples, metrics.split
    if folds is None:
        with suppress(MlcError):  # logs that are too few for folds can still be scored
            dealt, folds = split(examples, _FOLDS, program.window, seed=0)
    logs = tally_logs(passes_of(outcomes))
    sample = sample_windows(program, dealt)
    flow = flow_through(tree, sample)
    shares = importance(tree, flow)
    return Evidence(
        score,
        examples,
        logs,
        find_suspects(logs, examples.classes, by_pass=bool(examples.events)),
        sample,
        flow,
        shares,
        folds,
        experiment(program, dealt, sample, list(shares), search),
    )
