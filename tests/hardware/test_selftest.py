import json
from dataclasses import replace
from pathlib import Path

import pytest
from hardware.benches import pose_program, poses, write_log
from programs import ladder

from mlccompiler.formats import save
from mlccompiler.hardware.capture_file import read_capture
from mlccompiler.hardware.selftest import selftest
from mlccompiler.program import Axis, Feature, FeatureKind, Filter, FilterKind, Sensor, SensorSettings, Signal

CAPTURES = "fp-sns-datalog1/Utilities"
STWIN = f"{CAPTURES}/STWIN_acquisition_examples/STWIN_20210205_16_06_21"
STBOX = f"{CAPTURES}/STBOX_acquisition_examples/STBOX_00002"


def run_live(mlcc, program, order=(0, 1, 2) * 3, status=0):
    save(program, "program.json")
    log = write_log(Path("in.csv"), poses(program, order))
    ran = mlcc("selftest", "program.json", "--board", "virtual", "--play", log, "--json", status=status)
    return json.loads(ran.out)


def test_the_ism330dhcx_capture_is_reproduced_to_the_sample(mlcc, corpus):
    folder = corpus / STWIN
    result = json.loads(mlcc("selftest", folder / "ism330dhcx_six_d_position.ucf", folder, "--json").out)
    assert result["skipped"] == 15
    assert result["changes"] == result["reproduced"] == [30, 78, 142, 174, 190, 206, 270, 286]


def test_the_lsm6dsox_capture_is_reproduced(mlcc, corpus):
    assert (
        "6 of 6 output changes" in mlcc("selftest", corpus / STBOX / "LSM6DSOX_MLC.ucf", corpus / STBOX).out
    )


def test_the_ism330dhcx_capture_fails_every_other_application(mlcc, corpus):
    examples = corpus / "st-mems-machine-learning-core/examples"
    others = [path for path in examples.glob("*/ism330dhcx/*.json") if "6d" not in path.name]
    statuses = [mlcc("selftest", path, corpus / STWIN, status=None).status for path in others]
    assert 1 in statuses and 0 not in statuses  # 2 is for those that cannot be simulated


@pytest.mark.parametrize(
    ("part", "features"), [("LSM6DSOX", 0), ("ISM330DHCX", 0), ("ISM330BX", 54), ("ST1VAFE3BX", 54)]
)
def test_a_live_test_passes_and_so_does_its_saved_capture(mlcc, part, features):
    live = run_live(mlcc, pose_program(part))
    assert (live["verdict"], live["skipped"], len(live["changes"]), live["features"]) == (
        "pass",
        0,
        9,
        features,
    )
    assert json.loads(mlcc("selftest", "program.json", "capture-1.json", "--json").out) == live
    assert run_live(mlcc, pose_program(part))["capture"] == "capture-2.json"


def test_filters_counters_and_sensors_faster_than_the_core(mlcc):
    program = replace(
        pose_program("LSM6DSV16X", window=4),
        acc=SensorSettings(480, 16),
        gyro=SensorSettings(240, 2000),
        filters=(Filter(FilterKind.IIR1, Sensor.ACC, "xyz", (0.5, 0, -0.5)),),
        features=(
            Feature(FeatureKind.MEAN, Signal(Sensor.ACC, Axis.X, 0)),
            Feature(FeatureKind.VARIANCE, Signal(Sensor.GYRO, Axis.Y)),
        ),
        trees=(ladder((1, 4, 8), end_counters=(1, 2, 3)), ladder((0, 1))),
    )
    result = run_live(mlcc, program)
    assert result["verdict"] == "pass" and result["features"] > 100


def test_fewer_than_five_changes_is_inconclusive(mlcc):
    assert run_live(mlcc, pose_program(), [0, 1, 2, 0], status=1)["verdict"] == "inconclusive"
    assert run_live(mlcc, pose_program(), [0, 1, 2, 0, 1])["verdict"] == "pass"


@pytest.mark.parametrize("cut", range(1, 8))
def test_the_phase_of_a_capture_that_starts_late_is_found(mlcc, cut):
    program = pose_program("LSM6DSV16X")
    run_live(mlcc, program)
    whole = read_capture("capture-1.json")
    late = replace(
        whole,
        samples={sensor: xyz[cut:] for sensor, xyz in whole.samples.items()},
        readings=[(at - cut, code) for at, code in whole.readings if at >= cut],
        features=[(at - cut, *rest) for at, *rest in whole.features],
    )
    result = selftest(program, late)
    assert (result.verdict, result.skipped) == ("pass", 8 - cut)


def edit_capture(change):
    saved = json.loads(Path("capture-1.json").read_text())
    change(saved)
    Path("edited.json").write_text(json.dumps(saved))


def test_one_wrong_bit_of_a_feature_or_one_wrong_reading_fails(mlcc):
    run_live(mlcc, pose_program("LSM6DSV16X"))
    edit_capture(lambda saved: saved["features"][20].append(saved["features"][20].pop() ^ 1))
    assert "the sensor's F1_mean_acc_x was" in mlcc("selftest", "program.json", "edited.json", status=1).err
    edit_capture(lambda saved: saved["readings"][60].append(saved["readings"][60].pop() ^ 4))
    assert "the sensor changed to" in mlcc("selftest", "program.json", "edited.json", status=1).err


@pytest.mark.parametrize(
    "other",
    [
        replace(pose_program(), trees=(ladder((1, 3, 2)),)),
        replace(pose_program(), window=20),
        replace(pose_program(), trees=(ladder((1, 2, 3)),) * 2),
        replace(pose_program(), rate=26),
    ],
)
def test_another_configuration_fails(mlcc, other):
    run_live(mlcc, pose_program())
    save(other, "other.json")
    mlcc("selftest", "other.json", "capture-1.json", status=1)


@pytest.mark.parametrize(
    "damage",
    [
        {"format_version": 2},
        {"rate": 0},
        {"samples": {}},
        {"samples": {"acc": [[1, 2]]}},
        {"readings": [[5, 1], [4, 1]]},
        {"readings": [[5, 1], [6, 1, 1]]},
        {"features": [[1, 0, 70000]]},
        {"device": "x"},
    ],
)
def test_a_damaged_capture_is_refused(mlcc, damage):
    run_live(mlcc, pose_program())
    edit_capture(lambda saved: saved.update(damage))
    mlcc("selftest", "program.json", "edited.json", status=2)


@pytest.mark.parametrize("emptied", [{"readings": []}, {"samples": {"acc": []}}])
def test_an_empty_capture_is_inconclusive(mlcc, emptied):
    run_live(mlcc, pose_program())
    edit_capture(lambda saved: saved.update(emptied))
    assert "inconclusive" in mlcc("selftest", "program.json", "edited.json", status=1).err
