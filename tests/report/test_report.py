import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from programs import AWKWARD_NAMES, VIBRATION, ladder, programs
from report.pages import Page, on_x, one_test
from synthetic import levels, options, recording, shaking, write_dataset

import mlccompiler as mlc
from mlccompiler.pipeline.metrics import describe
from mlccompiler.program import preorder
from mlccompiler.report.flow import Chain, flowchart
from mlccompiler.report.terms import terms_of

SHAKEN = one_test(on_x("peak_to_peak"), 0.2, labels=("calm", "shaken"))
ATTACK = '</style><script>alert(1)</script>"><img src=x onerror=alert(1)>{{ 7*7 }}'


def page_of(*arguments):
    return Page(mlc.make_report(*arguments).html).check()


def built(dataset, **changes):
    return mlc.build(dataset, options=options(**changes))


def test_the_figures_are_those_of_metrics_json(mlcc, tmp_path):
    logs = levels(6, calm=0.1, mild=0.12, wild=0.4).recordings
    for number, each in enumerate(logs):
        folder = f"{'train' if number % 3 else 'test'}/{each.label}/person{number % 6}"
        write_dataset(tmp_path / "data", mlc.Dataset([replace(each, name=f"{folder}/1.csv")]))
    mlcc("build", tmp_path / "data", "-o", tmp_path / "out", "--device", "lsm6dsox", "--effort", "fast")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    text = Page((tmp_path / "out/report.html").read_bytes()).check().text
    (tree,) = metrics["trees"]
    assert metrics["balanced_accuracy"] < 0.99 and len(tree["held_out"]["groups"]) == 4
    expected = [
        f"Accuracy on unseen data {metrics['balanced_accuracy']:.1%}",
        f"Latency {metrics['worst_latency']:.3g} s",
        f"its own training logs {tree['training_accuracy']:.1%}",
        f"accuracy on test/ {tree['test']['balanced_accuracy']:.1%}",
        f"mounted 45° off {tree['stressed']['rotated_45']:.1%}",
        f"{tree['split']['folds']} folds by group",
        *(f"{use['used']} of {use['limit']}" for use in metrics["usage"]),
        *(f"{name} {share:.1%}" for name, share in tree["held_out"]["groups"].items()),
    ]
    for score in (tree["held_out"], tree["test"]):
        for name, row in zip(score["classes"], score["confusion"], strict=True):
            shares = (score[kind][name] for kind in ("recall", "precision"))
            cells = [*(str(n or "·") for n in row), *("n/a" if s is None else f"{s:.1%}" for s in shares)]
            expected.append(" ".join([name, *cells]))
    assert [each for each in expected if each not in text] == []


def test_the_same_logs_give_the_same_bytes_and_no_report_gives_none(tmp_path):
    for name, report in [("a", True), ("b", True), ("c", False)]:
        mlc.build(levels(), tmp_path / name, options(report=report))
    assert (tmp_path / "a/report.html").read_bytes() == (tmp_path / "b/report.html").read_bytes()
    assert not (tmp_path / "c/report.html").exists()


def test_events_have_their_scores(examples):
    build = mlc.build(examples / "drop", options=mlc.BuildOptions(effort="fast"))
    event = build.metrics.trees[0].held_out.events["drop"]
    row = (
        f"drop {event.found:.1%} {event.quiet:.1%} {event.false_alarms_per_hour:.1f} {event.mean_delay:.1f} s"
    )
    assert row in page_of(build).text


def test_each_of_several_trees_has_its_sections_and_each_class_one_colour(examples):
    page = page_of(mlc.build(examples / "two_trees", options=mlc.BuildOptions(effort="fast")))
    assert "Scores tree 1 face" in page.text and "The tree tree 2 motion" in page.text
    colours = set(re.findall(r'class="chip (c\d+)">(\w+)<', page.html))
    assert len(colours) == len(dict(colours)) == len({name for _, name in colours}) == 4


def test_an_imported_tree_may_stand_before_a_trained_one():
    build = built(levels())
    program = replace(build.program, trees=(ladder([1, 2, 3], ["p", "q", "r"]), *build.program.trees))
    trees = (describe(program).trees[0], *build.metrics.trees)
    text = page_of(mlc.Build(program, replace(build.metrics, trees=trees), ((), *build.held_out))).text
    assert "Not every tree has been scored" in text and "Scores tree 1" not in text
    assert "shaken 50.0% · 100% right" in text


def test_a_mislabelled_log_is_named_and_clean_logs_are_not():
    logs = list(levels(6).recordings)
    assert mlc.make_report(built(mlc.Dataset(logs))).suspects == ((),)
    logs[2] = recording(shaking(99, 0.4), "calm", 2)
    report = mlc.make_report(built(mlc.Dataset(logs)))
    assert [(each.name, each.taken_for) for each in report.suspects[0]] == [("calm/2.csv", "shaken")]
    assert "1 log may be mislabelled" in Page(report.html).text


