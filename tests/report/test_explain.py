import json
from dataclasses import replace

import numpy as np
import pytest
from report.pages import RATE, WINDOW, Page, on_x, one_test, spiked
from synthetic import options, recording, shaking, write_log

import mlccompiler as mlc
from mlccompiler.program.filter_design import design

BAND = design("band_pass", [1, 4], 1, RATE, mlc.Sensor.ACC, "xyz")
PEAK_TO_PEAK = one_test(on_x("peak_to_peak"), 1.5)
DETECTORS = {
    "peak_to_peak": PEAK_TO_PEAK,
    "maximum": one_test(on_x("maximum"), 1.5),
    "variance": one_test(on_x("variance"), 0.08),
    "crossings": one_test(on_x("zero_crossings", threshold=1), 0.5),
    "filtered energy": one_test(on_x("energy", filter=0), 0.7, [BAND]),
}


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("at", [5, 104, 123, 150])
def test_the_heat_map_peaks_at_a_planted_spike(name, at):
    (window,) = mlc.explain(DETECTORS[name], recording(spiked(at), "spike"), at / RATE)
    assert window.label == "spike"
    assert window.peak == pytest.approx(at / RATE)
    assert window.heat[abs(window.times - window.peak) > 0.2].max() < 0.25


def test_a_trained_tree_finds_the_spike_too():
    logs = [recording(spiked(60 + 17 * n), "spike", n) for n in range(8)]
    logs += [recording(spiked(0)[1 + n :], "calm", n) for n in range(8)]
    program = mlc.build(mlc.Dataset(logs), options=options(events=["spike"], window=WINDOW)).program
    (window,) = mlc.explain(program, recording(spiked(131), "spike"), 131 / RATE)
    assert (window.label, window.peak) == ("spike", pytest.approx(131 / RATE))


def test_a_filter_remembers_a_spike_from_the_window_before():
    program = one_test(on_x("maximum", filter=0), 0.3, [BAND])
    (window,) = mlc.explain(program, recording(spiked(103), "spike"), 5)
    assert (window.label, window.start) == ("spike", 4)
    assert window.peak == pytest.approx(103 / RATE)


def test_no_sample_stands_out_where_the_level_decides():
    log = recording(shaking(0, 0, gravity=(1, 0, 0)), "upright")
    assert mlc.explain(one_test(on_x("mean"), 0.5), log, 5)[0].peak is None


def test_every_window_agrees_with_simulate():
    program = DETECTORS["filtered energy"]
    program = replace(program, trees=(replace(program.trees[0], end_counters=(1, 1)),))
    log, names = recording(spiked(123), "spike"), {0: None, 1: "calm", 4: "spike"}
    simulation = mlc.simulate(program, log)
    for row, end in enumerate(simulation.times):
        (window,) = mlc.explain(program, log, end - 0.5)
        (step,) = window.steps
        assert (window.end, window.result) == (end, simulation.results[row, 0])
        assert window.output == names[simulation.outputs[row, 0]]
        assert step.value == simulation.features[row, 0]
        assert step.margin == abs(step.value - step.threshold)
        assert step.at_most == (window.label == "calm") == (step.otherwise == "spike")


@pytest.mark.parametrize("rate", [24, 28, 104])
def test_times_are_those_of_the_log(rate):
    program = one_test(on_x("maximum"), 0.5)
    (window,) = mlc.explain(program, recording(spiked(40 * rate, 50, rate), "spike", rate=rate), 40)
    assert (window.label, window.peak) == ("spike", pytest.approx(40, abs=0.02))


def test_stretches_after_a_gap_keep_their_times():
    first, second = recording(spiked(5), "spike"), replace(recording(spiked(60), "spike"), start=100)
    assert mlc.explain(PEAK_TO_PEAK, [first, second], 102.5)[0].peak == pytest.approx(100 + 60 / RATE)
    with pytest.raises(mlc.MlcError, match=r"from 100\.00 to 110\.00 s"):
        mlc.explain(PEAK_TO_PEAK, [first, second], 90)


@pytest.fixture
def files(tmp_path):
    mlc.save(PEAK_TO_PEAK, tmp_path / "mlc.ucf")
    return tmp_path / "mlc.ucf", write_log(tmp_path / "log.csv", spiked(130))


def test_the_command(mlcc, files, tmp_path):
    out = mlcc("explain", *files, "--at", "4,5 s", "-o", tmp_path / "why.html").out
    assert out.startswith("4.00 to 6.00 s: the tree gives spike")
    assert "peak-to-peak of acc X" in out and ">  1.5 g" in out
    assert out.split("|")[1].index("@") == 130 - 104
    page = Page((tmp_path / "why.html").read_bytes()).check()
    assert "The sample at 5.00 s decided most" in page.text
    (tree,) = json.loads(mlcc("explain", *files, "--at", 5, "--json").out)["trees"]
    assert tree["times"][np.argmax(tree["heat"])] == pytest.approx(5, abs=1e-3)


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("11", "no whole window at 11 s"),
        ("-1", "is not a time from 0"),
        ("nan", "is not a time"),
        ("soon", "not a time"),
    ],
)
def test_a_time_outside_the_log_is_refused(mlcc, files, at, cause):
    assert cause in mlcc("explain", *files, f"--at={at}", status=2).err


def test_a_short_log_is_refused(mlcc, files):
    write_log(files[1], spiked(3, seconds=1))
    assert "too short" in mlcc("explain", *files, "--at", 0, status=2).err
