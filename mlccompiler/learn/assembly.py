"""From trees over candidates to a program that holds only what they read."""

from collections.abc import Sequence
from dataclasses import replace

from ..program import Leaf, Node, Program, Sensor, Tree


def with_codes(nodes: Sequence[Node], codes: Sequence[int]) -> tuple[Node, ...]:
    """Replace the class numbers in the leaves with result codes."""

    def coded(child: Leaf | int) -> Leaf | int:
        return Leaf(codes[child.result]) if isinstance(child, Leaf) else child

    return tuple(replace(node, le=coded(node.le), gt=coded(node.gt)) for node in nodes)


def without_unused(program: Program) -> Program:
    """Drop the features that no tree tests, and the filters and sensors that only they read."""
    tested = sorted({node.value for tree in program.trees for node in tree.nodes})
    features = [program.features[index] for index in tested]
    filters = sorted({f.signal.filter for f in features if f.signal.filter is not None})
    read = {feature.signal.sensor for feature in features}

    def renumbered(tree: Tree) -> Tree:
        return replace(
            tree, nodes=tuple(replace(node, value=tested.index(node.value)) for node in tree.nodes)
        )

    return replace(
        program,
        gyro=program.gyro if Sensor.GYRO in read else None,
        external=program.external if Sensor.EXTERNAL in read else None,
        filters=tuple(program.filters[index] for index in filters),
        features=tuple(
            f
            if f.signal.filter is None
            else replace(f, signal=replace(f.signal, filter=filters.index(f.signal.filter)))
            for f in features
        ),
        trees=tuple(map(renumbered, program.trees)),
    )