def test_a_person_who_always_differs_is_no_suspect():
    logs = [replace(each, group="usual") for each in levels(12).recordings]
    logs += [recording(shaking(n, 0.4), "calm", 20 + n, group="restless") for n in range(2)]
    assert mlc.make_report(SHAKEN, mlc.Dataset(logs)).suspects == ((),)


def test_the_suspect_in_the_logs_of_st(mlcc, corpus, tmp_path):
    tutorials = corpus / "st-mems-machine-learning-core/tutorials"
    config = tutorials / "4_decision_tree/workspace_har/mlc.json"
    data = tutorials / "2_datalogs_and_automatic_feature_selection/datalogs"
    (tree,) = json.loads(mlcc("report", config, data, "-o", tmp_path / "st.html", "--json").out)["trees"]
    assert [(each["name"], each["errors"]) for each in tree["suspects"]] == [("1_walking/log_11.csv", 22)]
    assert "Start with 1_walking/log_11.csv" in Page((tmp_path / "st.html").read_bytes()).check().text


def test_configurations_of_st_give_pages(corpus):
    paths = sorted(corpus.glob("STMems_Machine_Learning_Core/application_examples/lsm6ds*/**/*.ucf"))
    assert len(paths) > 10
    for path in paths:
        program = mlc.load(path, device=path.relative_to(corpus).parts[2])
        assert len(page_of(program).styled("test")) == sum(len(tree.nodes) for tree in program.trees)


@pytest.mark.parametrize(
    ("training", "held_out", "verdict"),
    [(1.0, 0.8, "Overfitting."), (0.72, 0.7, "Underfitting."), (0.98, 0.96, "Neither over- nor")],
)
def test_the_verdict(training, held_out, verdict):
    build = built(levels())
    (tree,) = build.metrics.trees
    tree = replace(
        tree, training_accuracy=training, held_out=replace(tree.held_out, balanced_accuracy=held_out)
    )
    assert verdict in page_of(replace(build, metrics=replace(build.metrics, trees=(tree,)))).text


def test_a_class_with_one_log_is_warned_of_first():
    assert "What to do next The score is likely too high" in page_of(built(levels(1))).text


def test_a_fixed_window_is_compared_with_others_by_quick_trees():
    text = page_of(built(levels(), window=26)).text
    caption = text.partition("Accuracy against window length")[2].partition("Accuracy against tree size")[0]
    assert "quickly retrained" in caption and "the same 3 folds by log" in caption


def test_importance_and_subsets_show_the_feature_that_matters():
    """Only the gyroscope tells the classes apart, and the tree's first test is idle."""
    logs = [
        recording(shaking([n, size], 0.1), label, n, gyro=shaking([n, size, 1], size))
        for label, size in [("calm", 1), ("turning", 50)]
        for n in range(8)
    ]
    gyro = mlc.Feature(mlc.FeatureKind.MAXIMUM, mlc.Signal(mlc.Sensor.GYRO, mlc.Axis.X))
    nodes = (mlc.Node(0, 5, 1, mlc.Leaf(1)), mlc.Node(1, np.radians(20), mlc.Leaf(1), mlc.Leaf(4)))
    program = replace(
        SHAKEN,
        gyro=mlc.SensorSettings(26, 250),
        features=(on_x("mean"), gyro),
        trees=(mlc.Tree(nodes, ((1, "calm"), (4, "turning"))),),
    )
    text = page_of(program, mlc.Dataset(logs)).text
    assert "F2 maximum of gyro X 100.0% F1 mean of acc X 0.0%" in text
    assert "all that the tree tests (2) 100.0%" in text
    assert float(re.search(r"without the gyroscope \(1\) ([\d.]+)%", text)[1]) < 70
    assert "≤ 20 dps" in text and "turning 50.0% · 100% right" in text


def balanced(depth):
    nodes = {}
    for index in range(2**depth - 1):
        children = (c if c < 2**depth - 1 else mlc.Leaf(c % 16) for c in (2 * index + 1, 2 * index + 2))
        level = (index + 1).bit_length()
        nodes[index] = mlc.Node(0, (2 * (index + 1) - 2**level + 1) * 2 ** (depth - level), *children)
    return mlc.Tree(preorder(nodes))


