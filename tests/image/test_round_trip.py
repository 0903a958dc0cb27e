from dataclasses import replace

import pytest
from hypothesis import given, settings
from programs import VIBRATION, ladder, programs

from mlccompiler import MlcError, all_devices, decode, encode, get_device
from mlccompiler.image import replay, unmodelled_writes
from mlccompiler.program import Sensor


@settings(max_examples=200)
@given(programs())
def test_decoding_undoes_encoding(program):
    configuration = encode(program)
    decoded = decode(configuration)
    assert decoded == program
    assert encode(decoded) == configuration  # equality alone would miss names and the sign of zero
    assert unmodelled_writes(configuration, decoded) == []


@settings(max_examples=15)
@given(programs(max_nodes=511))
def test_large_trees_survive(program):
    assert decode(encode(program)) == program


@pytest.mark.parametrize("device", all_devices(), ids=lambda device: device.name)
def test_a_tree_at_the_node_limit_survives(device):
    tree = ladder([n % 16 for n in range(device.max_nodes + 1)])
    acc = device.sensor_settings(Sensor.ACC, device.rates[0], device.acc_ranges[0])
    program = replace(VIBRATION, device=device.name, rate=device.rates[0], acc=acc, trees=(tree,))
    assert decode(encode(program)) == program


def test_the_image_of_a_small_program():
    state = replay(get_device("lsm6dsox"), encode(VIBRATION).operations)
    blocks = {
        0x1EA: "46 03 50 03 00 00 0A",
        0x1F2: "10",
        0x1FA: "3C 03 52 03 5E 03",
        0x33C: "3F 00 03 94 00 FC 00 7C 1F 00",
        0x352: "00" * 11,
        0x35E: "AE 27 10 C0 00 3E 21 E0",
    }
    assert state.memory == {
        a: b for at, text in blocks.items() for a, b in enumerate(bytes.fromhex(text), at)
    }
    assert (state.embedded[0x60], state.user[0x10], state.user[0x11]) == (0x15, 0x28, 0x00)


def test_a_program_without_a_tree_is_not_encoded():
    with pytest.raises(MlcError, match="no decision tree"):
        encode(replace(VIBRATION, trees=()))
