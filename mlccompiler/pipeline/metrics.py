"""What a build measured: the contents of metrics.json."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from ..image.evidence import inferred_constructs
from ..image.sizes import usage
from ..learn.augmentation import ANY_ANGLE, Variation
from ..learn.folds import Split
from ..learn.learning import Learned
from ..learn.search.validation import Verdict
from ..program import Program
from ..program.limits import Usage
from ..scoring.predictions import Outcome, observe
from ..scoring.scores import Score, accuracy_of, score
from ..scoring.smoothing import worst_latency
from ..simulator.settling import settling_seconds
from ..support.progress import track
from ..tasks.task import Examples
from .evaluation import as_loaded

FORMAT_VERSION = 1
STRESSES = {
    "another_unit": Variation(unit=True),
    "rotated_15": Variation(turn=(15, 15)),
    "rotated_45": Variation(turn=(45, 45)),
    "rotated_any": Variation(turn=(0, ANY_ANGLE)),
}
# Few logs are each stressed several times, until there are about this many draws.
_STRESS_DRAWS = 256


@dataclass(frozen=True)
class TreeMetrics:
    """`held_out` pools the folds' programs, as does `stressed`: their balanced accuracy under STRESSES.

    `training_accuracy` and `test` are the shipped program's, on its own logs and on those under test/.
    """

    name: str
    codes: dict[str, int]
    nodes: int
    end_counters: tuple[int, ...]
    events: tuple[str, ...] = ()
    split: Split | None = None
    held_out: Score | None = None
    stressed: dict[str, float] | None = None
    training_accuracy: float | None = None
    test: Score | None = None


@dataclass(frozen=True)
class Size:
    nodes: float
    accuracy: float


@dataclass(frozen=True)
class Tried:
    """One step of the search. Its accuracies guided the choice, so they are no estimate for new data."""

    window: int
    variation: str
    sensors: tuple[str, ...]
    filters: bool
    accuracy: float
    sizes: tuple[Size, ...]
    chosen: bool


@dataclass(frozen=True)
class Metrics:
    """`balanced_accuracy` is the worst tree's on held-out logs, and None where nothing was trained.

    `worst_latency` and `settling`, the time that the slowest filter takes to forget, are in seconds.
    """

    format_version: int
    device: str
    rate: float
    window: int
    balanced_accuracy: float | None
    worst_latency: float
    settling: float
    usage: tuple[Usage, ...]
    inferred: tuple[str, ...]
    trees: tuple[TreeMetrics, ...]
    search: tuple[Tried, ...] = ()

    def to_json(self) -> bytes:
        return f"{json.dumps(asdict(self), indent=2, allow_nan=False)}\n".encode()


def describe(program: Program) -> Metrics:
    """All that needs no logs."""
    trees = [
        TreeMetrics(
            tree.name, {label: code for code, label in tree.labels}, len(tree.nodes), tree.end_counters
        )
        for tree in program.trees
    ]
    return Metrics(
        FORMAT_VERSION,
        program.device,
        program.rate,
        program.window,
        None,
        worst_latency(program),
        settling_seconds(program),
        usage(program),
        tuple(inferred_constructs(program)),
        tuple(trees),
    )


def held_out(learned: Learned, index: int, variation: Variation | None = None) -> list[Outcome]:
    """One tree of each fold's program, on the examples that it has not seen."""
    examples: Examples = learned.tasks[index]
    phases = min(-(-_STRESS_DRAWS // len(examples.items)), 16) if variation else None
    folds = ((fold, [each for each in examples.items if each.fold == fold]) for fold in learned.fold_programs)
    return [
        observe(
            as_loaded(learned.fold_programs[fold]), index, examples.holding(items), variation, phases, fold
        )
        for fold, items in folds
        if items
    ]


def _tried(verdict: Verdict, chosen: Verdict) -> Tried:
    sizes = dict(zip(verdict.nodes.round(1).tolist(), (1 - verdict.losses).tolist(), strict=True))
    return Tried(
        **vars(verdict.choice),
        accuracy=1 - verdict.loss,
        sizes=tuple(Size(*size) for size in sizes.items()),
        chosen=verdict is chosen,
    )


def measure(learned: Learned, outcomes: Sequence[Sequence[Outcome]]) -> Metrics:
    """`outcomes` are those of `held_out` for each tree."""
    plain, program = describe(learned.program), as_loaded(learned.program)
    trees = [
        replace(
            tree,
            events=examples.task.events,
            split=learned.splits[index],
            held_out=score(outcomes[index]),
            stressed={
                name: accuracy_of(held_out(learned, index, variation))
                for name, variation in track(STRESSES.items(), "scoring")
            },
            training_accuracy=accuracy_of(
                [observe(program, index, examples, phases=4 if examples.events else 1)]
            ),
        )
        for index, (tree, examples) in enumerate(zip(plain.trees, learned.tasks, strict=True))
    ]
    return replace(
        plain,
        balanced_accuracy=min(tree.held_out.balanced_accuracy for tree in trees if tree.held_out),
        trees=tuple(trees),
        search=tuple(_tried(verdict, learned.chosen) for verdict in learned.tried),
    )
