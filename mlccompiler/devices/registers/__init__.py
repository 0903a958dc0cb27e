"""How a host talks to each part: identity, wake, reset, results and the FIFO.

The facts are in the TOML files beside this module, one for each register layout. A table under `[parts]`
overrides its file's entries for one part. Python and the firmware templates only interpret the steps.

To start a sensor, run `identity`. If that fails, run `wake`, ignoring bus errors (a sleeping part does not
acknowledge the access that wakes it), and `identity` again. Then run `reset`.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, TypeAdapter

from .. import Device

# An `expect` step reads this many times, 1 ms apart, before it fails.
EXPECT_TRIES = 10


@dataclass(frozen=True)
class RegisterStep:
    """One register access or pause, by its `kind`.

    - write: put `value` in register `address`.
    - wait: pause for `value` milliseconds.
    - expect: read `address` until its bits under `mask` equal `value`, at most `EXPECT_TRIES` times.
    - read: read one byte for each tree, from `address` upwards.
    """

    kind: Literal["write", "wait", "expect", "read"]
    address: int = 0
    value: int = 0
    mask: int = 0xFF


def _step(row: list[Any]) -> RegisterStep:
    return RegisterStep("wait", value=row[1]) if row[0] == "wait" else RegisterStep(*row)


Steps = tuple[Annotated[RegisterStep, BeforeValidator(_step)], ...]


@dataclass(frozen=True)
class Fifo:
    """A queue of seven-byte words at `data`: a tag in the top five bits of the first, then three int16.

    The two registers at `status`, low byte first, hold the number of words under the mask `level` and the
    flags of a full queue under `overrun`. The field of register `batch` that starts at bit `batch_shifts[s]`
    takes the code that `batch_codes` gives for the rate of sensor s; without codes, every sample is queued.
    """

    status: int
    level: int
    overrun: int
    capacity: int
    data: int
    acc_order: str
    batch: int
    batch_shifts: Mapping[str, int]
    batch_codes: Mapping[str, int]
    start: Steps
    stop: Steps


@dataclass(frozen=True)
class RegisterMap:
    """The register sequences of one part. `i2c_addresses` are 7-bit, for SA0 low and high.

    `acknowledge` releases a latched interrupt. `core_off` stops a core that a reset left enabled.
    """

    who_am_i: int
    i2c_addresses: tuple[int, ...]
    identity: Steps
    wake: Steps
    reset: Steps
    read_results: Steps
    acknowledge: Steps
    core_off: Steps
    fifo: Fifo


def _part(layout: dict[str, Any], part: dict[str, Any]) -> dict[str, Any]:
    facts = layout | part | {"fifo": layout["fifo"] | part.get("fifo", {})}
    return facts | {"identity": [["expect", facts["who_am_i_register"], facts["who_am_i"]]]}


@cache
def _register_maps() -> dict[str, RegisterMap]:
    sources = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    layouts = (tomllib.loads(file.read_text(encoding="utf-8")) for file in sources)
    parts = {name: _part(layout, part) for layout in layouts for name, part in layout["parts"].items()}
    return TypeAdapter(dict[str, RegisterMap]).validate_python(parts)


def register_map(device: Device) -> RegisterMap:
    return _register_maps()[device.name]
