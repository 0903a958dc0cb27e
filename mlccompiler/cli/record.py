"""`mlcc record`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import mlccompiler as mlc

from .app import app, time_option
from .board_options import BoardOption, SetupOptions, with_board_options
from .log_options import with_log_options
from .output import say

_SECONDS = time_option("--seconds", "The length of each log. Default: until Ctrl-C, or 5s with --repeat.")
_COUNTDOWN = time_option("--countdown", "The wait before each log. Default: none, or 3s with --repeat.")
_RATE = Option(metavar="HZ", help="The output data rate. Default: the part's nearest to 104 Hz.")
_ACC_RANGE = Option(metavar="G", help="The accelerometer's full scale. Default: the widest.")
_GYRO_RANGE = Option(metavar="DPS", help="The gyroscope's full scale. Default: the widest.")


def _say_saved(log: "mlc.RecordedLog") -> None:
    say(f"{log.path}: {log.samples} samples, {log.samples / log.rate:.1f} s at {log.rate:g} Hz")


@app.command()
@with_log_options
@with_board_options
def record(
    label: Annotated[str, Option("--label", metavar="CLASS", help="The class of the motion to record.")],
    board: BoardOption,
    options: SetupOptions,
    log_options: "mlc.LogOptions",
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The data folder.")] = Path("data"),
    group: Annotated[str | None, Option("--group", metavar="NAME", help="The subject or session.")] = None,
    seconds: Annotated[float | None, _SECONDS] = None,
    repeat: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Record N logs, one event each.")] = 1,
    countdown: Annotated[float | None, _COUNTDOWN] = None,
    rate: Annotated[float | None, _RATE] = None,
    acc_range: Annotated[float | None, _ACC_RANGE] = None,
    gyro_range: Annotated[float | None, _GYRO_RANGE] = None,
    no_gyro: Annotated[bool, Option("--no-gyro", help="Leave the gyroscope off.")] = False,
    power: Annotated[str, Option(metavar="MODE", help="The sensor's power mode.")] = "high-performance",
) -> None:
    """Record labelled logs from a board, in the layout that `mlcc build` reads. No file is overwritten."""
    setup = mlc.BoardSetup(board, **options, logs=log_options)
    mlc.record(
        setup,
        label,
        output,
        group=group,
        seconds=seconds,
        repeat=repeat,
        countdown=countdown,
        rate=rate,
        acc_range=acc_range,
        gyro_range=gyro_range,
        gyro=not no_gyro,
        power=power,
        on_saved=_say_saved,
    )
