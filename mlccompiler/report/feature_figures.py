"""Figures of a tree's features, and of the experiments on them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..learn.tree.histograms import entropy
from ..support.arrays import Floats
from .charts import Chart, Palette, Panel, Scale, shortened
from .experiments import Curve
from .sampling import WindowSample, evenly
from .terms import Term, number, percent

_BINS = 40
_RIDGE = 24
_DOTS = 900
_PAIR_BINS = 10
_LOG_RANGE = 30
# Shapes tell classes apart where colours do not: a ring, a square, a triangle and a cross.
SHAPES = (
    "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0",
    "m-2.3-2.3h4.6v4.6h-4.6z",
    "m0-3l3 5.3h-6z",
    "m-2.5-2.5l5 5m0-5l-5 5",
)


def _physical(sample: WindowSample, value: int, term: Term) -> Floats:
    return sample.values[:, value].astype(np.float64) / term.scale


def _scale_for(sample: WindowSample, values: Floats, title: str, unit: str) -> Scale:
    """Choose a scale that holds all but each class's outliers, logarithmic if they span magnitudes."""
    ends = np.array(
        [np.quantile(values[sample.truth == c], [0.01, 0.5, 0.99]) for c in np.unique(sample.truth)]
    )
    low, high = max(ends.min(), values[values > 0].min(initial=np.inf)), ends.max()
    log = bool(unit and values.min() >= 0 and high > _LOG_RANGE * max(low, ends[:, 1].min()))
    words = ", ".join(filter(None, [unit, "log scale" * log]))
    return Scale.around(
        [low, high] if log else ends, f"{title} ({words})" if title and words else title or words, log
    )


def histograms(
    sample: WindowSample, labels: Sequence[int], value: int, term: Term, threshold: float, palette: Palette
) -> Chart:
    """Draw a histogram of one feature for each class, scaled to its own tallest bar."""
    values = _physical(sample, value, term)
    x = _scale_for(sample, values, "", term.unit)
    edges = np.linspace(0, 1, _BINS + 1)
    if not term.dimension.power:  # whole counts share their bins evenly
        grain = max(int(np.gcd.reduce(values.astype(np.int64))), 1)
        step = np.ceil((x.high - x.low) / _BINS / grain) * grain
        edges = x.share(np.arange((np.floor(x.low / grain) - 0.5) * grain, x.high + step, step))
        edges, x = np.unique(edges), replace(x, title="count")
    chart = Chart(340, 58 + _RIDGE * len(labels), f"Histograms by class of the {term.title}")
    panel = Panel(chart, 92, 18, 232, _RIDGE * len(labels), x)
    for row, label in enumerate(labels):
        name, top = sample.classes[label], panel.top + row * _RIDGE
        counts = np.histogram(x.share(values[sample.truth == label]), edges)[0]
        ridge = Panel(
            chart, panel.left, top + 3, panel.width, _RIDGE - 3, Scale(0, 1), Scale(0, counts.max())
        )
        chart.add("path", "grid", d=f"M{panel.left} {ridge.bottom}h{panel.width}")
        ridge.line(np.repeat(edges, 2), np.r_[0, np.repeat(counts, 2), 0], f"area {palette[name]}")
        chart.text(panel.left - 6, ridge.bottom - 4, shortened(name, 12), "end ink")
    panel.x_axis()
    if x.low < threshold / term.scale < x.high:
        panel.rule(threshold / term.scale, term.exact(threshold))
    return chart


def _ranks(values: Floats) -> Floats:
    """Rank values from 0 to 1. Equal values share the middle of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places] / len(values))


def best_pair(sample: WindowSample, values: Sequence[int]) -> tuple[int, int]:
    """Pick the two features whose plane, cut into a grid, leaves the least doubt about the class."""
    bins = {v: (_ranks(sample.values[:, v].astype(np.float64)) * _PAIR_BINS).astype(int) for v in values}

    def doubt(pair: tuple[int, int]) -> float:
        cells = np.zeros((_PAIR_BINS, _PAIR_BINS, len(sample.classes)))
        np.add.at(cells, (bins[pair[0]], bins[pair[1]], sample.truth), 1)
        return round(float(entropy(cells * sample.weights).sum()), 9)

    return min(combinations(values, 2), key=doubt)


def scatter(
    sample: WindowSample,
    labels: Sequence[int],
    pair: tuple[int, int],
    terms: Sequence[Term],
    palette: Palette,
) -> Chart:
    columns = [_physical(sample, value, terms[value]) for value in pair]
    x, y = (
        _scale_for(sample, column, f"{terms[value].tag} {terms[value].title}", terms[value].unit)
        for value, column in zip(pair, columns, strict=True)
    )
    chart = Chart(520, 440, f"Windows by class: {y.title} against {x.title}")
    panel = Panel(chart, 68, 8, 440, 390, x, y)
    panel.y_axis()
    panel.x_axis()
    for label in labels:
        rows = evenly(np.flatnonzero(sample.truth == label).tolist(), _DOTS / len(labels))
        name = sample.classes[label]
        panel.dots(columns[0][rows], columns[1][rows], f"mark {palette[name]}", shape_of(name, palette))
    return chart


def shape_of(name: str, palette: Palette) -> str:
    return SHAPES[palette.places[name] % len(SHAPES)]


def correlation(sample: WindowSample, values: Sequence[int]) -> list[list[float]]:
    """Compute Spearman's rank correlations, with 0 for a value that never changes."""
    ranks = np.array([_ranks(sample.values[:, value].astype(np.float64)) - 0.5 for value in values])
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    return [[round(float((a * b).sum()), 2) + 0 for b in ranks] for a in ranks]


def curve(scores: Curve, title: str, own: float, own_label: str, reach: Sequence[float] = ()) -> Chart:
    """Plot scores, with a rule at `own`, where the program lies. The axis also holds `reach`."""
    xs, ys = np.transpose(scores.points)
    low = max(min(ys.min() - 0.02, ys.max() - 0.06), 0)
    y = Scale(low, min(ys.max() + 0.02, 1.0001), "score", show=lambda share: f"{number(share * 100)}%")
    chart = Chart(520, 250, f"Score against {title}")
    panel = Panel(chart, 60, 36, 444, 172, Scale.around([*xs, own, *reach], title, log=True, pad=0.08), y)
    panel.y_axis()
    panel.x_axis()
    replace(panel, top=18, height=190).rule(own, own_label)
    panel.line(xs, ys, "curve")
    panel.dots(xs, ys, "dot")
    taken = np.inf
    for x, at, share in reversed(list(zip(panel.across(xs), panel.up(ys), ys, strict=True))):
        if x < taken - 46:  # the room that a figure needs
            chart.text(taken := x, at - 9, percent(share), "middle ink halo")
    return chart
