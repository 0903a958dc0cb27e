"""What the register formats hold: a list of writes and waits, and the labels that go with it."""

from dataclasses import dataclass

FILTER_TAG = 0x1B
FEATURE_TAG = 0x1C


@dataclass(frozen=True)
class Write:
    address: int
    value: int


@dataclass(frozen=True)
class Wait:
    milliseconds: int


Operation = Write | Wait


@dataclass(frozen=True)
class Output:
    """A result register of a tree (core "MLC") or of another core, and the names of its codes."""

    name: str
    core: str
    register: int
    register_name: str
    results: tuple[tuple[int, str], ...] = ()
    type: str = "uint8_t"
    length: int = 1


@dataclass(frozen=True)
class Identifier:
    """The name of a filter output or feature. Its address is also its identifier in the FIFO."""

    tag: int
    address: int
    label: str


@dataclass(frozen=True)
class Configuration:
    """The writes and waits that set up one part, with the names of its results and features."""

    device: str
    operations: tuple[Operation, ...]
    outputs: tuple[Output, ...] = ()
    identifiers: tuple[Identifier, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", self.device.upper())
        for name in ("operations", "outputs", "identifiers"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
