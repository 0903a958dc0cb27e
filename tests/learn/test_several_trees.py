import json
import logging
import shutil

import numpy as np
import pytest
from synthetic import options, recording, shaking

import mlccompiler as mlc

TUTORIAL = "st-mems-machine-learning-core/tutorials/4_decision_tree"
TREES = ["--tree", "intensity=intensity_0,intensity_1,intensity_2", "--tree", "face=face_up,face_down"]


def test_trees_share_one_budget_and_each_is_scored(mlcc, examples, tmp_path):
    project = examples / "two_trees"
    printed = mlcc(
        "build", project, "--device", "lsm6dsox", "--max-nodes", 2, "--effort", "fast", "-o", tmp_path
    ).out
    assert "No file of ST's confirms for this part: several trees" in printed
    program = mlc.load(tmp_path)
    assert [[name for _, name in tree.labels] for tree in program.trees] == [
        ["down", "up"],
        ["calm", "shaken"],
    ]
    assert [score.balanced_accuracy for score in mlc.evaluate(program, project).trees] == [1, 1]
    mlcc("verify", tmp_path, project, "--min-accuracy", "0.99")


def test_rebuilds_the_two_trees_of_st_from_their_logs(mlcc, corpus, tmp_path):
    logs = tmp_path / "logs"
    for name in ("intensity_0", "intensity_1", "intensity_2", "face_up", "face_down"):
        shutil.copytree(corpus / TUTORIAL / "datalogs" / name, logs / name)
    mlcc(
        "build",
        logs,
        "--device",
        "lsm6dsv16x",
        "--log-rate",
        30,
        *TREES,
        "--no-report",
        "-o",
        tmp_path / "out",
    )
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert [tree["name"] for tree in metrics["trees"]] == ["intensity", "face"]
    assert metrics["balanced_accuracy"] > 0.95
    scored = json.loads(mlcc("evaluate", tmp_path / "out", logs, "--log-rate", 30, "--json").out)
    assert len(scored["trees"]) == 2 and scored["balanced_accuracy"] > 0.95


def test_settings_train_the_trees_that_have_no_file_and_keep_the_rest(corpus, tmp_path):
    shutil.copytree(corpus / TUTORIAL, tmp_path / "tutorial")
    path = tmp_path / "tutorial/workspace_multiple_trees/mlc_settings.json"
    imported = mlc.build(path).program
    settings = json.loads(path.read_text())
    settings["dectrees"][0]["filename"] = ""
    path.write_text(json.dumps(settings))
    built = mlc.build(path, options=mlc.BuildOptions(effort="fast"))
    assert built.program.features == imported.features and built.program.window == imported.window
    assert built.program.trees[1] == imported.trees[1]
    assert built.program.trees[0].labels == imported.trees[0].labels
    assert built.metrics.trees[0].held_out.balanced_accuracy > 0.9 and built.metrics.trees[1].held_out is None


def test_pinned_features_stay_whole_and_in_order(examples, tmp_path):
    (tmp_path / "mlc.toml").write_text(
        f"""
        data = '{examples / "activity"}'
        window = "2s"
        [filters]
        steps = {{ kind = "band_pass", input = "acc_v", cutoff = [1, 4] }}
        [features]
        level = {{ kind = "mean", input = "acc_z" }}
        vigour = {{ kind = "energy", input = "acc_v", filter = "steps" }}
        """
    )
    built = mlc.build(tmp_path, options=options())
    assert [feature.name for feature in built.program.features] == ["level", "vigour"]
    assert (built.program.window, len(built.program.filters)) == (52, 1)
    assert np.mean([node.value == 1 for node in built.program.trees[0].nodes]) > 0.5
    assert built.metrics.balanced_accuracy > 0.85


def second_tree_on(gravities, **changes):
    dataset = mlc.Dataset(
        recording(shaking([n, i], 0.02, gravity=gravity), f"c{i}", n)
        for i, gravity in enumerate(gravities)
        for n in range(3)
    )
    trees = [{"classes": dataset.classes[:2]}, {"classes": dataset.classes}]
    built = mlc.build(dataset, options=options(trees=trees, allow_poor=True, **changes))
    nodes = built.program.trees[1].nodes
    return any(
        isinstance(n.le, int) and isinstance(n.gt, int) for n in nodes
    ), built.metrics.balanced_accuracy


@pytest.mark.parametrize("part", ["lsm6dsox", "lsm6dsv16x", "lis2dux12"])
def test_a_later_tree_is_a_chain_of_tests(part):
    faces = [sign * axis for axis in np.eye(3) for sign in (1, -1)]
    assert second_tree_on(faces, device=part) == (False, 1)


def test_a_later_tree_branches_both_ways_where_that_is_allowed_or_confirmed(caplog):
    caplog.set_level(logging.INFO, "mlccompiler")
    corners = [(x, y, 0.7) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]  # no one test parts one from the rest
    assert (
        second_tree_on(corners, allow_inferred=True)
        == second_tree_on(corners, device="ism330dhcx")
        == (True, 1)
    )
    assert "--allow-inferred" not in caplog.text
    assert not second_tree_on(corners)[0] and "--allow-inferred" in caplog.text
