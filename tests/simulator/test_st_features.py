"""The simulator against the features and outputs that ST published, with the habits of ST's tools."""

import re

import numpy as np
import pytest
from corpus_index import PAIRS
from exact_model import window_features

import mlccompiler as mlc
from mlccompiler.simulator import run, to_inputs
from mlccompiler.simulator.features import compute_features
from mlccompiler.simulator.signals import compute_signals

SENSORS = {"ACC": mlc.Sensor.ACC, "MAG": mlc.Sensor.EXTERNAL}
KINDS = {"ZERO_CROSSING": "zero_crossings", "PEAK_DETECTOR": "peaks"}


def rows_by_position(path, sensor):
    """Samples in milli-units, read as ST's tools do: by position, with 0 for what a torn line lacks."""
    lines = path.read_text("latin-1").splitlines()
    heading = re.compile(r"(a|acc)_?x ?\[(m?g)\]" if sensor == "ACC" else r"(m)_x \[(mG)\]", re.IGNORECASE)
    top = next(number for number, line in enumerate(lines) if heading.search(line))
    separator = "\t" if "\t" in lines[top] else ","
    found = heading.search(lines[top])
    first = lines[top][: found.start()].count(separator)
    cells = [[*line.split(separator)[first:], "", "", ""][:3] for line in lines[top + 1 :] if line.strip()]
    return np.array([[float(cell.strip() or 0) for cell in row] for row in cells]) * (
        1000 if found[2] == "g" else 1
    )


def program_of(pair):
    def signal(entry):
        sensor, axis = entry["input"].split("_")
        return mlc.Signal(SENSORS[sensor], mlc.Axis(axis.lower()), entry.get("filter"))

    def filter_of(entry):
        source = signal(entry)
        if entry["type"] == "HP":
            return mlc.Filter(mlc.FilterKind.HIGH_PASS, source.sensor, source.axis)
        coefficients = entry["a2"], entry["a3"], entry["gain"]
        return mlc.Filter(mlc.FilterKind.BAND_PASS, source.sensor, source.axis, coefficients)

    features = [
        mlc.Feature(
            mlc.FeatureKind(KINDS.get(entry["type"], entry["type"].lower())), signal(entry), entry["abs"]
        )
        for entry in pair["features"]
    ]
    acc = mlc.SensorSettings(pair["mlc_rate_hz"], pair["full_scales"]["acc_g"])
    filters = [filter_of(entry) for entry in pair["filters"]]
    return mlc.Program(pair["device"], acc.rate, pair["window"], acc, filters=filters, features=features)


def long_first_window(program, signals):
    """One sample too many in the first window, which is still scaled as if it were not."""
    first = []
    for feature in program.features:
        samples = signals.table[: program.window + 1, signals.columns[feature.signal]].tolist()
        value = next(window_features(samples, len(samples), 0.0, program.window))[feature.kind]
        first.append(abs(value) if feature.absolute else value)
    starts = np.arange(program.window + 1, len(signals.table) - program.window + 1, program.window)
    return np.vstack([first, compute_features(program.features, signals, program.window, starts)])


def test_all_pairs_are_covered():
    assert sum(pair["match"]["cells"] for pair in PAIRS.values()) == 39139


@pytest.mark.parametrize("name", PAIRS)
def test_every_cell_is_exact(corpus, name):
    pair = PAIRS[name]
    program, habits = program_of(pair), pair["framing"]
    sensor = pair["features"][0]["input"].split("_")[0]
    tables = []
    for number, log in enumerate(pair["logs"]):
        samples = rows_by_position(corpus / pair["repo"] / log["path"], sensor).astype(np.float32)
        inputs = to_inputs(program, {SENSORS[sensor]: samples}, clip=False)
        table = run(program, inputs).features
        windows = len(table) - habits["drop_last_window"]
        if number and habits["long_first_window_after_first_log"]:
            signals = compute_signals([f.signal for f in program.features], program.filters, inputs)
            table = long_first_window(program, signals)
        tables.append(table[habits["drop_first_windows"] : windows])

    data = re.split(
        "@data", (corpus / pair["repo"] / pair["arff"]).read_text("latin-1"), flags=re.IGNORECASE
    )[1]
    published = np.float16([line.split(",")[: len(program.features)] for line in data.strip().splitlines()])
    assert published.size == pair["match"]["cells"]
    np.testing.assert_array_equal(np.vstack(tables), published)


def test_example_8_spends_the_samples_in_each_class_that_st_reports_from_a_sensor(corpus):
    folder = corpus / "STMems_Machine_Learning_Core/configuration_examples/example_8_stedgeai"
    program = mlc.load(folder / "output/har_tutorial.ucf")
    held = []
    for log in sorted(folder.glob("data_validate/*/*.txt")):
        counts = np.loadtxt(log, skiprows=1, usecols=(0, 1, 2))
        outputs = run(program, to_inputs(program, {mlc.Sensor.ACC: counts * 0.244})).outputs[:, 0]
        # An output appears on the last sample of its window and holds until the next.
        held += np.repeat(outputs, program.window)[: len(counts) - program.window + 1].tolist()
    assert [held.count(code) for code in (1, 4, 8, 12)] == [4743, 4928, 5367, 6175]
