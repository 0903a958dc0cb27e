from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import VIBRATION, ladder, programs

from mlccompiler import MlcError, all_devices, decode, encode, get_device, load
from mlccompiler.image import replay
from mlccompiler.program import Axis, Feature, FeatureKind, Sensor, SensorSettings, Signal
from mlccompiler.program.retargeting import retarget
from mlccompiler.simulator import smooth

EXAMPLES = "st-mems-machine-learning-core/examples"


def on_x(*kinds):
    features = tuple(Feature(kind, Signal(Sensor.ACC, Axis.X), threshold=1.0 * kind.counts) for kind in kinds)
    return replace(VIBRATION, acc=SensorSettings(26, 2), features=features)


@pytest.mark.parametrize(
    ("example", "old", "new", "retuned"),
    [
        ("vibration_monitoring", "lsm6dsox", "lsm6dso32x", {0x33F}),  # the twin's feature is signed
        ("vibration_monitoring", "lsm6dsox", "ism330dhcx", set()),
        ("6d_position_recognition", "lsm6dsv16x", "ism330bx", set()),
        ("6d_position_recognition", "lsm6dsox", "lis2dux12", {0x0C0}),  # the twin's window is shorter
    ],
)
def test_the_image_is_the_one_that_st_made_for_the_other_part(corpus, example, old, new, retuned):
    source, twin = (load(next((corpus / EXAMPLES / example / part).glob("*.json"))) for part in (old, new))
    moved = retarget(source, new).program
    ours, theirs = (replay(get_device(new), encode(each).operations).memory for each in (moved, twin))
    assert {address for address, _ in ours.items() ^ theirs.items()} == retuned


@pytest.mark.parametrize(
    ("kind", "factor"), [(FeatureKind.MEAN, 4), (FeatureKind.VARIANCE, 16), (FeatureKind.PEAKS, 1)]
)
def test_thresholds_scale_with_the_power_of_the_unit(kind, factor):
    moved = retarget(on_x(kind), "iis2iclx")
    assert moved.program.trees[0].nodes[1].threshold == 1.5 * factor
    assert moved.program.features[0].threshold == 4 * kind.counts
    assert "scaled by 4" in " ".join(moved.changes)


def test_codes_keep_their_subgroups():
    program = replace(VIBRATION, trees=(ladder([0, 1, 4, 12], "abcd", end_counters=(2, 5, 0, 9)),))
    moved = retarget(program, "ism330dhcx")
    assert moved.program.trees[0].labels == ((0, "a"), (1, "b"), (36, "c"), (108, "d"))
    assert "c 4 -> 36, d 12 -> 108" in " ".join(moved.changes)
    assert retarget(moved.program, "lsm6dsox").program == program


@settings(max_examples=300)
@given(st.data())
def test_the_meta_classifier_behaves_alike_across_families(data):
    old, new = data.draw(st.permutations([get_device("lsm6dsox"), get_device("lsm6dsrx")]))
    certain = [code for group in range(old.subgroups) for code in old.subgroup_codes(group)]
    codes = data.draw(st.lists(st.sampled_from(certain), min_size=2, max_size=4, unique=True))
    ends = data.draw(st.lists(st.integers(0, 2), min_size=old.subgroups, max_size=old.subgroups))
    program = replace(VIBRATION, device=old.name, trees=(ladder(codes, "abcd", end_counters=tuple(ends)),))
    picks = data.draw(st.lists(st.integers(0, len(codes) - 1), min_size=20, max_size=20))

    def outputs(program):
        tree = program.trees[0]
        code_of = {label: code for code, label in tree.labels}
        results = np.array([[code_of["abcd"[pick]]] for pick in [0] * 3 + picks], np.uint8)
        return [tree.label(code) for code in smooth(program, results)[3:, 0]]

    assert outputs(retarget(program, new.name).program) == outputs(program)


@settings(max_examples=150)
@given(programs(max_nodes=3), st.sampled_from(all_devices()))
def test_any_move_gives_a_valid_program_or_a_message(program, device):
    try:
        moved = retarget(program, device.name).program
    except MlcError as refused:
        assert refused.cause
    else:
        assert decode(encode(moved)) == moved


@pytest.mark.parametrize(
    ("program", "part", "message"),
    [
        (VIBRATION, "lsm6dsv16x", "none is within 10% of this program's 26 Hz"),
        (VIBRATION, "iis2iclx", "3 axes on LSM6DSOX and 2 on IIS2ICLX"),
        (replace(VIBRATION, trees=VIBRATION.trees * 5), "lis2dux12", "5 trees are more than the limit of 4"),
        (replace(on_x(FeatureKind.MEAN), acc=SensorSettings(26, 4)), "iis2iclx", "stops at 3 g"),
        (replace(VIBRATION, device="lsm6dsrx", trees=(ladder(range(17)),)), "lsm6dsox", "has 16 results"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_limit(program, part, message):
    with pytest.raises(MlcError, match=message):
        retarget(program, part)
