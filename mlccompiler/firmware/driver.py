"""What the templates of the driver, the sketch and the module need to know of a configuration."""

from collections.abc import Iterable, Iterator

from ..devices import get_device
from ..devices.registers import EXPECT_TRIES, Steps, register_map
from ..image import Wait, Write
from ..program import Program
from ..support.errors import MlcError
from .start_up import start_ups, window_ms

NO_RESULT = -1
# Registers have 7-bit addresses, which leaves this one to mark a pause.
WAIT_ADDRESS = 0xFF
_LONGEST_WAIT_MS = 255
_LONGEST_POLL_MS = 50


def to_pairs(operations: Iterable[Write | Wait]) -> Iterator[tuple[int, int]]:
    """Two bytes for each write or wait. A long wait takes several pairs."""
    for operation in operations:
        if isinstance(operation, Wait):
            for left in range(operation.milliseconds, 0, -_LONGEST_WAIT_MS):
                yield WAIT_ADDRESS, min(left, _LONGEST_WAIT_MS)
        elif operation.address == WAIT_ADDRESS:
            raise MlcError(f"the configuration writes to register 0x{WAIT_ADDRESS:02X}, which no part has")
        else:
            yield operation.address, operation.value


def sequences(program: Program) -> dict[str, Steps]:
    registers = register_map(get_device(program.device))
    # A latched pin is released first, so that a change during the read raises it again.
    release = registers.acknowledge if program.latched else ()
    return {
        "identity": registers.identity,
        "wake": registers.wake,
        "reset": registers.reset,
        "read_results": release + registers.read_results,
    }


def driver_context(program: Program, operations: Iterable[Write | Wait]) -> dict[str, object]:
    times = start_ups(program)
    return {
        "registers": register_map(get_device(program.device)),
        "sequences": sequences(program),
        "expect_tries": EXPECT_TRIES,
        "pairs": list(to_pairs(operations)),
        "no_result_code": NO_RESULT,
        "wait_address": WAIT_ADDRESS,
        "start_ups": times,
        "start_up_ms": max(time.zero_ms or time.settled_ms for time in times),
        # Twice a window, so that a class which lasts one window is seen.
        "poll_ms": min(max(int(window_ms(program) / 2), 1), _LONGEST_POLL_MS),
    }
