from dataclasses import replace

import numpy as np
import pytest
from synthetic import RATE, options, recording, shaking, write_dataset, write_log

import mlccompiler as mlc


def knock(seed, at, size=0.02):
    acc = shaking(seed, size, 10)
    acc[at : at + 3, 2] += [1.5, -1, 0.4]
    return acc


def knocks(*backgrounds):
    """The first two come within the first second of their logs."""
    sizes = {"rest": 0.02, "carry": 0.2}
    events = [
        recording(knock(n, at), "knock", n) for n, at in enumerate([2, 14, 60, 101, 150, 199, 230, 255])
    ]
    others = [recording(shaking([n, 5], sizes[name], 10), name, n) for name in backgrounds for n in range(6)]
    return mlc.Dataset(events + others)


@pytest.mark.parametrize("backgrounds", [("rest",), ("rest", "carry"), ()])
def test_an_event_shows_once_at_every_phase_and_the_rest_of_its_log_is_background(backgrounds):
    built = mlc.build(knocks(*backgrounds), options=options(events=["knock"]))
    program, score = built.program, built.metrics.trees[0].held_out.events["knock"]
    assert score.found > 0.97 and score.false_alarms_per_hour == 0
    assert score.quiet == (1 if backgrounds else None)
    for phase in range(program.window):
        run = mlc.simulate(program, recording(knock(99, 120)[phase:], None))
        names = np.array([program.trees[0].label(code) for code in run.outputs[:, 0]])
        delays = run.times[names == "knock"] - (120 - phase) / RATE
        assert 1 <= len(delays) <= 2 and delays[0] > 0 and delays[-1] < 2.2 * program.window / RATE
        assert names[-1] == ("rest" if backgrounds else "background")


def test_the_weight_of_a_miss_moves_the_operating_point():
    def bump(seed, size):
        acc = shaking(seed, 0.02, 6)
        acc[70:73, 2] += np.random.default_rng(seed).normal(size, 0.3) * np.array([1, -0.7, 0.3])
        return acc

    dataset = mlc.Dataset(
        recording(bump([n, i], size), name, n)
        for i, (name, size) in enumerate([("hit", 1.3), ("tap", 0.9)])
        for n in range(30)
    )
    wary, eager = (
        mlc.build(dataset, options=options(events=["hit"], miss_weight=weight, window="1s", allow_poor=True))
        .metrics.trees[0]
        .held_out.events["hit"]
        for weight in (0.1, 10)
    )
    assert eager.found > wary.found + 0.2 and wary.quiet > eager.quiet + 0.2


def test_stated_times_win_over_the_loudest_moment(mlcc, tmp_path):
    def slide(seed):
        acc = knock(seed, 200)
        acc[50:60, 0] += 0.5
        return acc

    logs = [recording(slide(n), "slide", n) for n in range(6)] + [
        recording(knock(n + 9, 100), "other", n) for n in range(6)
    ]
    write_dataset(tmp_path / "logs", mlc.Dataset(logs))
    times = "".join(f'"Slide\\\\{n}.csv" = {"[1.9, 2.3]" if n % 2 else 2.1}\n' for n in range(6))
    project = tmp_path / "mlc.toml"
    project.write_text(f'device = "lsm6dsox"\ndata = "logs"\nevents = "Slide"\n[event_times]\n{times}')
    score = mlc.build(project, options=options()).metrics.trees[0].held_out.events["slide"]
    assert score.found > 0.95 and score.quiet > 0.95
    project.write_text(project.read_text() + '"slide/77.csv" = 1\n')
    assert (
        "slide/77.csv, which is not one log" in mlcc("build", project, "-o", tmp_path / "out", status=2).err
    )


