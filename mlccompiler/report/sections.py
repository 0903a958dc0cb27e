"""What the page shows of one tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..devices import SENSOR_NAMES
from ..pipeline.metrics import TreeMetrics
from ..program import Program
from . import feature_figures, signal_figures
from .charts import Chart, Palette
from .evidence import Evidence
from .explanation import Explanation, explain_window
from .failures import Pass, Tally, typical_logs, worst_logs
from .sampling import evenly
from .terms import Term, counted, number

_HISTOGRAMS = 6
_CORRELATED = 12
# For a page with one tree. Several share them, so that the file stays small.
_WORST, _TYPICAL = 3, 8


@dataclass(frozen=True)
class Timeline:
    log: Tally
    chart: Chart


@dataclass(frozen=True)
class Explained:
    """A window's explanation and heat map. `truth` is its label, where it has one."""

    window: Explanation
    chart: Chart
    truth: str | None = None


@dataclass(frozen=True)
class Figures:
    """The charts of one tree. `classes` are those that the figures of features and spectra draw."""

    classes: list[str]
    histograms: list[tuple[Term, Chart]]
    scatter: Chart | None
    correlated: list[Term]
    correlation: list[list[float]]
    spectra: list[tuple[str, Chart]]
    windows: Chart | None
    sizes: Chart | None
    worst: list[Timeline]
    typical: list[Timeline]
    explained: list[Explained]


def _drawn_labels(evidence: Evidence) -> list[int]:
    """Pick the weakest classes, as many as have a colour of their own."""
    present = np.flatnonzero(evidence.sample.counts).tolist()
    recall = list(evidence.score.recall.values())
    return sorted(sorted(present, key=lambda label: recall[label] or 0)[: Palette.COLOURS])


def _explained(run: Pass, wrong: bool) -> Iterator[Explained]:
    """Explain the middle one of a pass's wrong or right windows, if any lies within the log."""
    predictions, example, rows = run.predictions, run.example, np.array(run.rows)
    windows, classes = predictions.windows, predictions.examples.classes
    rows = run.wrong if wrong else rows[predictions.predicted[rows] == example.label]
    rows = rows[(windows.starts[rows] >= 0) & (windows.ends[rows] <= len(example.recording))]
    for row in evenly(rows.tolist(), 1):
        truth, output = (
            classes[label] if 0 <= label < len(classes) else None
            for label in (windows.truth[row], predictions.smoothed[row])
        )
        first, values = int(windows.starts[row]), predictions.values[row]
        window = explain_window(
            predictions.program, predictions.trees[0], example.recording, first, values, output
        )
        yield Explained(window, signal_figures.heat_map(window), truth)


def _curves(program: Program, tree: TreeMetrics, evidence: Evidence) -> tuple[Chart | None, Chart | None]:
    if not evidence.experiments:
        return None, None
    windows, sizes = evidence.experiments.windows, evidence.experiments.sizes
    seconds = program.window / program.rate
    # The search sizes all trees together.
    nodes = sum(len(each.nodes) for each in program.trees) if sizes.searched else tree.nodes
    return (
        feature_figures.curve(windows, "window (s)", seconds, f"in use: {number(seconds)} s"),
        feature_figures.curve(sizes, "nodes", nodes, f"in use: {counted(nodes, 'node')}", reach=(1, 5)),
    )


def draw_figures(
    program: Program,
    index: int,
    tree: TreeMetrics,
    evidence: Evidence,
    terms: Sequence[Term],
    palette: Palette,
) -> Figures:
    sample, ranked, labels = evidence.sample, list(evidence.importance), _drawn_labels(evidence)
    # The test of each value that most windows reach.
    reach = evidence.flow.sum(axis=(1, 2)).round(9)
    nodes = program.trees[index].nodes
    thresholds = {nodes[n].value: nodes[n].threshold for n in np.argsort(-reach, kind="stable")[::-1]}
    top, trees = ranked[:_HISTOGRAMS], len(program.trees)
    pair = feature_figures.best_pair(sample, top) if len(top) > 1 else None
    worst = worst_logs(evidence.logs, evidence.suspects, max(_WORST // trees, 1))
    typical = evenly(typical_logs(evidence.logs), max(_TYPICAL // trees, 2))
    events_first = sorted(typical, key=lambda log: log.label not in evidence.examples.events)
    return Figures(
        [sample.classes[label] for label in labels],
        [
            (terms[v], feature_figures.histograms(sample, labels, v, terms[v], thresholds[v], palette))
            for v in top
        ],
        pair and feature_figures.scatter(sample, labels, pair, terms, palette),
        [terms[value] for value in ranked[:_CORRELATED]],
        feature_figures.correlation(sample, ranked[:_CORRELATED]),
        [
            (SENSOR_NAMES[sensor], chart)
            for sensor in program.sensors_read
            if (chart := signal_figures.spectra(program, evidence.examples, labels, sensor, palette))
        ],
        *_curves(program, tree, evidence),
        [Timeline(log, signal_figures.timeline(log.worst_pass, 1060, palette)) for log in worst],
        [Timeline(log, signal_figures.timeline(log.typical_pass, 520, palette)) for log in typical],
        [
            *(each for log in worst[:1] for each in _explained(log.worst_pass, wrong=True)),
            *(each for log in events_first[:1] for each in _explained(log.typical_pass, wrong=False)),
        ][: 2 if trees < 3 else 1],
    )
