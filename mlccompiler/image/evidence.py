"""Which of a program's encodings are only inferred from ST's published files."""

from collections.abc import Iterator

from ..devices import SENSOR_NAMES, Device, get_device
from ..program import Leaf, Program
from .sizes import usage

# ST's own files stay at or below this many features, whatever a node can name.
CONFIRMED_FEATURE_COUNT = 31
CONFIRMED_SUBGROUPS = 4


def inferred_constructs(program: Program) -> list[str]:
    """Name what the program uses that fits the evidence, but that no file of ST's shows for this family."""
    device = get_device(program.device)
    later_nodes = [node for tree in program.trees[1:] for node in tree.nodes]
    branching = any(not isinstance(n.le, Leaf) and not isinstance(n.gt, Leaf) for n in later_nodes)
    graded: dict[str, object] = {
        "several_trees": len(program.trees) > 1 and "several trees",
        "branching_later_trees": branching and "a node with two subtrees in a tree after the first",
        "int2": any(2 in tree.pins for tree in program.trees) and "interrupts on INT2",
        "external": program.external is not None and "an external sensor",
        "peak_threshold": any(f.threshold and f.kind.endswith("peaks") for f in program.features)
        and "a threshold on a peak count",
        **{str(f.kind): f"the feature {f.kind}" for f in program.features},
        **{f"{f.sensor}_filters": f"a filter on the {SENSOR_NAMES[f.sensor]}" for f in program.filters},
    }
    found = [str(text) for topic, text in graded.items() if text and device.evidence[topic] == "inferred"]
    return found + list(_untried(program, device))


def _untried(program: Program, device: Device) -> Iterator[str]:
    if program.rate not in device.rates:
        yield f"a core rate of {program.rate:g} Hz"
    for sensor in program.sensors:
        if (settings := program.settings(sensor)) and settings.rate < program.rate:
            pace = f"at {settings.rate:g} Hz, slower than the core" if settings.rate else "left off"
            yield f"the {SENSOR_NAMES[sensor]} {pace}"
    if len(program.values) > CONFIRMED_FEATURE_COUNT:
        yield f"more than {CONFIRMED_FEATURE_COUNT} features"
    memory = usage(program)[-1]
    if memory.used > memory.limit:
        yield f"{memory.used - memory.limit} bytes of memory beyond the addresses that ST's files write"
    if any(len(tree.end_counters) > CONFIRMED_SUBGROUPS for tree in program.trees):
        yield f"end counters after the first {CONFIRMED_SUBGROUPS}"
    if any(
        tree.end_counters and code not in device.subgroup_codes(device.subgroup(code))
        for tree in program.trees
        for code in tree.results
    ):
        yield "a meta-classifier on result codes whose subgroup is in doubt"
