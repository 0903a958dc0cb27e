"""One sensor behind a link: finding it, and running the register sequences of its part."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from ..devices import Device, all_devices
from ..devices.registers import EXPECT_TRIES, Steps, register_map
from ..image import Wait, Write
from .link import Access, BoardError, Link, NoAcknowledgeError, Read, stage

# What is read from an empty SPI bus, from a part that sleeps, and from one with another bank selected.
_NO_IDENTITY = (None, 0x00, 0xFF)


def operations(steps: Steps, trees: int = 0) -> Iterator[Access | Wait]:
    """Turn a register sequence without `expect` steps into accesses and waits."""
    for step in steps:
        if step.kind == "write":
            yield Write(step.address, step.value)
        else:
            yield Wait(step.value) if step.kind == "wait" else Read(step.address, trees)


class Chip:
    """A sensor that `connect` has found, at I2C `address`."""

    def __init__(self, link: Link, address: int, device: Device) -> None:
        self.link = link
        self.address = address
        self.device = device
        self.registers = register_map(device)

    def run(self, work: Iterable[Access | Wait]) -> bytes:
        """Carry out accesses and waits, and return the bytes read. Accesses between waits go together."""
        data = b""
        for _, run in groupby(work, key=lambda each: isinstance(each, Wait)):
            items = list(run)
            if accesses := [each for each in items if not isinstance(each, Wait)]:
                data += self.link.transfer(self.address, accesses)
            else:
                self.link.sleep(sum(each.milliseconds for each in items if isinstance(each, Wait)) / 1000)
        return data

    def reset(self) -> None:
        with stage("reset"):
            for step in self.registers.reset:
                if step.kind != "expect":
                    self.run(operations((step,)))
                    continue
                readings = (self.run([Read(step.address), Wait(1)])[0] for _ in range(EXPECT_TRIES))
                if not any(value & step.mask == step.value for value in readings):
                    raise BoardError("the sensor does not finish its reset", "Switch the board off and on.")
            self.run(operations(self.registers.core_off))

    def who_am_i(self) -> int | None:
        """Read WHO_AM_I. Returns None if nothing acknowledges."""
        with suppress(NoAcknowledgeError):
            return self.run([Read(self.registers.identity[0].address)])[0]
        return None

    def wake(self) -> None:
        for each in operations(self.registers.wake):
            # A sleeping part does not acknowledge the access that wakes it.
            with suppress(NoAcknowledgeError):
                self.run([each])


def find_chip(link: Link, device: Device, addresses: Sequence[int]) -> Chip:
    """Find the sensor at one of these addresses. Nothing is written if any gives an identity."""
    chips = [Chip(link, address, device) for address in addresses]
    listed = ", ".join(f"0x{address:02X}" for address in addresses)
    with stage("identify"):
        identities = [chip.who_am_i() for chip in chips]
        if all(identity in _NO_IDENTITY for identity in identities):
            for chip in chips:
                chip.wake()
            identities = [chip.who_am_i() for chip in chips]
        wanted = register_map(device).who_am_i
        if identities.count(wanted) > 1:
            raise BoardError(f"a sensor answers at each of {listed}", "Choose with --address.")
        if wanted not in identities:
            raise _not_found(device, listed, identities)
        return chips[identities.index(wanted)]


def _not_found(device: Device, listed: str, identities: Sequence[int | None]) -> BoardError:
    other = next((identity for identity in identities if identity not in _NO_IDENTITY), None)
    if other is not None:
        parts = ", ".join(part.name for part in all_devices() if register_map(part).who_am_i == other)
        return BoardError(
            f"WHO_AM_I is 0x{other:02X}, and that of {device.name} is 0x{register_map(device).who_am_i:02X}",
            f"Check the board and the part. Supported parts with that id: {parts or 'none'}.",
        )
    if stuck := [identity for identity in identities if identity is not None]:
        cause = f"no sensor answers: WHO_AM_I reads 0x{stuck[0]:02X}"
        return BoardError(cause, "Check the wiring, and the pins in the board file.")
    return BoardError(f"no sensor answers at I2C address {listed}", "Check the wiring and --address.")