def test_evaluate_knows_the_events_of_a_build_and_counts_what_smoothing_swallows(mlcc, tmp_path):
    data = write_dataset(tmp_path / "data", knocks("rest"))
    mlcc(
        "build",
        data,
        "--device",
        "lsm6dsox",
        "--event",
        "knock",
        "--effort",
        "fast",
        "--no-report",
        "-o",
        tmp_path / "out",
    )
    assert "false alarms/hour" in mlcc("evaluate", tmp_path / "out/mlc.ucf", data).out
    program = mlc.load(tmp_path / "out")
    slow = replace(program, trees=[replace(program.trees[0], end_counters=(2, 2, 2, 2))])
    found = [
        mlc.evaluate(each, data, mlc.BuildOptions(events=["knock"])).trees[0].events["knock"].found
        for each in (program, slow)
    ]
    assert found[0] > 0.95 and found[1] == 0


def test_an_event_must_be_a_class_with_two_logs():
    with pytest.raises(mlc.MlcError, match="--event names 'nock', which is no class"):
        mlc.build(knocks("rest"), options=options(events=["nock"]))
    with pytest.raises(mlc.MlcError, match="at least two events"):
        mlc.build(mlc.Dataset(knocks("rest").recordings[7:]), options=options(events=["knock"]))


def only_knocks_labelled(folder):
    """Long logs in which a knock now and then has a span, and the bouts of carrying have none."""
    spans = []
    for log in range(4):
        parts = [knock([log, n], 130) if n % 2 else shaking([log, n], 0.5, 10, hertz=2) for n in range(8)]
        write_log(folder / f"logs/day{log}.csv", np.vstack(parts))
        spans += [
            f'{{ log = "day{log}.csv", label = "knock", start = {at + 4.5}, end = {at + 5.7} }}'
            for at in range(10, 80, 20)
        ]
    (folder / "mlc.toml").write_text(f'data = "logs"\nevents = "knock"\n[logs]\nspans = [{", ".join(spans)}]')
    return folder / "mlc.toml"


def test_time_without_a_label_is_background(mlcc, tmp_path):
    project, out = only_knocks_labelled(tmp_path), tmp_path / "out"
    assert "(unlabelled)" in mlcc("data", project).out
    printed = mlcc("build", project, "--device", "lsm6dsox", "--effort", "fast", "-o", out).out
    headline = "0 of 16 knocks missed, 0.0 false alarms an hour"
    assert printed.index(headline) < printed.index("balanced accuracy")
    assert (
        headline in (out / "report.html").read_text("utf-8")
        and headline in mlcc("evaluate", out, project).out
    )
    mlcc("verify", out, project, "--min-accuracy", 0.9)
    program = mlc.load(out)
    run = mlc.simulate(program, recording(shaking(77, 0.5, 60, hertz=2), None))
    assert {program.trees[0].label(code) for code in run.outputs[:, 0]} == {"background"}


def test_a_score_without_negatives_is_never_printed(mlcc, tmp_path):
    mlc.build(knocks("rest"), tmp_path / "out", options(events=["knock"], window="2s"))
    bare = mlc.Dataset(recording(knock(n, 20)[:56], "knock", n) for n in range(3))
    data = write_dataset(tmp_path / "bare", bare)
    assert mlc.evaluate(mlc.load(tmp_path / "out"), data).balanced_accuracy is None
    assert "balanced accuracy:" not in mlcc("evaluate", tmp_path / "out", data).out
    assert "balanced accuracy:" not in mlcc("report", tmp_path / "out", data, "-o", tmp_path / "r.html").out
    mlcc("verify", tmp_path / "out", data, "--min-accuracy", 0.1, status=1)


def test_a_detector_that_finds_nothing_is_refused():
    alike = mlc.Dataset(
        recording(knock([n, i], 100), name, n) for i, name in enumerate("ab") for n in range(8)
    )
    with pytest.raises(
        mlc.CheckError, match=r"(?s)finds only .* of the held-out a events.*--miss-weight 0.01"
    ):
        mlc.build(alike, options=options(events=["a"], miss_weight=0.01))
