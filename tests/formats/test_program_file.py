import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from programs import VIBRATION, ladder, programs
from scipy import signal

from mlccompiler import Leaf, MlcError, Recording, encode, get_device, load, simulate
from mlccompiler.formats import dump, parse
from mlccompiler.program import Sensor
from mlccompiler.program.filter_design import gain_at
from mlccompiler.program.units import Dimension
from mlccompiler.support import float16

BASE = """
device = "lsm6dsox"
rate = 26
window = "1 s"
acc = { range = 2 }
gyro = { range = 2000 }
[filters]
smooth = { kind = "low_pass", input = "acc_xyz", cutoff = 2 }
[features]
z = { kind = "mean", input = "acc_z", filter = "smooth" }
turn = { kind = "variance", input = "gyro_x" }
steps = { kind = "peaks", input = "acc_v2", threshold = "0.25 g^2" }
[[trees]]
classes = { low = 1, high = 4 }
rules = '''
if z <= 0.5 g: low
else: high
'''
"""


def edited(*replacements):
    text = BASE
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return parse(text.encode(), ".toml")


@settings(max_examples=150)
@given(programs())
def test_a_program_reads_back_exactly(program):
    text = dump(program, ".toml")
    again = parse(text, ".toml")
    assert again == program
    assert encode(again).operations == encode(program).operations
    assert dump(again, ".toml") == text


@pytest.mark.parametrize(("sensor", "power"), [(Sensor.ACC, 1), (Sensor.ACC, 4), (Sensor.GYRO, 2)])
def test_halves_read_back_through_their_unit(sensor, power):
    dimension, device = Dimension(sensor, power), get_device("lsm6dso32x")
    for bits in [*range(0, 0x7C00, 7), 0x7BFF, 0x7C00, 0x8000, 0x8001, 0xFBFF, 0xFC00]:
        assert (
            float16.to_bits(dimension.read(dimension.show(float16.from_bits(bits), device), device)) == bits
        )


def test_the_deepest_tree_reads_back():
    tree = ladder([n % 256 for n in range(513)])
    flipped = replace(tree, nodes=tuple(replace(node, le=node.gt, gt=node.le) for node in tree.nodes))
    program = replace(VIBRATION, device="ism330dhcx", trees=(flipped,))
    assert parse(dump(program, ".toml"), ".toml") == program


@pytest.mark.parametrize(
    "replacements",
    [
        ("device", "Device", "lsm6dsox", "Lsm6Dsox", "[features]", "[FEATURES]", "kind", "Kind"),
        (
            "low_pass",
            "Low-Pass",
            "acc_z",
            "ACC_Z",
            '"mean"',
            '"MEAN"',
            "if z",
            "IF Z",
            "else: high",
            "Else: High",
        ),
        ("rate = 26", 'rate = "26 Hz"', "range = 2 ", 'range = "2g" ', "2000", '"2000 dps"'),
        ('"1 s"', "26", "device", 'format_version = "1"\ndevice'),
        ('"1 s"', '"1000ms"', "0.5 g", "500 mg", "g^2", "g²", "cutoff = 2", 'cutoff = "2 Hz"'),
        ("[[trees]]", "[trees]", "0.5 g", ".5"),
        (
            "if z <= 0.5 g: low\nelse: high",
            "  if z > 0.5g:  # up\n\n\t'high'\n  else:\n     code 1".replace("'", '"'),
        ),
    ],
)
def test_other_spellings_mean_the_same(replacements):
    assert edited(*replacements) == edited()


@pytest.mark.parametrize(
    ("test", "threshold", "le"),
    [
        ("steps >= 3", 2.998046875, 4),
        ("steps < 3", 2.998046875, 1),
        ("steps > 3", 3, 4),
        ("z < 0", -(2**-24), 1),
        ("turn <= 1 (rad/s)^2", 1, 1),
        ("turn <= 8100 dps^2", float16.nearest((math.pi / 2) ** 2), 1),
    ],
)
def test_comparisons_and_units(test, threshold, le):
    (node,) = edited("z <= 0.5 g", test).trees[0].nodes
    assert (node.threshold, node.le) == (threshold, Leaf(le))


def test_thresholds_are_scaled_to_the_unit_of_the_part():
    program = edited("lsm6dsox", "lsm6dso32x", "range = 2 ", "range = 4 ")
    assert (program.trees[0].nodes[0].threshold, program.features[2].threshold) == (0.25, 0.0625)


def test_classes_without_codes_get_those_of_a_build():
    assert edited("classes = { low = 1, high = 4 }", "").trees[0].labels == ((1, "high"), (4, "low"))


