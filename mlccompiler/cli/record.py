"""`mlcc record`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mlccompiler as mlc

from .app import app, time_option
from .board_options import BoardOption, SetupOptions, with_board_options
from .option_groups import option, option_group, with_log_options
from .output import say

_SECONDS = time_option("--seconds", "The length of each log. Default: until Ctrl-C, or 5s with --repeat.")
_COUNTDOWN = time_option("--countdown", "The wait before each log. Default: none, or 3s with --repeat.")
# Keyword arguments of `record`.
_SETTINGS = [
    option("group", str, "NAME", "The subject or session, which becomes a folder inside the class's."),
    option("rate", float, "HZ", "The output data rate. Default: the part's nearest to 104 Hz."),
    option("acc_range", float, "G", "The accelerometer's full scale. Default: the widest."),
    option("gyro_range", float, "DPS", "The gyroscope's full scale. Default: the widest."),
    option("power", str, "MODE", "The sensor's power mode. Default: high-performance."),
]


def _say_saved(log: "mlc.RecordedLog") -> None:
    say(f"{log.path}: {log.samples} samples, {log.samples / log.rate:.1f} s at {log.rate:g} Hz")


@app.command()
@with_log_options
@with_board_options
@option_group("settings", _SETTINGS, dict)
def record(
    label: Annotated[str, Option("--label", metavar="CLASS", help="The class of the motion to record.")],
    board: BoardOption,
    settings: dict[str, Any],
    options: SetupOptions,
    log_options: "mlc.LogOptions",
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The data folder.")] = Path("data"),
    seconds: Annotated[float | None, _SECONDS] = None,
    repeat: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Record N logs, one event each.")] = 1,
    countdown: Annotated[float | None, _COUNTDOWN] = None,
    no_gyro: Annotated[bool, Option("--no-gyro", help="Leave the gyroscope off.")] = False,
) -> None:
    """Record labelled logs from a board, in the layout that `mlcc build` reads. No file is overwritten."""
    setup = mlc.BoardSetup(board, **options, logs=log_options)
    settings |= {"seconds": seconds, "repeat": repeat, "countdown": countdown, "gyro": not no_gyro}
    mlc.record(setup, label, output, **settings, on_saved=_say_saved)
