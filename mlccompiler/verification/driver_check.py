"""Checks of the C driver, compiled and run against a bus that records."""

from collections.abc import Iterator
from itertools import chain, product
from pathlib import PurePosixPath

from ..devices.registers import Steps
from ..firmware.classes import tree_classes
from ..firmware.start_up import LONGEST_MS, start_ups
from ..firmware.targets.c_driver import NO_RESULT, sequences
from ..firmware.templates import render
from ..hardware.link import Read
from ..image import Wait, Write
from ..program import Program
from .accesses import BusEvent, parse_accesses, require_accesses
from .compiler import Executable
from .folder import CheckedFolder
from .outcomes import require_same


def _accesses(steps: Steps, trees: int) -> Iterator[BusEvent]:
    """Yield what the steps put on the bus of a sensor that is ready at once."""
    for step in steps:
        if step.kind == "write":
            yield Write(step.address, step.value)
        elif step.kind == "wait":
            yield Wait(step.value)
        else:
            yield from (Read(step.address + tree) for tree in range(trees if step.kind == "read" else 1))


def check_driver(build: CheckedFolder, file: str, name: str) -> str:
    program, steps = build.program, sequences(build.program)
    source = render(
        "checks/driver.c.j2",
        source=PurePosixPath(file).name,
        name=name,
        NAME=name.upper(),
        trees=tree_classes(program),
        expectations=[step for step in chain(*steps.values()) if step.kind == "expect"],
        result_register=next(step.address for step in steps["read_results"] if step.kind == "read"),
    )
    driver = build.compile(source, file)
    identity, wake, reset, read = (
        list(_accesses(steps[sequence], len(program.trees)))
        for sequence in ("identity", "wake", "reset", "read_results")
    )
    started, before = parse_accesses(driver.run("start")), identity + reset
    require_accesses(started[: len(before)], before, "when resetting, ")
    writes = require_accesses(started[len(before) :], build.configuration.operations)
    require_accesses(parse_accesses(driver.run("wake")), identity + wake + identity, "when waking, ")
    require_accesses(parse_accesses(driver.run("read", 0)), read, "when reading results, ")
    _require_results(program, driver)
    _require_classes(program, driver)
    return f"wakes, resets, makes the {writes} writes, and reads and names the classes"


def _require_results(program: Program, driver: Executable) -> None:
    highest, zeros = [tree.results[-1] for tree in program.trees], [0] * len(program.trees)
    for elapsed, codes in product((0, LONGEST_MS), (zeros, highest)):
        trees = zip(start_ups(program), codes, strict=True)
        expected = (str(code if elapsed >= times.needed_ms(code) else NO_RESULT) for times, code in trees)
        found = driver.run("results", elapsed, *codes)
        require_same(f"after {elapsed} ms with registers {codes}, class of tree", found, expected)


def _require_classes(program: Program, driver: Executable) -> None:
    lines = (line.partition(" ") for line in driver.run("classes"))
    found = (f"{code} {bytes.fromhex(name).decode(errors='replace')!r}" for code, _, name in lines)
    classes = (each for tree in tree_classes(program) for each in tree.classes)
    # A C string ends at a NUL.
    require_same("class", found, (f"{each.code} {each.name.partition(chr(0))[0]!r}" for each in classes))
