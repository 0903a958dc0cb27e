"""Checks of the C driver and the MicroPython module, each run against a bus that records."""

from collections.abc import Iterator
from itertools import chain, product
from pathlib import PurePosixPath

from ..devices import get_device
from ..devices.registers import Steps, register_map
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


def _test_program(template: str, program: Program, **context: object) -> str:
    steps = sequences(program)
    return render(
        template,
        trees=tree_classes(program),
        expectations=[step for step in chain(*steps.values()) if step.kind == "expect"],
        result_register=next(step.address for step in steps["read_results"] if step.kind == "read"),
        **context,
    )


def check_driver(build: CheckedFolder, file: str, name: str) -> str:
    symbols = {"source": PurePosixPath(file).name, "name": name, "NAME": name.upper()}
    source = _test_program("checks/driver.c.j2", build.program, **symbols)
    return _exercise(build, build.compile(source, file))


def check_module(build: CheckedFolder, file: str) -> str:
    addresses = register_map(get_device(build.program.device)).i2c_addresses
    context = {"text": build.text(file), "addresses": addresses, "no_result_code": NO_RESULT}
    module = build.compiler.script(_test_program("checks/module.py.j2", build.program, **context))
    module.run("find")
    return f"finds the sensor, {_exercise(build, module)}"


def _exercise(build: CheckedFolder, driver: Executable) -> str:
    program, steps = build.program, sequences(build.program)
    identity, wake, reset, read = (
        list(_accesses(steps[sequence], len(program.trees)))
        for sequence in ("identity", "wake", "reset", "read_results")
    )
    for task, stage, before in [("start", "resetting", []), ("wake", "waking", identity + wake)]:
        before, seen = before + identity + reset, parse_accesses(driver.run(task))
        require_accesses(seen[: len(before)], before, f"when {stage}, ")
        writes = require_accesses(seen[len(before) :], build.configuration.operations)
    require_accesses(parse_accesses(driver.run("read", 0)), read, "when reading results, ")
    _require_results(program, driver)
    _require_classes(program, driver)
    return f"wakes, resets, makes the {writes} writes, and reads and names the classes"


def _require_results(program: Program, driver: Executable) -> None:
    highest, zeros = [tree.results[-1] for tree in program.trees], [0] * len(program.trees)
    ready = max(times.zero_ms or times.settled_ms for times in start_ups(program))
    for elapsed, codes in product(sorted({0, max(ready - 1, 0), ready, LONGEST_MS}), (zeros, highest)):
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
