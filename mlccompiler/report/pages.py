"""The pages: a report on a build or a configuration, and the explanation of a window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..devices import RANGE_UNITS, SENSOR_NAMES, get_device
from ..logs import Dataset
from ..pipeline.evaluation import tasks_to_score
from ..pipeline.metrics import Metrics, TreeMetrics, describe
from ..pipeline.options import BuildOptions
from ..pipeline.provenance import note_seen_in_training
from ..pipeline.training import Build
from ..program import Program, Tree
from ..scoring.matching import predict_tasks
from ..scoring.predictions import EVENT_PHASES, Predictions
from ..scoring.scores import Score, score
from ..scoring.smoothing import RUN_SECONDS
from ..simulator import require_simulable
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from ..support.progress import track
from ..version import VERSION
from .advice import next_steps, verdict
from .charts import Palette, shortened
from .evidence import Evidence, gather
from .explanation import Explanation
from .failures import Suspect
from .feature_figures import shape_of
from .flow import Chain, flowchart
from .sections import Explained, Figures, draw_figures
from .signal_figures import heat_map
from .terms import class_of, counted, number, percent, terms_of


@dataclass(frozen=True)
class Report:
    """The page, and for each tree the score that it shows (None without logs) and the suspect logs."""

    html: bytes = field(repr=False)
    scores: tuple[Score | None, ...]
    suspects: tuple[tuple[Suspect, ...], ...]


@dataclass(frozen=True)
class _Section:
    """What the template needs of one tree. `classes` has each one's code, name and end counter."""

    number: int
    metrics: TreeMetrics
    classes: list[tuple[int, str, int]]
    chain: Chain
    evidence: Evidence | None
    figures: Figures | None


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("mlccompiler.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"percent": percent, "number": number, "counted": counted, "shortened": shortened}
    return environment


def _render(template: str, palette: Palette, **context: object) -> bytes:
    page = _environment().get_template(template)
    text = page.render(context, palette=palette, shape=partial(shape_of, palette=palette), version=VERSION)
    return text.encode(errors="replace")  # undecodable file names hold lone surrogates


def _classes(program: Program, tree: Tree) -> list[tuple[int, str, int]]:
    device, ends = get_device(program.device), dict(enumerate(tree.end_counters))
    codes = sorted({*tree.results, *dict(tree.labels)})
    return [(code, class_of(tree, code), ends.get(device.subgroup(code), 0)) for code in codes]


def _palette(program: Program) -> Palette:
    return Palette([n for tree in program.trees for n in sorted(n for _, n, _ in _classes(program, tree))])


def _inputs(program: Program) -> list[str]:
    settings = {sensor: program.settings(sensor) for sensor in program.sensors}
    return [
        f"{SENSOR_NAMES[sensor]} ±{own.range:g} {RANGE_UNITS[sensor]}" if own else SENSOR_NAMES[sensor]
        for sensor, own in settings.items()
    ]


def _obstacle(program: Program) -> str:
    """Say why the program cannot be scored, or give ""."""
    if not program.trees:
        return "the configuration has no decision tree"
    try:
        require_simulable(program)
    except MlcError as error:
        return error.cause
    return ""


def _report(
    program: Program,
    metrics: Metrics,
    folds: Sequence[Sequence[Predictions]],
    scores: Sequence[Score | None],
    command: str,
    seen: str | None = None,
) -> Report:
    terms, palette, sections = terms_of(program), _palette(program), []
    for index, own in enumerate(track(metrics.trees, "drawing the report")):
        tree, scored = program.trees[index], scores[index]
        evidence = gather(program, tree, own, folds[index], scored, metrics.search) if scored else None
        chain = flowchart(tree, terms, evidence.flow if evidence else None, scored.classes if scored else ())
        figures = draw_figures(program, index, own, evidence, terms, palette) if evidence else None
        sections.append(_Section(index + 1, own, _classes(program, tree), chain, evidence, figures))
    known = [section.evidence for section in sections]
    html = _render(
        "report.html.j2",
        palette,
        command=command,
        seen=seen,
        program=program,
        metrics=metrics,
        inputs=_inputs(program),
        terms=terms,
        sections=sections,
        steps=next_steps(metrics, known, _obstacle(program)),
        verdict=verdict,
        phases=min(EVENT_PHASES, program.window),
        run_seconds=RUN_SECONDS,
    )
    return Report(html, tuple(scores), tuple(tuple(each.suspects) if each else () for each in known))


def make_report(
    source: Build | Program,
    data: StrPath | Dataset | None = None,
    options: BuildOptions | None = None,
    *,
    config: StrPath | None = None,
) -> Report:
    """Render the report as one HTML page that opens offline.

    A `Build` is shown with its held-out scores. With `data`, the program is scored on those logs, as
    `evaluate` does with the same `options` and `config`. A program that cannot be simulated is shown without
    scores.
    """
    if isinstance(source, Build) and data is None and any(source.held_out):
        scores = [tree.held_out for tree in source.metrics.trees]
        return _report(source.program, source.metrics, source.held_out, scores, "build")
    program = source.program if isinstance(source, Build) else source
    folds: Sequence[Predictions | None] = [None] * len(program.trees)
    seen = None
    if data is not None and (obstacle := _obstacle(program)):
        notes.info("the logs are not read, and the report has no scores: %s", obstacle)
    elif data is not None:
        tasks = tasks_to_score(program, data, options)
        seen = note_seen_in_training(config, tasks)
        folds = predict_tasks(program, tasks)
        named = zip(program.trees, next(filter(None, folds)).program.trees, strict=True)
        program = replace(program, trees=tuple(replace(tree, labels=own.labels) for tree, own in named))
    # Registers keep no names of features, so the predictions get them back.
    own = [[replace(predictions, program=program)] if predictions else [] for predictions in folds]
    scores = [score(each) if each else None for each in own]
    return _report(program, describe(program), own, scores, "report", seen)


def render_explanations(program: Program, explanations: Sequence[Explanation]) -> bytes:
    """Render what `explain` gave as an HTML page."""
    explained = [Explained(each, heat_map(each)) for each in explanations]
    return _render(
        "explain.html.j2", _palette(program), command="explain", program=program, explained=explained
    )