@pytest.mark.parametrize(("tree", "columns"), [(balanced(8), 8), (ladder([*range(16)] * 16), 1)])
def test_the_drawn_tree_decides_as_the_tree_does(tree, columns):
    program = replace(SHAKEN, trees=(tree,))
    chart = flowchart(tree, terms_of(program), None, ())

    def follow(chain, value):
        for fork in chain.forks:
            sign, threshold, _ = fork.condition.split()
            if (value <= float(threshold)) == (sign == "≤"):
                return follow(fork.yes, value) if isinstance(fork.yes, Chain) else fork.yes.label
        return chain.otherwise.label

    values = np.arange(257, dtype=np.float32)
    results = mlc.simulator.decide(program, values[:, None])[:, 0]
    assert [follow(chart, value) for value in values] == [f"code {code}" for code in results]
    assert chart.columns == columns
    assert len(page_of(program).styled("leaf")) == 256


@pytest.mark.parametrize("count", [16, 40])
def test_many_classes(count):
    names = [f"level{n}" for n in range(count)]
    tree = ladder(range(count), names)
    program = replace(SHAKEN, device="LSM6DSRX", acc=mlc.SensorSettings(26, 16), trees=(tree,))
    logs = [
        recording(shaking([n, m], n / 3, seconds=6), name, m) for n, name in enumerate(names) for m in (0, 1)
    ]
    text = page_of(program, mlc.Dataset(logs)).text
    assert ("The figures draw the 16 weakest classes" in text) == (count > 16)
    assert ("Most often taken for" in text) == (count > 24)


def test_names_stay_text():
    names = [ATTACK, "caf\udce9"]
    logs = [
        replace(recording(shaking([n, place], 0.01 + place), name, n), group=f"{ATTACK}{n}")
        for place, name in enumerate(names)
        for n in range(3)
    ]
    build = built(mlc.Dataset(logs), trees=[{"name": ATTACK}] * 2, device="lsm6dsv16x")
    text = page_of(build).text
    assert f"{ATTACK}/" in text and f"{ATTACK}2 " in text and f"tree 2 {ATTACK}" in text


def test_a_build_without_logs_says_what_to_do(mlcc, examples, tmp_path):
    mlcc("build", examples / "tilt/program.toml", "-o", tmp_path)
    text = Page((tmp_path / "report.html").read_bytes()).check().text
    assert "Nothing has been scored" in text and "Latency" in text and "The tree" in text


def test_a_program_that_cannot_be_simulated_is_drawn_without_scores():
    program = replace(VIBRATION, acc=mlc.SensorSettings(12.5, 4))
    report = mlc.make_report(program, levels())
    assert report.scores == (None,)
    assert "This configuration cannot be simulated" in Page(report.html).check().text


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(programs())
def test_any_program_gives_a_page(program):
    assert len(page_of(program).styled("test")) == sum(len(tree.nodes) for tree in program.trees)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(programs(simulable=True))
def test_any_program_can_be_scored_and_explained(program):
    trees = [replace(t, labels=tuple(zip(t.results, AWKWARD_NAMES, strict=False))) for t in program.trees[:2]]
    program, random = replace(program, trees=trees), np.random.default_rng(0)
    logs = [
        mlc.Recording.from_arrays(
            *random.normal(0, place, (3, 3 * program.window, 3)),
            rate=program.rate,
            label=label,
            name=f"{place}/{n}",
        )
        for place, (_, label) in enumerate(trees[0].labels)
        for n in range(2)
    ]
    report = mlc.make_report(program, mlc.Dataset(logs))
    assert report.scores == mlc.evaluate(program, mlc.Dataset(logs)).trees
    Page(report.html).check()
    Page(mlc.render_explanations(program, mlc.explain(program, logs[-1], 0))).check()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path / "data", levels())
    mlc.save(replace(SHAKEN, trees=(replace(SHAKEN.trees[0], labels=()),)), "bare.ucf")
    return tmp_path


def test_codes_name_the_classes_of_a_bare_file(mlcc, folder):
    assert "--code calm=" in mlcc("report", "bare.ucf", "data", status=2).err
    assert "100.0%" in mlcc("report", "bare.ucf", "data", "--code", "calm=1", "--code", "shaken=4").out
    text = Page((folder / "report.html").read_bytes()).check().text
    assert "cannot know whether these logs were seen in training" in text
    assert "unseen" not in text and "code 4" not in text


def test_only_an_earlier_page_of_the_command_is_replaced(mlcc, folder):
    mlcc("report", "bare.ucf")
    mlcc("report", "bare.ucf")
    mlcc("build", "bare.ucf", "-o", "out")
    own, codes = (folder / "out/report.html").read_bytes(), ["--code", "calm=1", "--code", "shaken=4"]
    assert "--force" in mlcc("report", "out", "data", *codes, "-o", "out/report.html", status=2).err
    assert ".html" in mlcc("report", "out", "-o", "data/calm/0.csv", "--force", status=2).err
    assert (folder / "out/report.html").read_bytes() == own
    mlcc("report", "out", "data", *codes, "-o", "out/report.html", "--force")
    assert (folder / "out/report.html").read_bytes() != own
