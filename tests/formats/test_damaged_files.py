"""Whatever is done to a valid file, reading it gives a result or a message."""

import contextlib
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import VIBRATION, programs

from mlccompiler import MlcError, Write, decode, encode
from mlccompiler.formats import dump, parse
from mlccompiler.formats.tree_text import read_tree_text, write_tree_text
from mlccompiler.image import unmodelled_writes

JUNK = [
    "",
    "-1",
    "1e999",
    "nan",
    "9" * 5000,
    "{",
    "}",
    "[]",
    '"',
    "\n",
    "\0",
    "null",
    "0xFF",
    "#if 0\n",
    "/*",
    "²",
]


def mutated(data, text):
    tokens = re.findall(r"\w+|\W", text, re.DOTALL)
    places = st.integers(0, len(tokens) - 1)
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(places)] = data.draw(st.sampled_from(JUNK) | places.map(tokens.__getitem__))
    return "".join(tokens[: data.draw(st.none() | places)])


def use(source):
    program = source if hasattr(source, "trees") else decode(source)
    if program is not source and program.trees:
        unmodelled_writes(source, program)
    assert parse(dump(program, ".toml"), ".toml") == program


@pytest.mark.parametrize("suffix", [".ucf", ".json", ".h", ".toml"])
@settings(max_examples=60)
@given(programs(max_nodes=3), st.data())
def test_edited_text(suffix, program, data):
    with contextlib.suppress(MlcError):
        use(parse(mutated(data, dump(program, suffix).decode()).encode(), suffix))


@settings(max_examples=200)
@given(programs(max_nodes=6), st.data())
def test_edited_writes(program, data):
    steps = list(encode(program).operations)
    for _ in range(data.draw(st.integers(1, 3))):
        place = data.draw(st.integers(0, len(steps) - 1))
        steps[place] = Write(getattr(steps[place], "address", 9), data.draw(st.integers(0, 255)))
    with contextlib.suppress(MlcError):
        use(replace(encode(program), operations=steps))


@given(st.data())
def test_edited_tree_text(data):
    text = mutated(data, write_tree_text(VIBRATION, VIBRATION.trees[0]))
    with contextlib.suppress(MlcError):
        assert read_tree_text(text, VIBRATION).nodes


def test_a_file_cut_before_the_core_is_ready_is_refused():
    whole = encode(VIBRATION)
    for length in range(whole.operations.index(Write(0x60, 0x15)) + 1):
        with pytest.raises(MlcError):
            decode(replace(whole, operations=whole.operations[:length]))


def test_a_looping_tree_is_refused():
    steps = list(encode(VIBRATION).operations)
    flags = steps.index(Write(0x09, 0xC0))
    steps[flags - 1 : flags + 1] = Write(0x09, 0), Write(0x09, 0x80)
    with pytest.raises(MlcError, match="the links loop"):
        decode(replace(encode(VIBRATION), operations=steps))
