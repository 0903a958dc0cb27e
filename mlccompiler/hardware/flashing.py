"""Loading a configuration into a sensor, and reading it back."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from ..devices import Device
from ..image import Configuration, Operation, SensorState, Write, decode, memory, replay
from ..support.errors import MlcError
from .chip import Chip
from .connection import BoardSetup, connect
from .link import PAGE_READS_ON, Access, BoardError, Read, stage

_CORE_SWITCHES = {memory.ENABLE_A: memory.CORE_ON_EARLY, memory.ENABLE_B: memory.CORE_ON}
_MOST_AT_ONCE = 32


@dataclass(frozen=True)
class Flashed:
    """Counts of the writes made, and of the memory bytes and control registers that read back right."""

    writes: int
    memory_bytes: int
    registers: int


def banked_writes(device: Device, operations: Sequence[Operation]) -> Iterator[tuple[int, int, Write]]:
    """Yield the index in `operations`, the register bank and the write, for each write but bank switches."""
    bank = memory.USER_BANK
    for index, write in enumerate(operations):
        if isinstance(write, Write) and write.address == device.layout.bank_register:
            bank = write.value & ~0x3F
        elif isinstance(write, Write):
            yield index, bank, write


def core_starts(device: Device, operations: Sequence[Operation]) -> dict[int, set[int]]:
    """Map the index of each write that starts the core on new memory to the addresses of that memory.

    There are two in a file that loads a state machine, starts it, and then loads the trees.
    """
    starts, first = {}, 0
    for index, bank, write in banked_writes(device, operations):
        if bank == memory.EMBEDDED_BANK and write.value & _CORE_SWITCHES.get(write.address, 0):
            enter = [Write(device.layout.bank_register, bank)] if first else []
            if written := replay(device, [*enter, *operations[first:index]]).memory:
                starts[index] = set(written)
            first = index
    return starts


def flash(chip: Chip, configuration: Configuration, *, read_back: bool = True) -> Flashed:
    """Reset the sensor and load a configuration, which lasts until power-off. A mismatch is a CheckError."""
    if configuration.device != chip.device.name:
        raise MlcError(f"the configuration is for {configuration.device}, not {chip.device.name}")
    decode(configuration)  # refuses a file that is cut short, or for another family
    operations = configuration.operations
    done, checked = 0, set[int]()
    chip.reset()
    for start, addresses in core_starts(chip.device, operations).items():
        with stage("load"):
            chip.run(operations[done:start])
        done = start
        if read_back:
            # A running core keeps its state inside the image, so this is the last moment to compare it.
            state = replay(chip.device, operations[:start])
            _check_memory(chip, state, sorted(addresses & state.memory.keys()))
            checked |= addresses
    with stage("start"):
        chip.run(operations[done:])
    registers = _check_registers(chip, replay(chip.device, operations)) if read_back else 0
    return Flashed(sum(isinstance(each, Write) for each in operations), len(checked), registers)


def flash_batch(
    setup: BoardSetup, configuration: Configuration, ports: Sequence[str] = (), *, read_back: bool = True
) -> dict[str, Flashed | BoardError]:
    """Flash the boards on `ports` in parallel, or else the setup's one. Returns a result or error by port."""
    decode(configuration)  # before any port is opened
    device = setup.device or configuration.device
    named: Sequence[str | None] = [*dict.fromkeys(ports)]
    named = named or [setup.port or setup.transport.find_port(setup.board)]

    def load(port: str | None) -> Flashed | BoardError:
        try:
            with connect(setup.board, device, port=port, trace=setup.trace) as chip:
                return flash(chip, configuration, read_back=read_back)
        except BoardError as error:
            return error

    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        return dict(zip((port or setup.board.name for port in named), pool.map(load, named), strict=True))


def _page_reads(addresses: Sequence[int]) -> Iterator[Access]:
    for _, page in groupby(addresses, key=lambda address: address // 256):
        for place, address in enumerate(page):
            select_page, select_byte, _ = memory.block_writes(address, b"\0")
            if place == 0:
                yield select_page
            # Not every part steps to the next address after a read.
            yield from (select_byte, Read(memory.PAGE_VALUE))


def _check_memory(chip: Chip, state: SensorState, addresses: Sequence[int]) -> None:
    """Read memory back. Starts and ends in the embedded bank, and restores the page registers."""
    work = [
        Write(memory.PAGE_ACCESS, PAGE_READS_ON),
        *_page_reads(addresses),
        Write(memory.PAGE_SELECT, state.embedded.get(memory.PAGE_SELECT, memory.MAIN_PAGE)),
        Write(memory.PAGE_ACCESS, state.embedded.get(memory.PAGE_ACCESS, 0)),
    ]

    def place(address: int) -> str:
        kind = "node memory" if address >= memory.NODE_MEMORY else "memory"
        return f"{kind} 0x{address % memory.NODE_MEMORY:03X}"

    _compare(chip, work, {place(address): state.memory[address] for address in addresses})


def _check_registers(chip: Chip, state: SensorState) -> int:
    """Read back the registers that set the core and its inputs. Others may have self-clearing bits."""
    layout = chip.device.layout
    settings = {*layout.start_order, *(register for register, _ in layout.pin_routes)}
    switches = {*_CORE_SWITCHES, *memory.PIN_MASKS, memory.PAGE_ACCESS, layout.rate_register}
    work: list[Access] = []
    expected: dict[str, int] = {}
    for bank, registers in [(memory.EMBEDDED_BANK, switches), (memory.USER_BANK, settings)]:
        kind = "register" if bank == memory.USER_BANK else "embedded register"
        written = sorted(registers & state.banks[bank].keys())
        work += [Write(layout.bank_register, bank), *map(Read, written)]
        expected |= {f"{kind} 0x{register:02X}": state.banks[bank][register] for register in written}
    _compare(chip, work, expected)
    return len(expected)


def _compare(chip: Chip, work: Sequence[Access], expected: Mapping[str, int]) -> None:
    with stage("read back"):
        wrong = [
            f"{place} holds 0x{found:02X}, not 0x{wanted:02X}"
            for (place, wanted), found in zip(expected.items(), chip.run(work), strict=True)
            if found != wanted
        ]
        if wrong:
            # A sensor with a wrong byte must not be left classifying.
            with suppress(BoardError):
                chip.run([Write(chip.device.layout.bank_register, memory.USER_BANK)])
                chip.reset()
            raise BoardError(
                f"{len(wrong)} of {len(expected)} bytes read back wrong: {wrong[0]}",
                "Check the wiring, the supply and the part, and flash again.",
            )
