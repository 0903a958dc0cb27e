"""What the readers of register formats give: lists of writes, each with what the file says of its part."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..image import Identifier, Operation, Output, Wait
from ..support.errors import MlcError

# C headers and Linux firmware keep a wait in one byte, and ST's Rust loader refuses a longer one.
LONGEST_WAIT = 255
MAX_TOTAL_WAIT = 60_000


@dataclass(frozen=True)
class Listing:
    """One list of writes, with the `parts` that the file states. `name` tells it from others in the file.

    `comments` may hold labels, which can be read only once the part is known.
    """

    operations: tuple[Operation, ...]
    parts: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = ()
    identifiers: tuple[Identifier, ...] = ()
    comments: tuple[str, ...] = ()
    name: str = ""

    def __post_init__(self) -> None:
        if sum(step.milliseconds for step in self.operations if isinstance(step, Wait)) > MAX_TOTAL_WAIT:
            raise MlcError(f"its waits add up to more than the limit of {MAX_TOTAL_WAIT // 1000} s")


def with_short_waits(operations: Iterable[Operation]) -> Iterator[Operation]:
    """Split each wait that does not fit in one byte."""
    for step in operations:
        if isinstance(step, Wait) and step.milliseconds > LONGEST_WAIT:
            starts = range(0, step.milliseconds, LONGEST_WAIT)
            yield from (Wait(min(LONGEST_WAIT, step.milliseconds - start)) for start in starts)
        else:
            yield step


def unsupported_step(where: str, kind: str) -> MlcError:
    return MlcError(
        f"{where} is a {kind[:40]!r} step, and a configuration holds only writes and waits",
        "Remove that step, and have the firmware do it.",
    )
