"""Each path that has a baseline, side by side with it."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif
from sklearn.tree import DecisionTreeClassifier

import mlccompiler as mlc
from mlccompiler.formats.result_table import ResultRows, write_result_table
from mlccompiler.learn.candidates import FULL_BAND, filter_bank, with_candidates
from mlccompiler.scoring.playback import play
from mlccompiler.simulator.decisions import decisions
from mlccompiler.tasks.clips import cover
from mlccompiler.tasks.task import Example

from . import inexact
from .common import DATASETS, best_times, log_text, mlcc, python, write

TRAIN = DATASETS / "motionsense/train"
FRONT = mlc.Program("lsm6dsox", 52, 104, mlc.SensorSettings(52, 16), mlc.SensorSettings(52, 2000))
BANK = with_candidates(FRONT, FRONT.sensors, filter_bank(FULL_BAND, 260), norms_only=False, peaks=True)


def race(job: str, ours: Callable[[], object], theirs: Callable[[], object], **options: int) -> None:
    mine, other = best_times(ours, theirs, **options)
    print(f"{job:<58}{mine:>9.3f} s{other:>9.3f} s{other / mine:>8.2f}", flush=True)


def joined() -> mlc.Recording:
    logs = mlc.read_dataset(TRAIN).recordings
    return mlc.Recording({s: np.concatenate([each.samples[s] for each in logs]) for s in FRONT.sensors}, 52)


def whole_bank() -> None:
    recording, plan = joined(), inexact.plan_of(BANK)
    samples = np.ascontiguousarray(np.hstack([recording.samples[s] for s in FRONT.sensors]).T, float)
    samples *= (inexact.UNITS * np.repeat([1, 1e-3], 3))[:, None]
    clips = cover(0, Example(recording, 0), BANK.window, 0, longest=256)
    job = f"{len(BANK.features)} candidates on {len(recording):,} samples"
    race(job, lambda: play(BANK, clips), lambda: inexact.features(plan, samples))


def grower() -> None:
    recording = joined()
    clips = [
        t for phase in range(0, 99, 11) for t in cover(0, Example(recording, 0), 104, phase, longest=256)
    ]
    logs = mlc.read_dataset(TRAIN).recordings
    labels = np.repeat([each.label for each in logs], [len(each) for each in logs])
    y = np.concatenate([labels[int(t.first) + 52 + 104 * np.arange(t.windows)] for t in clips])[:50_000]
    X = np.nan_to_num(play(BANK, clips)[:50_000, :300]).astype(np.float32)
    ours = mlc.BudgetTreeClassifier(max_nodes=128, feature_limit=None)
    theirs = DecisionTreeClassifier(criterion="entropy", class_weight="balanced", max_leaf_nodes=129)
    job = "a tree of 128 nodes on {:,} x {}".format(*X.shape)
    race(job, lambda: ours.fit(X, y), lambda: theirs.fit(X, y), rounds=2)


def four_rankings() -> None:
    """ST's default methods of selection on the same candidates, then CART."""
    plan, paths = inexact.plan_of(BANK), sorted(TRAIN.glob("*/*/*.csv"))
    tables = [inexact.features(plan, inexact.read(path)) for path in paths]
    X, y = np.vstack(tables), np.repeat([path.parts[-3] for path in paths], list(map(len, tables)))
    scores = [
        f_classif(X, y)[0],
        AdaBoostClassifier(random_state=0).fit(X, y).feature_importances_,
        RandomForestClassifier(random_state=0, n_jobs=-1).fit(X, y).feature_importances_,
        -RFE(DecisionTreeClassifier(random_state=0), n_features_to_select=31, step=0.1).fit(X, y).ranking_,
    ]
    best = np.argsort(np.argsort(-np.array(scores)).argsort().sum(axis=0))[:31]
    DecisionTreeClassifier(criterion="entropy", class_weight="balanced", ccp_alpha=1e-2).fit(X[:, best], y)


def builds(scratch: Path) -> None:
    arguments = ["--device", "lsm6dsox", "--window", "2s", "--no-report", "-o", scratch / "out"]
    options = mlc.BuildOptions(device="lsm6dsox", window="2s", report=False)
    script = "from benchmarks.speed import four_rankings; four_rankings()"
    once = {"rounds": 1, "warm": False}
    race("build --window 2s, API", lambda: mlc.build(TRAIN, scratch / "out", options), four_rankings, **once)
    race(
        "build --window 2s, command",
        lambda: mlcc("build", TRAIN, *arguments),
        lambda: python("-c", script),
        **once,
    )


def day(scratch: Path, log: Path, feedback: bool) -> None:
    options = mlc.BuildOptions(
        device="lsm6dsox", window="2s", meta=False, effort="fast", filter_bank=feedback
    )
    program, output = mlc.build(TRAIN, options=options).program, scratch / "results.csv"
    program = replace(program, trees=[replace(program.trees[0], end_counters=())])
    mlc.save(program, scratch / "day.ucf")
    plan = inexact.plan_of(program)
    (scratch / "plan.json").write_text(json.dumps(plan))

    def through_api() -> None:
        run = mlc.simulate(program, mlc.read_log(log)[0])
        write_result_table(
            output, program, [ResultRows(str(log), run.times, run.results, decisions(program, run.results))]
        )

    job = f"simulate 24 hours, {len(program.features)} features, {len(program.filters)} filters"
    race(f"{job}, API", through_api, lambda: inexact.simulate(plan, log, scratch / "inexact.csv"), rounds=3)
    race(
        f"{job}, command",
        lambda: mlcc("simulate", scratch / "day.ucf", log, "-o", output),
        lambda: python("-m", "benchmarks.inexact", scratch / "plan.json", log, scratch / "inexact.csv"),
        rounds=3,
    )


def start_up(scratch: Path) -> None:
    config = scratch / "day.ucf"
    for arguments in (["--help"], ["inspect", config], ["convert", config, "-o", scratch / "day.h"]):
        job = f"{arguments[0]}, against importing NumPy"
        race(job, lambda given=arguments: mlcc(*given), lambda: python("-c", "import numpy"), rounds=15)


def main() -> None:
    print(f"{'best times':<58}{'mlcc':>11}{'baseline':>11}{'ratio':>8}")
    whole_bank()
    grower()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        log = write(scratch / "day.csv", log_text(24 * 3600 * 50, 0))
        for feedback in (False, True):
            day(scratch, log, feedback)
        start_up(scratch)
        builds(scratch)
