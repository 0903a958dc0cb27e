"""Figures that could flatter: latency, leaks between logs, and programs of no use."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from synthetic import RATE, levels, options, recording, shaking, write_dataset

import mlccompiler as mlc
from mlccompiler.logs import find_copies
from mlccompiler.program.filter_design import design
from mlccompiler.scoring.latency import filter_memory, worst_latency

QUICK = ["--device", "lsm6dsox", "--effort", "fast", "--no-report"]


def built(recordings, **changes):
    return mlc.build(mlc.Dataset(recordings), options=options(**changes))


@settings(max_examples=30)
@given(st.sampled_from(["low_pass", "high_pass", "band_pass"]), st.floats(0.01, 0.2))
def test_a_filters_memory_covers_the_worst_input(shape, cutoff):
    edges = [cutoff, 2 * cutoff] if shape == "band_pass" else [cutoff]
    filter = design(shape, edges, 1, 1, mlc.Sensor.ACC, "xyz")
    b1, b2, b3, a2, a3, gain = filter.transfer.values()
    response = gain * lfilter([b1, b2, b3], [1, a2, a3], np.eye(1, 4000)[0])
    memory = filter_memory(filter)
    assert abs(response[memory + 1 :]).sum() <= 2**-11 < abs(response[memory:]).sum()


@pytest.mark.parametrize("kind", ["energy", "zero_crossings", "peaks"])
@pytest.mark.parametrize("counter", [0, 2])
def test_no_change_shows_later_than_the_worst_case(kind, counter):
    band = design("band_pass", [1, 2], 1, RATE, mlc.Sensor.ACC, "xyz")
    signal = mlc.Signal(mlc.Sensor.ACC, mlc.Axis.Z, 0)
    feature = mlc.Feature(mlc.FeatureKind(kind), signal, threshold=0.003 * (kind != "energy"))
    tree = mlc.Tree([mlc.Node(0, 0.001, mlc.Leaf(1), mlc.Leaf(4))], end_counters=(counter, counter))
    program = mlc.Program(
        "LSM6DSOX", RATE, 8, mlc.SensorSettings(RATE, 4), filters=[band], features=[feature], trees=[tree]
    )
    delays = []
    for change in range(200, 216):
        acc = shaking(change, 1.5, 20, hertz=1.4, gravity=0)
        acc[change:] = 0
        run = mlc.simulate(program, recording(acc, None))
        delays.append(run.times[np.flatnonzero(run.outputs[:, 0] == 4)[-1] + 1] - change / RATE)
    assert (counter + 2) * 8 / RATE < max(delays) <= worst_latency(program)


@pytest.mark.parametrize("seconds", [0.8, 2, 3.5])
def test_max_latency_binds_the_bound(examples, seconds):
    metrics = mlc.build(examples / "activity", options=options(max_latency=seconds)).metrics
    assert 0 < metrics.trees[0].typical_delay < metrics.worst_latency <= seconds
    assert metrics.balanced_accuracy > 0.9


def test_pinned_features_that_remember_too_long_are_refused():
    slow = {"slow": {"kind": "low_pass", "input": "acc_v", "cutoff": 0.2}}
    features = {"level": {"kind": "mean", "input": "acc_v", "filter": "slow"}}
    with pytest.raises(mlc.MlcError, match="--max-latency is 2 s"):
        built(levels().recordings, filters=slow, features=features, max_latency=2)


def characters(logs=8):
    """Every log has a character of its own, and none says anything of its class."""
    random = np.random.default_rng(0)
    return [
        recording(shaking([n, ord(label)], random.uniform(0.05, 0.5), 12, random.uniform(1, 9)), label, n)
        for label in "ab"
        for n in range(logs)
    ]


def cut(log, rows, **changes):
    return replace(log.sliced(rows), name=f"cut {log.name}", fingerprint="", **changes)


@pytest.mark.parametrize("rows", [slice(1, None), slice(40, 200), slice(150, None)])
def test_logs_that_overlap_stay_on_one_side_of_the_split(rows):
    logs = [each.sliced(slice(250)) for each in characters()] + [cut(each, rows) for each in characters()]
    assert len(find_copies(mlc.Dataset(logs))) == 16
    for fold in built(logs, window="1s", allow_poor=True).held_out[0]:
        names = [each.recording.name for each in fold.examples.items]
        assert len(names) == 2 * len({name.removeprefix("cut ") for name in names})


@pytest.mark.parametrize(("step", "gain"), [(1, 1), (10, 1), (1000 / 980.665, 9.81 / 9.80665)])
def test_a_copy_with_fewer_digits_is_found(step, gain):
    logs = [shaking(n, 0.3, 30, hertz=1 + n).round(4) for n in range(8)]
    copies = [np.round(acc[5:] * 1000 * gain / step) * step / 1000 for acc in logs]
    found = find_copies(mlc.Dataset(recording(acc, "a", n) for n, acc in enumerate(logs + copies)))
    assert sorted(found) == [[f"a/{n}.csv", f"a/{n + 8}.csv"] for n in range(8)]


def test_logs_of_one_steady_machine_are_no_copies():
    random, hum = np.random.default_rng(0), 0.5 * np.sin(np.arange(600)[:, None] * [0.7, 1.1, 1.7])
    logs = [(hum + random.normal(0, 0.002, hum.shape)).round(3 + n % 2) for n in range(8)]
    assert find_copies(mlc.Dataset(recording(acc, "a", n) for n, acc in enumerate(logs))) == []


def test_a_scrap_of_a_log_does_not_limit_the_window(caplog):
    caplog.set_level(logging.INFO, "mlccompiler")
    logs = levels().recordings
    for samples in (8, 14):
        result = built([*logs, recording(shaking(50, 0.01)[:samples], "calm", 9)])
        assert result.metrics.search[0].window == built(logs).metrics.search[0].window
    assert "calm/9.csv is too short" in caplog.text


def test_a_trimmed_copy_under_test_is_not_trained_on():
    logs = levels().recordings
    result = built([*logs, cut(logs[0], slice(7, -9), split="test")])
    assert logs[0].name not in {e.recording.name for fold in result.held_out[0] for e in fold.examples.items}


def test_logs_of_a_quiet_sensor_are_no_copies():
    random = np.random.default_rng(0)
    still = [(random.normal([0, 0, 1000], 0.6, (20_000, 3)).round() / 1000) for _ in range(12)]
    assert find_copies(mlc.Dataset(recording(acc, "still", n) for n, acc in enumerate(still))) == []


def test_two_logs_a_class_give_a_true_estimate():
    logs = [
        recording(
            shaking([n, degrees], 0, 30, gravity=(np.sin(np.radians(degrees)), 0, 1)), f"at {degrees}", n
        )
        for degrees in (0, 6, 12)
        for n in range(2)
    ]
    metrics = built(logs).metrics
    assert (metrics.trees[0].split.folds, metrics.balanced_accuracy) == (2, 1)


@pytest.mark.parametrize("rates", [(23.6, 28.4), (26, 28)])
def test_a_rate_within_the_tolerance_is_no_class(rates):
    def tone(seed, rate):
        random, time = np.random.default_rng(seed), np.arange(600)[:, None] / rate
        return (0, 0, 1) + 0.3 * np.sin(2 * np.pi * 4 * time + random.uniform(0, 6, 3))

    logs = [recording(tone([n, i], r), f"c{i}", n, rate=r) for i, r in enumerate(rates) for n in range(8)]
    assert built(logs, allow_poor=True).metrics.balanced_accuracy < 0.65


def test_scores_on_groups_and_logs_that_training_saw_say_so(mlcc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, each in enumerate(levels(6).recordings):
        name = f"{'train' if number % 6 < 4 else 'test'}/{each.label}/{'pqrsrt'[number % 6]}/1.csv"
        write_dataset(Path("data"), mlc.Dataset([replace(each, name=name)]))
    assert "the groups r were seen in training" in mlcc("build", "data", *QUICK).out
    for command in ("evaluate out", "report out", "verify out --min-accuracy 0.5"):
        assert "the groups r were seen in training" in mlcc(*command.split(), "data/test").err
    assert "The groups r were seen in training" in Path("report.html").read_text("utf-8")
    assert "8 of these 8 logs were seen" in mlcc("evaluate", "out/mlc.ucf", "data/train").err


def test_smoothing_has_figures_only_where_the_shipped_program_smooths(mlcc, tmp_path):
    data = write_dataset(tmp_path / "data", levels())
    printed = mlcc("build", data, *QUICK, "--no-meta", "-o", tmp_path / "out").out
    assert "tree alone" in printed and "meta-classifier" not in printed


@pytest.mark.parametrize(
    ("logs", "arguments", "fault", "cause"),
    [
        (characters, [], "no better than chance", "Check the labels"),
        (lambda: levels(a=0.01, b=0.1, c=0.4).recordings, ["--max-nodes", 1], "never give", "too few nodes"),
    ],
)
def test_a_useless_program_exits_with_1_and_leaves_the_folder(mlcc, tmp_path, logs, arguments, fault, cause):
    out = tmp_path / "out"
    command = ["build", write_dataset(tmp_path / "data", mlc.Dataset(logs())), *QUICK, *arguments, "-o", out]
    message = mlcc(*command, status=1).err
    assert fault in message and cause in message and not out.exists()
    mlcc(*command, "--allow-poor")
    before = (out / "mlc.ucf").read_bytes()
    mlcc(*command, "--window", 20, status=1)
    assert (out / "mlc.ucf").read_bytes() == before


def test_what_build_passes_over_is_passed_over_by_evaluate_and_verify(mlcc, tmp_path):
    data, out = write_dataset(tmp_path / "data", levels()), tmp_path / "out"
    rows = [f"{n / RATE + n // 20:.4f},{n % 7},0,1000" for n in range(300)]
    (data / "calm/gaps.csv").write_text("\n".join(["time[s],ax[mg],ay[mg],az[mg]", *rows]))
    commands = [("build", data, *QUICK, "--window", "1s", "-o", out), ("evaluate", out, data)]
    for command in [*commands, ("verify", out, data, "--min-accuracy", 1)]:
        assert "calm/gaps.csv has 14 gaps that leave no whole window" in mlcc(*command).err


def test_the_external_sensor_is_read_only_when_it_is_named(caplog):
    caplog.set_level(logging.INFO, "mlccompiler")
    logs = [
        replace(each, samples={**each.samples, mlc.Sensor.EXTERNAL: np.full((len(each), 3), field, "f4")})
        for each in levels(calm=0.1, shaken=0.13).recordings
        for field in [100 if each.label == "calm" else 400]
    ]
    assert built(logs, allow_poor=True).program.external is None and "--sensors acc,ext" in caplog.text
    assert built(logs, sensors="acc,ext").program.external
