"""The worked examples of docs/arithmetic.md and docs/memory-image.md are true."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from programs import VIBRATION

from mlccompiler import encode, get_device
from mlccompiler.image import replay
from mlccompiler.simulator import smooth

DOCS = Path(__file__).parents[2] / "docs"


def test_the_example_of_the_meta_classifier():
    page = (DOCS / "arithmetic.md").read_text("utf-8")
    results, outputs = (
        [int(cell) for cell in re.search(rf"^\| {name} \|(.*)\|", page, re.MULTILINE)[1].split("|")]
        for name in ("Result", "Output")
    )
    program = replace(VIBRATION, trees=[replace(VIBRATION.trees[0], end_counters=(2, 2))])
    assert smooth(program, np.uint8(results)[:, None])[:, 0].tolist() == outputs


def test_the_example_of_a_memory_image():
    rows = re.findall(
        r"^\| (\w{3}) \| `([\w ]+)` \|", (DOCS / "memory-image.md").read_text("utf-8"), re.MULTILINE
    )
    shown = {at: byte for start, data in rows for at, byte in enumerate(bytes.fromhex(data), int(start, 16))}
    assert replay(get_device(VIBRATION.device), encode(VIBRATION).operations).memory == shown
