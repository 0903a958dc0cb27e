"""What the commands for boards share."""

from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import MlcError, notes
from .output import say_aside

if TYPE_CHECKING:
    from ..devices.boards import Board
    from ..hardware.link import Trace
    from ..image import Configuration
    from ..logs import LogOptions, Recording

_LONGEST_SECONDS = 1e7
_LOGS_NAMED = 8


def _duration(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= _LONGEST_SECONDS:
        raise MlcError(f"--seconds must be above 0 and at most {_LONGEST_SECONDS:.0f}, not {seconds:g}")
    return seconds


BOARD = typer.Option("--board", metavar="BOARD", help="A name from `mlcc boards`, or your own .toml file.")
BoardOption = Annotated[str, BOARD]
PartOption = Annotated[
    str | None, typer.Option("--device", metavar="PART", help="The part, where the board file names none.")
]
PortOption = Annotated[
    str | None,
    typer.Option("--port", metavar="PORT", help="By default, the one port with the board's USB id."),
]
AddressOption = Annotated[
    str | None, typer.Option("--address", metavar="HEX", help="The sensor's I2C address, as in 0x6B.")
]
TraceOption = Annotated[bool, typer.Option("--trace", help="Show all that is sent and received.")]
NoReadBackOption = Annotated[
    bool, typer.Option("--no-read-back", help="Load the configuration without comparing it afterwards.")
]
PlayOption = Annotated[
    list[Path] | None,
    typer.Option("--play", metavar="LOG", help="A log or folder that --board virtual plays. Repeatable."),
]


def seconds_option(help: str) -> typer.models.OptionInfo:
    return typer.Option("--seconds", metavar="SECONDS", callback=_duration, help=help)  # type: ignore[no-any-return]


def tracer(wanted: bool) -> "Trace | None":
    return say_aside if wanted else None


def choose_board(name: str, address: str | None) -> "Board":
    from ..devices.boards import get_board, i2c_address

    board = get_board(name)
    if address is None:
        return board
    if board.bus != "i2c":
        raise MlcError(
            f"the sensor of board {board.name} is on SPI, which has no address", "Leave out --address."
        )
    try:
        return board.model_copy(update={"address": i2c_address(address)})
    except ValueError as error:
        raise MlcError(f"--address: {error}") from error


def configuration_for(board: "Board", path: Path, device: str | None) -> "Configuration":
    """The configuration, once it is known to be for the board's part. A virtual board becomes that part."""
    from ..formats import load_configuration
    from ..hardware.connection import part_on
    from ..image import decode

    if not board.virtual or board.device:
        device = part_on(board, device).name
    configuration = load_configuration(path, device=device)
    decode(configuration)
    return configuration


def played_logs(board: "Board", paths: list[Path] | None, options: "LogOptions") -> "list[Recording]":
    if not paths:
        return []
    if not board.virtual:
        raise MlcError(
            f"board {board.name} measures real motion, and cannot play a log", "Use --board virtual."
        )
    from ..logs import read_logs

    return [recording for path in paths for recording in read_logs(path, options)]


def motion_for(
    board: "Board",
    configuration: "Configuration",
    paths: list[Path] | None,
    options: "LogOptions",
    turns: int = 0,
) -> "list[Recording]":
    """What a virtual board plays under this configuration: the user's logs, else synthetic motion."""
    from ..devices import is_near
    from ..hardware.virtual.motion import synthetic_tour
    from ..image import decode

    motion = played_logs(board, paths, options)
    if not board.virtual:
        return motion
    program = decode(configuration)
    if not motion:
        notes.info("the motion is synthetic; --play LOG plays a log of yours")
        motion = synthetic_tour(program, turns)
    rates = (
        each.rate if each.rate and not is_near(each.rate, program.rate) else program.rate for each in motion
    )
    starts = [0.0, *accumulate(len(each) / rate for each, rate in zip(motion, rates, strict=True))]
    shown = [
        f"{each.name} from {start:.0f} s" for each, start in zip(motion[:_LOGS_NAMED], starts, strict=False)
    ]
    notes.info("playing %.0f s: %s", starts[-1], ", ".join(shown + ["..."] * (len(motion) > _LOGS_NAMED)))
    return motion
