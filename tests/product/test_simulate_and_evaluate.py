import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from synthetic import levels, recording, shaking, write_dataset, write_log

import mlccompiler as mlc
from mlccompiler.scoring.predictions import predict
from mlccompiler.scoring.scores import accuracy_of
from mlccompiler.simulator import smooth
from mlccompiler.tasks.task import Task, prepare

Z = mlc.Signal(mlc.Sensor.ACC, mlc.Axis.Z)
TREE = mlc.Tree([mlc.Node(0, 0.5, mlc.Leaf(0), mlc.Leaf(4))], [(0, "=calm"), (4, "shaken")], (1, 1))
PROGRAM = mlc.Program(
    "lsm6dsox",
    26,
    26,
    mlc.SensorSettings(26, 2),
    features=[mlc.Feature(mlc.FeatureKind.PEAK_TO_PEAK, Z)],
    trees=[TREE],
)


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlc.save(PROGRAM, "c.ucf")


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_simulate_writes_results_outputs_and_labels_from_reset(mlcc):
    write_log(Path("a.csv"), np.r_[shaking(0, 0.01, 3), shaking(1, 0.5, 2.5)])
    mlcc("simulate", "c.ucf", "a.csv", "-o", "r.csv")
    table = rows("r.csv")
    assert list(table[0]) == ["log", "time", "result1", "output1", "label1"]
    assert [(float(r["time"]), r["result1"], r["output1"], r["label1"]) for r in table] == [
        (1, "0", "0", ""),  # the register reads 0 before the first decision
        (2, "0", "0", "'=calm"),
        (3, "0", "0", "'=calm"),
        (4, "4", "0", "'=calm"),
        (5, "4", "4", "shaken"),
    ]


def test_features_read_back_exactly_with_their_classes(mlcc):
    data = write_dataset(Path("data"), levels(1))
    expected = np.concatenate(
        [mlc.simulate(PROGRAM, each).features[:, 0] for each in mlc.read_dataset(data).recordings]
    )
    for sources in ([data], sorted(data.glob("*/*.csv"))):
        mlcc("features", "c.ucf", *sources, "-o", "f.csv")
        assert [float(next(iter(row.values()))) for row in rows("f.csv")] == expected.tolist()
        assert [row["class"] for row in rows("f.csv")] == ["calm"] * 12 + ["shaken"] * 12


def test_samples_are_clipped_to_the_range(mlcc):
    acc = shaking(0, 0, 2)
    acc[30, 2], acc[31, 2] = 5, -5
    assert (
        "clipped 2 accelerometer samples"
        in mlcc("features", "c.ucf", write_log(Path("a.csv"), acc), "-o", "f.csv").err
    )
    assert float(next(iter(rows("f.csv")[1].values()))) == 4


@pytest.mark.parametrize("command", ["simulate", "features"])
def test_a_log_is_never_the_output_and_a_short_one_is_named(mlcc, command):
    log = write_log(Path("a.csv"), shaking(0, 0.1))
    before = log.read_bytes()
    assert "is one of the inputs" in mlcc(command, "c.ucf", log, "-o", log.resolve(), status=2).err
    assert log.read_bytes() == before
    short = write_log(Path("b.csv"), shaking(0, 0.1, 0.5))
    assert "b.csv is too short" in mlcc(command, "c.ucf", short, "-o", "r.csv", status=2).err


def test_a_missing_sensor_is_named():
    turning = replace(
        PROGRAM,
        gyro=mlc.SensorSettings(26, 250),
        features=[mlc.Feature(mlc.FeatureKind.MEAN, replace(Z, sensor=mlc.Sensor.GYRO))],
    )
    with pytest.raises(mlc.MlcError, match="has no gyroscope columns"):
        mlc.simulate(turning, recording(shaking(0, 0.1), None))
    with pytest.raises(mlc.MlcError, match="two axes"):
        mlc.simulate(PROGRAM, recording(shaking(0, 0.1)[:, :2], None))


