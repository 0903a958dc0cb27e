"""The sizes that training plans with, against the bytes that the encoder's writes leave in a sensor."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import VIBRATION, programs

from mlccompiler import all_devices, encode, get_device
from mlccompiler.image import replay
from mlccompiler.image.memory import NODE_MEMORY
from mlccompiler.image.nodes import TREE_STATE_BYTES
from mlccompiler.image.sizes import node_bytes, usage


def written(program):
    """Return the bytes of program memory up to the last one written, and the bytes of node memory."""
    device = get_device(program.device)
    addresses = replay(device, encode(program).operations).memory
    end = max(address for address in addresses if address < NODE_MEMORY)
    return end + 1 - device.layout.program_start, sum(address >= NODE_MEMORY for address in addresses)


@pytest.mark.parametrize("family", sorted({device.family for device in all_devices()}))
@settings(max_examples=75, derandomize=True)
@given(st.data())
def test_usage_equals_the_encoded_size(family, data):
    program = data.draw(programs([device.name for device in all_devices() if device.family == family]))
    used = {each.name: each.used for each in usage(program)}
    device = get_device(program.device)
    node_memory = used["nodes"] * (device.layout.node_size - node_bytes(device))
    assert written(program) == (used["memory"], node_memory)


def test_another_tree_takes_its_state_and_its_nodes():
    (tree,) = VIBRATION.trees
    growth = written(replace(VIBRATION, trees=(tree, tree)))[0] - written(VIBRATION)[0]
    assert growth == TREE_STATE_BYTES + len(tree.nodes) * node_bytes(get_device(VIBRATION.device))