@pytest.mark.parametrize(
    ("kind", "cutoff", "order"),
    [("low", 2, 1), ("low", 3, 2), ("high", 0.5, 1), ("high", 4, 2), ("band", [1, 5], 1)],
)
def test_filters_by_cutoff_are_butterworth(kind, cutoff, order):
    more = f", order = {order}" * (kind != "band")
    (made,) = edited("low_pass", f"{kind}_pass", "cutoff = 2", f"cutoff = {cutoff}{more}").filters
    frequencies = np.linspace(0, 13, 40)
    _, wanted = signal.freqz(*signal.butter(order, cutoff, f"{kind}pass", fs=26), frequencies, fs=26)
    assert [gain_at(made, f, 26) for f in frequencies] == pytest.approx(abs(wanted), abs=0.005)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "device",
            "format_version = 3\ndevice",
            "format_version: this release reads version 1 or 2, not 3",
        ),
        ("window", "widnow", "'widnow' is unknown: did you mean 'window'?"),
        ("rate = 26", "", "rate: this key is missing"),
        ("rate = 26", "rate = 26\nRate = 52", "'Rate' is given twice"),
        ("rate = 26", "rate = 12,5", "not valid TOML"),
        ("rate = 26", "rate = 30", "rate: the core of LSM6DSOX runs at 12.5, 26, 52, 104 Hz"),
        ('"1 s"', "2.0", "window: '2.0' is neither"),
        ('"1 s"', '"20 s"', "a window of 520 samples is outside 1 to 255"),
        ("range = 2 ", "range = 3 ", "acc: the accelerometer of LSM6DSOX has no range of 3 g"),
        (
            "range = 2000",
            'range = 2000, power = "ultra-low-power"',
            "gyro: the gyroscope of LSM6DSOX has no power",
        ),
        ("gyro = { range = 2000 }", "", "feature turn reads the gyroscope, which is off"),
        ('"mean"', '"median"', "features.z.kind: should be 'mean', 'variance'"),
        ("acc_z", "acc_w", "features.z: the input 'acc_w' is unknown"),
        ("acc_z", "acc_v", "features.z: the filter 'smooth' gives acc_x, acc_y, acc_z"),
        ('filter = "smooth"', 'filter = "smoth"', "features.z: there is no filter 'smoth'"),
        ("cutoff = 2", "cutoff = 13", "filters.smooth: a cut-off must be above 0 and below 13 Hz"),
        ("cutoff = 2", "cutoff = 0.02, order = 2", "filters.smooth: the core's 16-bit coefficients cannot"),
        ("cutoff = 2", "cutoff = 2, b1 = 1", "takes no coefficients, and this has b1"),
        ("if z ", "if zz ", "trees[1].rules: line 1, `if zz <= 0.5 g: low`: there is no feature 'zz'"),
        ("0.5 g", "0.5 dps", "wrong unit"),
        ("0.5 g", "0,5 g", "is not a number"),
        ("0.5 g", "1e9 g", "beyond the core's largest number"),
        ("z <= 0.5 g", "turn <= 5", "could be in dps or in rad/s"),
        ("z <= 0.5 g", "z == 0.5", "neither a test nor a class"),
        ("z <= 0.5 g", "z <= 1 and z > 0", "is not a number"),
        ("else: high", "", "the test on line 1 has no `else`"),
        ("else: high", "  else: high", "lines up with no `if`"),
        ("else: high", "else: high\nelse: low", "lines up with no `if`"),
        ("else: high", "else: high\nlow", "the tree has ended"),
        (": low\n", ":\n    if z <= 0: low\n", "the test on line 2 has no `else`"),
        (": low\n", ":\n", "the line above has no class"),
        ("else: high", "else: hihg", "the class 'hihg', which has no code"),
        ("high = 4", "high = 1", "gives two classes the same result code"),
        ("high = 4", "high = 16", "results outside 0 to 15"),
        ("high = 4", f"high = {10**400}", "trees[1].classes.high[1]: should be less than or equal to"),
        ("high = 4", "high = true", "trees[1].classes.high[1]: should be a number"),
    ],
)
def test_a_fault_gets_its_key_and_cause(old, new, message):
    with pytest.raises(MlcError) as refused:
        edited(old, new)
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("degrees", "shake", "label"),
    [(0, 0, "upright"), (28, 0, "upright"), (32, 0, "tilted"), (125, 0, "upside_down"), (0, 0.3, "moving")],
)
def test_the_tilt_example_tells_tilts_apart(examples, degrees, shake, label):
    program = load(examples / "tilt")
    size = 1 + shake * np.sin(np.arange(104))
    acc = np.outer(size, [math.sin(math.radians(degrees)), 0, math.cos(math.radians(degrees))])
    outputs = simulate(program, Recording.from_arrays(acc, rate=26)).outputs
    assert program.trees[0].label(outputs[-1, 0]) == label
