"""A C99 driver that loads a configuration and reads its classes."""

from collections.abc import Iterable, Iterator

from ...devices import get_device
from ...devices.boards import Board, get_board
from ...devices.registers import EXPECT_TRIES, Steps, register_map
from ...image import Configuration, Wait, Write
from ...program import Program
from ...support.errors import MlcError, notes
from ..start_up import start_ups, window_ms

CLASSES, HEADER, SOURCE = "{name}_classes.h", "{name}_driver.h", "{name}_driver.c"
FILES = {CLASSES: "classes.h.j2", HEADER: "driver/driver.h.j2", SOURCE: "driver/driver.c.j2"}

NO_RESULT = -1
# Registers have 7-bit addresses, which leaves this one to mark a pause.
WAIT_ADDRESS = 0xFF
_LONGEST_WAIT_MS = 255
_LONGEST_POLL_MS = 50


def _to_pairs(operations: Iterable[Write | Wait]) -> Iterator[tuple[int, int]]:
    """Encode each write or wait as two bytes. A long wait takes several pairs."""
    for operation in operations:
        if isinstance(operation, Wait):
            for left in range(operation.milliseconds, 0, -_LONGEST_WAIT_MS):
                yield WAIT_ADDRESS, min(left, _LONGEST_WAIT_MS)
        elif operation.address == WAIT_ADDRESS:
            raise MlcError(f"the configuration writes to register 0x{WAIT_ADDRESS:02X}, which no part has")
        else:
            yield operation.address, operation.value


def sequences(program: Program) -> dict[str, Steps]:
    """Return the part's register sequences that a driver runs, by name."""
    registers = register_map(get_device(program.device))
    # A latched pin is released first, so that a change during the read raises it again.
    release = registers.acknowledge if program.latched else ()
    return {
        "identity": registers.identity,
        "wake": registers.wake,
        "reset": registers.reset,
        "read_results": release + registers.read_results,
    }


def context(configuration: Configuration, program: Program, board: Board) -> dict[str, object]:
    times = start_ups(program)
    return {
        "registers": register_map(get_device(program.device)),
        "sequences": sequences(program),
        "expect_tries": EXPECT_TRIES,
        "pairs": list(_to_pairs(configuration.operations)),
        "no_result_code": NO_RESULT,
        "wait_address": WAIT_ADDRESS,
        "start_ups": times,
        "start_up_ms": max(time.zero_ms or time.settled_ms for time in times),
        # Twice a window, so that a class which lasts one window is seen.
        "poll_ms": min(max(int(window_ms(program) / 2), 1), _LONGEST_POLL_MS),
    }


def wired_context(
    platform: str, configuration: Configuration, program: Program, board: Board
) -> dict[str, object]:
    """Return `context` with the board's wiring for a platform, or with plain I2C where it has none."""
    if getattr(board, platform) is None:
        notes.info("board %s has no %s wiring, so that code is for plain I2C", board.name, platform)
        board = get_board("i2c")
    addresses = board.i2c_addresses(get_device(program.device))
    return context(configuration, program, board) | {"board": board, "addresses": addresses}