def test_scores_equal_those_of_scikit_learn_on_the_simulation():
    dataset = levels(7, **{"=calm": 0.22, "shaken": 0.28})
    pairs = [
        (e.label, TREE.label(code))
        for e in dataset.recordings[2:]
        for code in mlc.simulate(PROGRAM, e).results[:, 0]
    ]
    score = mlc.evaluate(PROGRAM, mlc.Dataset(dataset.recordings[2:])).trees[0]
    assert (
        0.5 < score.balanced_accuracy == pytest.approx(balanced_accuracy_score(*zip(*pairs, strict=True)))
        and score.balanced_accuracy < 1
    )
    assert np.array_equal(score.confusion, confusion_matrix(*zip(*pairs, strict=True)))


def test_smoothed_scores_count_delay_as_error():
    score = mlc.evaluate(PROGRAM, levels(**{"=calm": 0.01, "shaken": 0.6})).trees[0]
    # Shaking shows in the window in which it starts, half a second later on average, and calm in the next.
    assert score.unsmoothed.mean_delay in [pytest.approx((3.5 + calm) / 7, abs=0.03) for calm in (3, 4)]
    assert score.unsmoothed.false_changes_per_minute == 0
    assert score.unsmoothed.accuracy == pytest.approx(59 / 60, abs=0.003)
    assert score.smoothed.accuracy == pytest.approx(58 / 60, abs=0.005)


def test_scoring_skips_the_start_up_of_filters_and_keeps_the_start_of_logs():
    band = mlc.Filter(mlc.FilterKind.BAND_PASS, mlc.Sensor.ACC, "xyz", (-1.5, 0.55, 0.5))
    filtered = replace(
        PROGRAM, filters=[band], features=[mlc.Feature(mlc.FeatureKind.PEAK_TO_PEAK, replace(Z, filter=0))]
    )
    still = recording(shaking(0, 0.001, 2), "=calm")
    assert mlc.simulate(filtered, still).results[:, 0].tolist() == [4, 0]
    assert mlc.evaluate(filtered, mlc.Dataset([still])).trees[0].confusion == ((2, 0), (0, 0))


def test_classes_are_matched_by_name_or_by_stated_code(mlcc):
    data = write_dataset(Path("data"), levels(rest=0.01, **{"1_Shaken": 0.6}))
    assert "no class named rest" in mlcc("evaluate", "c.ucf", data, status=2).err
    assert (
        json.loads(mlcc("evaluate", "c.ucf", data, "--code", "rest=0", "--json").out)["balanced_accuracy"]
        == 1
    )
    mlc.save(replace(PROGRAM, trees=[replace(TREE, labels=())]), "bare.ucf")
    assert (
        "accuracy: 0.0%" in mlcc("evaluate", "bare.ucf", data, "--code", "rest=4", "--code", "1_shaken=0").out
    )


def test_the_meta_classifier_follows_its_worked_example():
    cycling, still, walking = 12, 1, 4
    program = replace(PROGRAM, trees=[replace(TREE, end_counters=(2, 2, 2, 2))])
    results = np.array(
        [[cycling, still, cycling, walking, still, still, cycling, cycling, cycling]], np.uint8
    ).T
    assert smooth(program, results)[:, 0].tolist() == [0] * 8 + [cycling]


@pytest.mark.parametrize("time", ["2", "2s", "2 sec", "2000ms"])
def test_a_time_may_be_typed_in_any_way(mlcc, time):
    write_log(Path("a.csv"), shaking(0, 0.1, 10))
    mlcc("simulate", "c.ucf", "a.csv", "--trim", time, "-o", "r.csv")
    assert len(rows("r.csv")) == 6
    assert mlcc("explain", "c.ucf", "a.csv", "--at", time).out.startswith("2.00 to 3.00 s")


def test_several_trees_may_serve_one_task_and_most_votes_win():
    dataset = levels(**{"=calm": 0.01, "shaken": 0.6})
    wrong = replace(TREE, nodes=[mlc.Node(0, 0.5, mlc.Leaf(4), mlc.Leaf(0))])
    examples = prepare(Task(dataset), dataset.recordings, dataset.classes)
    program = replace(PROGRAM, trees=[wrong, TREE, TREE])
    assert [accuracy_of([predict(program, trees, examples)]) for trees in ([0], [0, 1], [0, 1, 2])] == [
        0,
        0,
        1,
    ]
