"""Slips of the hand on the command line and in the API: nothing is lost, and nothing is silently wrong."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from synthetic import levels, options, write_dataset

import mlccompiler as mlc

QUICK = ["--device", "lsm6dsox", "--effort", "fast", "--window", "26", "--no-report"]
SWING = mlc.Feature(mlc.FeatureKind.PEAK_TO_PEAK, mlc.Signal(mlc.Sensor.ACC, mlc.Axis.Z))


def tree(calm, shaken, labels=(), name=""):
    return mlc.Tree([mlc.Node(0, 0.2, mlc.Leaf(calm), mlc.Leaf(shaken))], labels, name=name)


def program(*trees):
    return mlc.Program("LSM6DSOX", 26, 26, mlc.SensorSettings(26, 2), features=[SWING], trees=trees)


NAMED = program(tree(1, 4, [(1, "calm"), (4, "shaken")]))


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(Path("data"), levels(3))
    mlc.save(NAMED, "c.ucf")


def column(path, name):
    return {row[name] for row in csv.DictReader(Path(path).read_text().splitlines())}


def accuracies(evaluation):
    return [each and each.balanced_accuracy for each in evaluation.trees]


@pytest.mark.parametrize("command", ["simulate", "features"])
def test_a_table_replaces_another_table_but_no_log(mlcc, command):
    other = Path("data/calm/1.csv")
    before = other.read_bytes()
    assert "--force" in mlcc(command, "c.ucf", "data/calm/0.csv", "-o", other, status=2).err
    mlcc(command, "c.ucf", "data", "-o", other, "--force", status=2)
    mlcc(command, "c.ucf", "data", "--ignore", "calm", "-o", other, status=2)
    assert other.read_bytes() == before
    for each in ("simulate", "features", command):
        mlcc(each, "c.ucf", "data", "-o", "table.csv")
    for _ in range(2):
        mlcc("features", "c.ucf", "data", "-o", "table.arff")
    mlcc(command, "c.ucf", "data/calm/0.csv", "-o", other, "--force")
    assert column(other, "log") == {str(Path("data/calm/0.csv"))}


@pytest.mark.parametrize("command", ["simulate", "features"])
def test_tables_leave_out_ignored_classes_and_name_each_copy(mlcc, command):
    shutil.copy("data/calm/0.csv", "data/calm/3.csv")
    mlcc(command, "c.ucf", "data", "--ignore", "shaken", "-o", "table.csv")
    assert set(map(Path, column("table.csv", "log"))) == set(Path("data/calm").iterdir())
    assert "no class 'run'" in mlcc(command, "c.ucf", "data", "--ignore", "run", "-o", "t.csv", status=2).err


def test_a_wrong_rename_does_not_cost_the_features_their_classes(mlcc):
    assert (
        "no class 'run'"
        in mlcc("features", "c.ucf", "data", "--rename", "run=a", "-o", "t.csv", status=2).err
    )


def test_unnamed_trees_take_the_codes_of_their_own_classes():
    trees = [{"classes": ["calm", "shaken"]}, {"classes": {"off": "calm", "on": "shaken"}}]
    stated = mlc.BuildOptions(trees=trees, codes={"calm": 0, "shaken": 4, "off": 4, "on": 0})
    assert accuracies(mlc.evaluate(program(tree(0, 4), tree(4, 0)), "data", stated)) == [1, 1]
    stated = mlc.BuildOptions(codes={"calm": 0, "shaken": 8})
    assert accuracies(mlc.evaluate(program(tree(4, 0), tree(0, 8)), "data", stated)) == [None, 1]


def test_trees_are_matched_by_name_before_place():
    labels = [(1, "no"), (4, "yes")]
    both = program(tree(1, 4, labels, "moving"), tree(4, 1, labels, "resting"))
    trees = [
        {"name": "resting", "classes": {"yes": "calm", "no": "shaken"}},
        {"name": "moving", "classes": {"no": "calm", "yes": "shaken"}},
    ]
    assert accuracies(mlc.evaluate(both, "data", mlc.BuildOptions(trees=trees))) == [1, 1]
    with pytest.raises(mlc.MlcError, match="the project that it was built from"):
        mlc.evaluate(both, "data")


def test_codes_that_contradict_the_configuration_are_named(mlcc):
    swapped = mlcc("evaluate", "c.ucf", "data", "--code", "calm=4", "--code", "shaken=1").err
    assert "the code 4 for calm, which the configuration calls shaken" in swapped
    assert "never gives 9" in mlcc("evaluate", "c.ucf", "data", "--code", "calm=9").err
    assert not mlcc("evaluate", "c.ucf", "data", "--code", "calm=1").err
    twice = mlcc("evaluate", "c.ucf", "data", "--code", "calm=1", "--code", "shaken=1", status=2).err
    assert "calm and shaken both have the code 1" in twice
    assert "--code calm=x: " in mlcc("evaluate", "c.ucf", "data", "--code", "calm=x", status=2).err


@pytest.mark.parametrize("source", ["c.ucf", "c.json", "c.h", "c.toml"])
def test_any_configuration_builds_by_itself_and_from_a_project(mlcc, source):
    mlc.save(NAMED, source)
    Path("mlc.toml").write_text(f'data = "{source}"\nreport = false\n')
    for given in (source, "."):
        assert json.loads(mlcc("build", given, "--no-report", "--json").out)["window"] == 26
    assert mlc.load("out/mlc.ucf") == mlc.load("c.ucf")
    assert "out is a build folder" in mlcc("build", "out", "-o", "next", status=2).err


def test_a_project_is_not_its_own_data(mlcc):
    Path("mlc.toml").write_text('data = "mlc.toml"\n')
    assert "`data` names a project" in mlcc("build", ".", status=2).err


def test_a_folder_of_builds_among_the_classes_is_no_class(mlcc):
    for name in "ab":
        ran = mlcc("build", "data", *QUICK, "-o", f"data/builds/{name}", "--json")
        assert list(json.loads(ran.out)["trees"][0]["codes"]) == ["calm", "shaken"]


@pytest.mark.parametrize("target", ["link", "gone"])
def test_a_broken_link_as_the_output_is_refused_before_the_logs_are_read(mlcc, target):
    Path("link").symlink_to(target)
    assert "cannot write to link" in mlcc("build", "missing", *QUICK, "-o", "link", status=2).err


@pytest.mark.parametrize("option", [("--max-latency", "1e308"), ("--window", "9" * 400 + "s")])
def test_absurd_durations_are_refused(mlcc, option):
    assert option[0] in mlcc("build", "data", *QUICK, *option, status=2).err


def test_the_api_names_what_it_cannot_use():
    dataset = levels(2)
    with pytest.raises(mlc.MlcError, match="already read"):
        mlc.evaluate(NAMED, dataset, options(logs=mlc.LogOptions(axes="y,x,z")))
    with pytest.raises(mlc.MlcError, match="acc has no rows"):
        mlc.Recording.from_arrays(np.zeros((0, 3)), rate=26)
    with pytest.raises(TypeError, match=r"Dataset\(recordings\), not tuple"):
        mlc.build(dataset.recordings, options=options())
    with pytest.raises(TypeError, match="BuildOptions, not dict"):
        mlc.build(dataset, options={"device": "lsm6dsox"})
    with pytest.raises(TypeError, match="as `load` gives, not str"):
        mlc.evaluate("c.ucf", dataset)
    assert (
        mlc.evaluate(replace(NAMED, window=13), dataset, options(logs=mlc.LogOptions())).balanced_accuracy
        == 1
    )


def test_recordings_fit_in_an_array_for_scikit_learns_splitters():
    recordings = levels(2).recordings
    assert np.array(recordings, object)[[0, 3]].tolist() == [recordings[0], recordings[3]]
