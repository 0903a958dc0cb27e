"""Programs for tests: a Hypothesis strategy for valid ones, and a small one to vary with `replace`."""

import math

from hypothesis import strategies as st

from mlccompiler.devices import all_devices, get_device
from mlccompiler.program import (
    Axis,
    Feature,
    FeatureKind,
    Filter,
    FilterKind,
    Leaf,
    Node,
    Program,
    Sensor,
    SensorSettings,
    Signal,
    Tree,
    preorder,
)
from mlccompiler.support import float16

AWKWARD_NAMES = (
    "2nd floor",
    "a*/b",
    '"x"',
    "größe",
    "int",
    "=1+1",
    "two\nlines",
    "back\\slash\\",
    "walk",
    "Walk",
    "it's, 4='y'",
    "what??/",
    " else: ''' # \\x41",
    "run (3.0)",
    "7",
    "🚶 {a} %s $b",
)

VIBRATION = Program(
    "LSM6DSOX",
    26,
    16,
    SensorSettings(26, 4),
    features=(Feature(FeatureKind.PEAK_TO_PEAK, Signal(Sensor.ACC, Axis.V2), absolute=True),),
    trees=(
        Tree(
            (Node(0, 0.03, Leaf(0), 1), Node(0, 1.5, Leaf(1), Leaf(2))),
            labels=((0, "still"), (1, "low"), (2, "high")),
        ),
    ),
)

any_half = st.integers(0, 0xFFFF).map(float16.from_bits).filter(math.isfinite)
names = st.sampled_from(AWKWARD_NAMES) | st.text(min_size=1, max_size=6)


def ladder(codes, labels=(), **settings):
    """A tree on value 0 that gives `codes[n]` up to n + 0.5, and the last code above that."""
    last = len(codes) - 2
    nodes = [
        Node(0, n + 0.5, Leaf(codes[n]), n + 1 if n < last else Leaf(codes[-1])) for n in range(last + 1)
    ]
    return Tree(tuple(nodes), tuple(zip(codes, labels, strict=False)), **settings)


def _settings(draw, device, sensor, core_rate, simulable, with_gyro=False):
    facts = device.sensors[sensor]
    choices = [
        (rate, name)
        for name, mode in facts.powers.items()
        for rate in mode.rates
        if not (mode.alone and with_gyro) and (rate >= core_rate or not simulable)
    ]
    rate, power = draw(st.sampled_from(choices))
    return SensorSettings(rate, draw(st.sampled_from(device.ranges(sensor))), power)


def _tree(draw, device, value_count, most_nodes, numbers):
    leaves = st.integers(0, device.result_count - 1).map(Leaf)
    children, free = [[None, None]], [(0, 0), (0, 1)]
    for index in range(1, draw(st.integers(1, most_nodes))):
        parent, side = free.pop(draw(st.integers(0, len(free) - 1)))
        children[parent][side] = index
        children.append([None, None])
        free += [(index, 0), (index, 1)]
    nodes = [
        Node(draw(st.integers(0, value_count - 1)), draw(numbers), *(c or draw(leaves) for c in pair))
        for pair in children
    ]
    results = Tree(tuple(nodes)).results
    return Tree(
        preorder(nodes),
        tuple((code, draw(names)) for code in results if draw(st.booleans())),
        tuple(draw(st.lists(st.integers(0, device.max_end_counter), max_size=device.subgroups))),
        tuple(draw(st.sets(st.sampled_from(device.pins)))),
        draw(st.just("") | names),
    )


@st.composite
def programs(draw, devices=None, simulable=False, max_nodes=12, numbers=any_half):
    """Programs that pass `limits.check`.

    `devices` lists part names. `simulable` leaves out what the simulator refuses. `max_nodes` is for each
    tree. `numbers` gives thresholds and coefficients.
    """
    device = draw(st.sampled_from([get_device(name) for name in devices] if devices else all_devices()))
    rate = draw(st.sampled_from(device.all_rates))
    gyro = Sensor.GYRO in device.sensors and draw(st.booleans())
    thirds = [None, Sensor.EXTERNAL, *[Sensor.HIGH_G] * (Sensor.HIGH_G in device.sensors and not simulable)]
    third = draw(st.sampled_from(thirds))
    sensors = [Sensor.ACC, *[Sensor.GYRO] * gyro, *filter(None, [third])]
    to_fifo = st.booleans() if device.evidence["fifo"] != "unknown" else st.just(False)

    filters = []
    for kind in draw(st.lists(st.sampled_from(FilterKind), max_size=4)):
        source = draw(st.sampled_from(sensors)), draw(st.sampled_from(["xyz", "v", "v2"]))
        filters.append(Filter(kind, *source, [draw(numbers) for _ in kind.coefficients], draw(to_fifo)))

    def readable(signal):
        if signal.sensor != Sensor.ACC or signal.axis in (Axis.V, Axis.V2):
            return True
        ordered = signal.filter is None or signal.axis == Axis.Y or device.confirmed_acc_xyz_filters
        return ordered and signal.axis in device.acc_axes

    signals = [Signal(sensor, axis) for sensor in sensors for axis in Axis]
    signals += [Signal(f.sensor, axis, index) for index, f in enumerate(filters) for axis in f.axes]
    kinds = [kind for kind in FeatureKind if device.evidence[kind] != "unknown"]
    kinds = [kind for kind in kinds if not (simulable and kind == FeatureKind.RECURSIVE)]
    features = [
        Feature(
            kind,
            draw(st.sampled_from([signal for signal in signals if readable(signal)])),
            draw(st.booleans()),
            draw(numbers) if kind.counts else 0.0,
            [draw(numbers) for _ in kind.coefficients],
            draw(to_fifo),
            draw(st.just("") | names),
        )
        for kind in draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=8))
    ]

    value_count = sum(len(feature.kind.value_suffixes) for feature in features)
    tree_count = draw(st.integers(1, device.max_trees))
    most_nodes = min(max_nodes, device.max_nodes // tree_count - 1)
    return Program(
        device.name,
        rate,
        draw(st.integers(1, device.max_window)),
        _settings(draw, device, Sensor.ACC, rate, simulable, gyro),
        _settings(draw, device, Sensor.GYRO, rate, simulable) if gyro else None,
        _settings(draw, device, Sensor.HIGH_G, rate, simulable) if third == Sensor.HIGH_G else None,
        draw(numbers) if third == Sensor.EXTERNAL else None,
        tuple(filters),
        tuple(features),
        tuple(_tree(draw, device, value_count, most_nodes, numbers) for _ in range(tree_count)),
        draw(st.booleans()),
    )
