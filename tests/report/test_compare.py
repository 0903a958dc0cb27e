import json
from dataclasses import replace

import numpy as np
import pytest
from synthetic import levels, options, recording, shaking, write_dataset

import mlccompiler as mlc
from mlccompiler.report.comparison.rich_features import rich_features


@pytest.mark.parametrize("events", [[], ["mild"]])
def test_our_tree_scores_as_in_a_build_on_the_same_windows(events):
    logs = levels(6, calm=0.1, mild=0.12, wild=0.4).recordings
    data = mlc.Dataset(replace(each, split="train" if n % 3 else "test") for n, each in enumerate(logs))
    (tree,) = mlc.build(data, options=options(events=events)).metrics.trees
    (comparison,) = mlc.compare(data, options(events=events))
    ours = comparison.contenders[0]
    assert (ours.held_out, ours.test) == (tree.held_out.balanced_accuracy, tree.test.balanced_accuracy)
    assert ours.held_out < 1 and comparison.windows == np.sum(tree.held_out.confusion)


def test_no_model_sees_the_logs_that_it_is_scored_on():
    """Each log has a pose of its own and an arbitrary class, so only a leak could score well."""
    random = np.random.default_rng(0)
    poses = random.normal(size=(40, 3))
    logs = [
        recording(shaking(n, 0.01, seconds=6, gravity=pose / np.linalg.norm(pose)), "ab"[n % 2], n)
        for n, pose in enumerate(poses)
    ]
    (comparison,) = mlc.compare(mlc.Dataset(logs), options())
    assert max(each.held_out for each in comparison.contenders) < 0.72


def test_the_command(mlcc, tmp_path):
    arguments = "compare", write_dataset(tmp_path, levels()), "--device", "lsm6dsox", "--effort", "fast"
    (tree,) = json.loads(mlcc(*arguments, "--json").out)["trees"]
    ours, forest, neighbours, _ = tree["contenders"]
    assert all(each["held_out"] > 0.95 and each["seconds"] > 0 for each in tree["contenders"])
    assert ours["size"] < forest["size"] < neighbours["size"]
    lines = mlcc(*arguments).out.splitlines()
    for each in tree["contenders"]:
        (line,) = (line for line in lines if line.startswith(each["name"]))
        assert f"{each['held_out']:.1%}" in line and f"{each['size']:,}" in line


def test_a_program_has_nothing_to_compare(mlcc, examples):
    assert "nothing to train" in mlcc("compare", examples / "tilt/program.toml", status=2).err


def test_the_rich_features_of_a_sine():
    wave = 2 * np.cos(2 * np.pi * 4 * (np.arange(96) - 48) / 96) + (np.arange(96) == 48) * 1e-3
    features = rich_features(np.outer(wave, [1, 0, 0]).astype(np.float32)[None, None]).reshape(4, -1)[0]
    mean, variance, skew, kurtosis, low, high, crossings, height, width, frequency = features[:10]
    assert [mean, skew, low, high] == pytest.approx([0, 0, -2, 2], abs=0.01)
    assert np.exp([variance, kurtosis, height]) == pytest.approx([2, 1.5, 2], abs=0.01)
    assert (crossings, width, frequency) == (pytest.approx(8 / 96), 7, 4)


@pytest.mark.parametrize("length", [1, 2, 5, 255])
def test_the_rich_features_of_a_still_window_are_finite(length):
    assert np.isfinite(rich_features(np.full((2, 2, length, 3), 1000, np.float32))).all()
