"""Figures of the signals themselves: spectra, timelines and heat maps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..devices import SENSOR_NAMES
from ..program import Program, Sensor
from ..support.arrays import Float16s, Floats, Indices
from ..tasks.task import Examples
from .charts import Chart, Palette, Panel, Scale, shortened
from .explanation import Explanation
from .failures import Pass
from .sampling import evenly
from .terms import SIGNAL_UNITS, gains, passband

_SEGMENT = 256
_SHORTEST_SEGMENT = 8
_SEGMENTS = 120
_SPECTRUM_RANGE = 1e8
_WINDOW_WIDTH = 34
_LEFT = 64
_TRACE, _STRIP, _GAP = 76, 17, 10


def _density(examples: Examples, label: int, sensor: Sensor, length: int, rate: float) -> Floats:
    """Estimate a class's power spectrum by Welch's method, summed over the axes, around its events if any."""
    places = []
    own = [each for each in examples.items if each.label == label and len(each.recording) >= length]
    for each in evenly(own, _SEGMENTS):
        last = len(each.recording) - length
        firsts = [min(max(each.event.peak - length // 2, 0), last)] if each.event else None
        places += [(each, first) for first in firsts or evenly(range(0, last + 1, length // 2), _SEGMENTS)]
    segments = np.array(
        [each.recording.samples[sensor][first : first + length] for each, first in evenly(places, _SEGMENTS)],
        np.float64,
    )
    taper = np.hanning(length + 1)[:-1, None]
    waves = np.fft.rfft((segments - segments.mean(axis=1, keepdims=True)) / 1000 * taper, axis=1)[:, 1:]
    return np.asarray((np.abs(waves) ** 2).sum(axis=2).mean(axis=0) * 2 / rate / (taper**2).sum())


def _responses(panel: Panel, program: Program, sensor: Sensor) -> None:
    """Draw a lane for the gain of each shape of filter on the sensor."""
    frequencies = np.geomspace(panel.x.low, panel.x.high, 100)
    for lane, (name, gain) in enumerate(_filter_shapes(program, sensor, frequencies).items()):
        own = replace(panel, top=4 + lane * 22, height=18, y=Scale(0, 1))
        own.line(np.r_[frequencies[0], frequencies, frequencies[-1]], np.r_[0, gain, 0], "response")
        left = gain[0] < gain[-1] or gain.argmax() > len(gain) / 2
        x, side = (own.left + 4, "start") if left else (own.left + own.width - 4, "end")
        panel.chart.text(x, own.bottom - 5, name, f"{side} ink halo")


def _filter_shapes(program: Program, sensor: Sensor, frequencies: Floats) -> dict[str, Floats]:
    own = (each for each in program.filters if each.sensor == sensor)
    shapes = {passband(each, program.rate): gains(each, frequencies, program.rate) for each in own}
    return dict(sorted(shapes.items(), key=lambda shape: int(shape[1].argmax())))


def spectra(
    program: Program, examples: Examples, labels: Sequence[int], sensor: Sensor, palette: Palette
) -> Chart | None:
    """Draw each class's spectrum, or nothing where the logs are too short to have one."""
    lengths = {
        label: max(own)
        for label in labels
        if (own := [len(each.recording) for each in examples.items if each.label == label])
    }
    length, rate = min([_SEGMENT, *lengths.values()]), program.rate
    if length < _SHORTEST_SEGMENT or not lengths:
        return None
    densities = {label: _density(examples, label, sensor, length, rate) for label in lengths}
    top = max(*(density.max() for density in densities.values()), 1e-12)
    bottom = max(min(density.min() for density in densities.values()), top / _SPECTRUM_RANGE)
    frequencies = np.arange(1, length // 2 + 1, dtype=np.float64) * rate / length
    x = Scale(frequencies[0], rate / 2, "frequency (Hz)", log=True)
    y = Scale.around([bottom, top], f"power ({SIGNAL_UNITS[sensor]}²/Hz)", log=True)
    lanes = 22 * len(_filter_shapes(program, sensor, frequencies))
    chart = Chart(520, 280 + lanes, f"Spectra by class of the {SENSOR_NAMES[sensor]}")
    panel = Panel(chart, 68, 10 + lanes, 440, 228, x, y)
    _responses(panel, program, sensor)
    if lanes:
        chart.text(panel.left - 6, lanes / 2 + 8, "filters", "end")
    panel.y_axis()
    panel.x_axis()
    for label, density in densities.items():
        panel.line(frequencies, density, f"spectrum {palette[examples.classes[label]]}")
    return chart


def _traces(frame: Panel, times: Floats, samples: Mapping[Sensor, Float16s]) -> float:
    """Draw a panel for each sensor, from the top of `frame` down, and say where they end."""
    top = frame.top
    for sensor, rows in samples.items():
        values = rows.astype(np.float64) / 1000
        y = Scale.around(values, f"{sensor} ({SIGNAL_UNITS[sensor]})")
        panel = replace(frame, top=top, height=_TRACE, y=y)
        panel.y_axis()
        at = times
        if len(values) > 1.5 * frame.width:  # the extremes of each few samples, so that no spike is lost
            firsts = np.linspace(0, len(values), int(frame.width * 0.6), endpoint=False, dtype=int)
            extremes = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
            at, values = np.repeat(times[firsts], 2), np.stack(extremes, axis=1).reshape(-1, 3)
        for axis in (2, 1, 0):
            panel.line(at, values[:, axis], f"trace {'xyz'[axis]}")
        top += _TRACE + _GAP
    return top


def _class_strip(
    panel: Panel, title: str, edges: Floats, names: Sequence[str | None], palette: Palette
) -> None:
    panel.chart.text(panel.left - 6, panel.bottom - 4, title, "end ink")
    panel.span(panel.x.low, panel.x.high, "blank")
    first = 0
    for name, run in groupby(names):
        stop = first + len(list(run))
        if name is not None:
            panel.span(edges[first], edges[stop], f"band {palette[name]}")
            left, right = panel.across(edges[[first, stop]])
            if (room := int((right - left - 6) / 7.2)) >= min(len(name), 11):
                panel.chart.text(left + 4, panel.bottom - 4, shortened(name, room), f"on {palette[name]}")
        first = stop


def _rows_to_show(run: Pass, most: int) -> Indices:
    """Pick the windows with the most errors, else those around the event, else the first."""
    rows = np.array(run.rows)
    marks = run.wrong if len(run.wrong) else rows[run.predictions.windows.near[rows]]
    first = 0
    if len(marks):
        ends = np.searchsorted(marks, marks + most)
        best = int((ends - np.arange(len(marks))).argmax())
        first = (marks[best] + marks[ends[best] - 1] + 1 - most) // 2 - rows[0]
    first = max(min(first, len(rows) - most), 0)
    return rows[first : first + most]


def _seconds(first: float, last: float) -> Scale:
    return Scale(first, last, "seconds into the log")


def timeline(run: Pass, width: int, palette: Palette) -> Chart:
    """Draw the signals, and below them each window's label, the tree's result and the output register."""
    predictions, recording = run.predictions, run.example.recording
    rows, clock = _rows_to_show(run, width // _WINDOW_WIDTH), recording.clock
    bounds = np.clip(
        np.r_[predictions.windows.starts[rows], predictions.windows.ends[rows[-1]]], 0, len(recording)
    )
    first, stop, edges = int(bounds[0]), int(bounds[-1]), recording.start + bounds / clock
    sensors, classes = predictions.program.sensors_read, predictions.examples.classes
    height = 48 + len(sensors) * (_TRACE + _GAP) + 3 * (_STRIP + 3)
    chart = Chart(width, height, f"Signals and classes over time in {recording.name or 'a log'}")
    frame = Panel(chart, _LEFT, 6, width - _LEFT - 14, height - 48, _seconds(edges[0], edges[-1]))
    samples = {sensor: recording.samples[sensor][first:stop] for sensor in sensors}
    top = _traces(frame, recording.start + np.arange(first, stop) / clock, samples)
    for title, labels in {
        "label": predictions.windows.truth,
        "tree": predictions.predicted,
        "output": predictions.smoothed,
    }.items():
        names = [classes[label] if 0 <= label < len(classes) else None for label in labels[rows].tolist()]
        _class_strip(replace(frame, top=top, height=_STRIP), title, edges, names, palette)
        top += _STRIP + 3
    frame.x_axis()
    return chart


def _heat(panel: Panel, edges: Floats, heat: Floats) -> None:
    first = 0
    for level, run in groupby(np.round(heat**0.7 * 20).tolist()):
        stop = first + len(list(run))
        if level:
            panel.span(edges[first], edges[stop], "heat", fill_opacity=level / 20)
        first = stop


def heat_map(explanation: Explanation) -> Chart:
    """Draw the signals, the heat of each test on the path, and that of all together."""
    times, steps = explanation.times, explanation.steps
    step = (explanation.end - times[0]) / len(times)
    edges = np.r_[times, explanation.end] - step / 2
    traces = len(explanation.samples) * (_TRACE + _GAP)
    height = 66 + traces + (_STRIP + 6) + 14 * len(steps)
    chart = Chart(1060, height, "A heat map of the samples that decided the window")
    frame = Panel(chart, _LEFT, 22, 982, height - 62, _seconds(edges[0], edges[-1]))
    _heat(replace(frame, height=traces - _GAP), edges, explanation.heat**2 * 0.3)
    top = _traces(frame, times, explanation.samples)
    lanes = [("all tests", explanation.heat, _STRIP + 3)]
    lanes += [(f"test {count}", each.heat, 12) for count, each in enumerate(steps, start=1)]
    for title, heat, thickness in lanes:
        lane = replace(frame, top=top, height=thickness)
        lane.span(edges[0], edges[-1], "blank")
        _heat(lane, edges, heat)
        chart.text(_LEFT - 6, top + thickness / 2 + 4, title, "end ink")
        top += thickness + 2
    if times[0] < explanation.start - step / 2:
        frame.rule(explanation.start - step / 2)
        at = float(frame.across(explanation.start - step / 2))
        chart.text(at - 6, 14, "before", "end")
        chart.text(at + 6, 14, "the window", "start ink")
    frame.x_axis()
    return chart
