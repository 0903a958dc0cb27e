from dataclasses import replace

import pytest
from programs import VIBRATION, ladder

from mlccompiler import MlcError, all_devices, check, encode, get_device
from mlccompiler.image.evidence import inferred_constructs
from mlccompiler.image.sizes import usage
from mlccompiler.program import Axis, Feature, FeatureKind, Filter, FilterKind, Sensor, SensorSettings, Signal

FEATURE, TREE = VIBRATION.features[0], VIBRATION.trees[0]
ON_GYRO = Feature(FeatureKind.MEAN, Signal(Sensor.GYRO, Axis.X))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trees": (TREE,) * 9}, "9 trees are more than the limit of 8: use fewer trees"),
        ({"trees": (ladder([1, 2] * 129),)}, "257 nodes are more than the limit of 256: prune"),
        ({"features": (FEATURE,) * 33}, "33 features are more than the limit of 32: drop some"),
        (
            {"filters": (Filter(FilterKind.HIGH_PASS, Sensor.ACC, "xyz"),) * 9},
            "32 slots are more than the limit of 31: drop a filter",
        ),
        ({"window": 256}, "a window of 256 samples is outside 1 to 255: change the window"),
        ({"rate": 30}, "cannot run at 30 Hz: choose from 12.5, 26, 52, 104"),
        ({"acc": SensorSettings(26, 32)}, "no range of 32 g: choose from 2, 4, 8, 16"),
        ({"trees": (ladder([1, 16]),)}, "results outside 0 to 15 (16): choose other codes"),
        ({"trees": (replace(TREE, end_counters=(15,)),)}, "end counter outside 0 to 14: use a longer window"),
        ({"features": (ON_GYRO,)}, "reads the gyroscope, which is off: give that sensor its settings"),
        (
            {"features": (replace(FEATURE, to_fifo=True),)},
            "which this part cannot do: keep it out of the FIFO",
        ),
    ],
)
def test_a_program_over_a_limit_gets_the_cause_and_the_cure(changes, message):
    with pytest.raises(MlcError) as refused:
        encode(replace(VIBRATION, **changes))
    assert message in str(refused.value)


def test_every_violation_is_listed_at_once():
    with pytest.raises(MlcError) as refused:
        check(replace(VIBRATION, window=0, rate=1, features=(FEATURE,) * 40))
    assert str(refused.value).count("\n  - ") == 3


def test_memory_use_ends_at_the_last_byte_written():
    assert usage(VIBRATION)[-1].used == 0x365 - 0x33C + 1


def test_inferred_constructs_are_named():
    assert inferred_constructs(VIBRATION) == []
    two = replace(VIBRATION, trees=(TREE, replace(TREE, pins=(2,))))
    assert inferred_constructs(two) == ["several trees", "interrupts on INT2"]


def test_the_families_have_21_parts():
    assert "".join(device.family for device in all_devices()) == "A" * 2 + "B" * 7 + "C" * 8 + "D" * 4


def test_result_codes_spread_over_the_subgroups():
    assert get_device("lsm6dsox").result_codes(4) == (1, 4, 8, 12)
    assert get_device("ism330dhcx").result_codes(4) == (1, 36, 72, 108)
    assert get_device("lsm6dsox").result_codes(16) == tuple(range(16))


def test_a_misspelt_part_gets_a_suggestion():
    with pytest.raises(MlcError, match="Did you mean LSM6DSOX"):
        get_device("lsm6dsoxx")
