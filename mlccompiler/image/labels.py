"""The names that travel beside the writes: classes, trees, features and filters."""

import re
from dataclasses import replace

from ..devices import Device
from ..program import Filter, Program
from .configuration import FEATURE_TAG, FILTER_TAG, Configuration, Identifier, Output
from .header import Addresses
from .records import WORD


def _default_tree_name(index: int) -> str:
    return f"DT{index + 1}"


def _placed_filters(program: Program, at: Addresses) -> list[tuple[Filter, int]]:
    """Pair each filter with the address of its first output. The filters' slots are the last ones."""
    sizes = [WORD * len(f.axes) for f in program.filters]
    return [(f, at.values - sum(sizes[index:])) for index, f in enumerate(program.filters)]


def outputs_of(program: Program, device: Device) -> tuple[Output, ...]:
    """Describe the result register of each tree."""
    first, register = device.layout.first_result_number, device.layout.result_register
    return tuple(
        Output(tree.name or _default_tree_name(i), "MLC", register + i, f"MLC{first + i}_SRC", tree.labels)
        for i, tree in enumerate(program.trees)
    )


def identifiers_of(program: Program, at: Addresses) -> tuple[Identifier, ...]:
    """Name the address of each filter output and feature value."""
    filters = (
        Identifier(FILTER_TAG, address + WORD * offset, f"{f.name or f'filter{number}'}_{f.sensor}_{axis}")
        for number, (f, address) in enumerate(_placed_filters(program, at), start=1)
        for offset, axis in enumerate(f.axes)
    )
    values = (Identifier(FEATURE_TAG, at.values + WORD * i, v.name) for i, v in enumerate(program.values))
    return (*filters, *values)


def with_names(program: Program, configuration: Configuration, device: Device, at: Addresses) -> Program:
    """Give the trees, classes, filters and features the names that the configuration has for them."""
    outputs = {output.register: output for output in configuration.outputs if output.core == "MLC"}
    trees = list(program.trees)
    for index, tree in enumerate(trees):
        if output := outputs.get(device.layout.result_register + index):
            name = "" if output.name == _default_tree_name(index) else output.name
            trees[index] = replace(tree, name=name, labels=tuple(dict(output.results).items()))

    labels = {identifier.address: identifier.label for identifier in configuration.identifiers}
    filters = []
    for f, address in _placed_filters(program, at):
        named = re.fullmatch(rf"(?!filter\d+_)(.+)_{f.sensor}_{f.axes[0]}", labels.get(address, ""))
        filters.append(replace(f, name=named[1]) if named else f)

    features, index, unnamed = [], 0, program.values
    for feature in program.features:
        label, suffixes = labels.get(at.values + WORD * index, ""), feature.kind.value_suffixes
        # A name made from the feature's place and meaning is not kept, so that it follows later edits.
        name = "" if label == unnamed[index].name else label.removesuffix(suffixes[0])
        features.append(replace(feature, name=name))
        index += len(suffixes)
    return replace(program, trees=tuple(trees), filters=tuple(filters), features=tuple(features))
