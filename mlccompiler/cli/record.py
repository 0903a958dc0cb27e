"""mlcc record"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import MlcError, notes
from .app import app
from .board_options import (
    AddressOption,
    BoardOption,
    PartOption,
    PlayOption,
    PortOption,
    TraceOption,
    choose_board,
    played_logs,
    seconds_option,
    tracer,
)
from .log_options import with_log_options
from .output import say, say_aside

if TYPE_CHECKING:
    from ..hardware.chip import Chip
    from ..hardware.recording import Settings
    from ..logs import LogOptions

_EVENT_SECONDS, _EVENT_COUNTDOWN = 5.0, 3
_SYNTHETIC_SECONDS, _LONGEST_SYNTHETIC_SECONDS = 60.0, 36_000.0


@app.command()
@with_log_options
def record(
    label: Annotated[str, typer.Option("--label", metavar="CLASS", help="The class of what you will do.")],
    board: BoardOption,
    log_options: "LogOptions",
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The data folder.")] = Path(
        "data"
    ),
    group: Annotated[
        str | None, typer.Option("--group", metavar="NAME", help="The subject or outing.")
    ] = None,
    port: PortOption = None,
    seconds: Annotated[
        float | None, seconds_option("The length of each log. By default until Ctrl-C, or 5 with --repeat.")
    ] = None,
    repeat: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="Record N logs, one event each.")
    ] = 1,
    countdown: Annotated[
        int | None, typer.Option(min=0, max=3600, metavar="SECONDS", help="Before each log. 3 with --repeat.")
    ] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="By default 100, 104 or 120.")] = None,
    acc_range: Annotated[float | None, typer.Option(metavar="G", help="By default the widest.")] = None,
    gyro_range: Annotated[float | None, typer.Option(metavar="DPS", help="By default the widest.")] = None,
    no_gyro: Annotated[bool, typer.Option("--no-gyro", help="Leave the gyroscope off.")] = False,
    power: Annotated[str, typer.Option(metavar="MODE", help="The power mode.")] = "high-performance",
    device: PartOption = None,
    address: AddressOption = None,
    trace: TraceOption = False,
    play: PlayOption = None,
) -> None:
    """Record labelled logs from a board, in the layout that `mlcc build` reads. No file is overwritten."""
    from ..devices import all_devices
    from ..hardware.connection import connect, part_on
    from ..hardware.log_files import class_folder, free_paths
    from ..hardware.recording import nearest_rate, rate_of, recording_settings, start_sensors
    from ..hardware.virtual.motion import synthetic_motion
    from ..logs import require_rates
    from ..program import Sensor

    folder = class_folder(output, label, group)
    chosen = choose_board(board, address)
    motion = played_logs(chosen, play, log_options)
    if chosen.virtual and not (device or chosen.device):
        device = next((each.part for each in motion if each.part), all_devices()[0].name)
        notes.info("the virtual sensor is an %s; --device chooses another part", device)
    part = part_on(chosen, device)
    ranges = {Sensor.ACC: acc_range}
    if not no_gyro and (part.gyro_ranges or gyro_range is not None):
        ranges[Sensor.GYRO] = gyro_range
    if motion:
        slowest = min(require_rates(motion))
        rate = nearest_rate(part, slowest) if rate is None else rate
        ranges = {
            sensor: limit
            for sensor, limit in ranges.items()
            if all(sensor in each.samples for each in motion)
        }
        if not ranges:
            raise MlcError(f"the logs to play have no samples that {part.name} is set to record")
    settings = recording_settings(part, rate, ranges, power.lower())
    seconds = seconds or (_EVENT_SECONDS if repeat > 1 else None)
    remark = "played by the virtual board" if motion else ""
    if chosen.virtual and not motion:
        seconds, remark = seconds or _SYNTHETIC_SECONDS, "synthetic motion from the virtual board"
        if seconds * repeat > _LONGEST_SYNTHETIC_SECONDS:
            raise MlcError(f"synthetic motion lasts at most {_LONGEST_SYNTHETIC_SECONDS:.0f} s in all")
        # A second more for each log, since one ends between two reads of the FIFO.
        take_name = f"{group}/{next(free_paths(folder, '{}.csv')).name}"
        motion = [synthetic_motion(label, rate_of(settings), repeat * (seconds + 1), take_name)]
        notes.info("playing synthetic motion. --play LOG plays a log of yours")

    with connect(chosen, part.name, port=port, trace=tracer(trace), motion=motion) as chip:
        notes.info("recording replaces the configuration that the sensor holds")
        start_sensors(chip, settings)
        for take in range(1, repeat + 1):
            if not chosen.virtual:
                _count_down(_EVENT_COUNTDOWN * (repeat > 1) if countdown is None else countdown)
                which = f" ({take} of {repeat})" * (repeat > 1)
                say_aside(
                    f"recording {label}{which} " + (f"for {seconds:g} s" if seconds else "until Ctrl-C")
                )
            if not _take(chip, settings, seconds, folder, remark):
                if chosen.virtual and seconds:
                    notes.info("the logs to play have ended")
                return


def _count_down(seconds: int) -> None:
    for left in range(seconds, 0, -1):
        say_aside(f"{left} ...")
        time.sleep(1)


def _take(chip: "Chip", settings: "Settings", seconds: float | None, folder: Path, remark: str) -> bool:
    """Record one log, and say what was kept however it ends. Whether it ran its full time."""
    from ..hardware.log_files import free_paths, new_file
    from ..hardware.recording import LogWriter, rate_of, stream_samples

    rate = rate_of(settings)
    with new_file(free_paths(folder, "{}.csv")) as file:
        log = LogWriter(file, chip.device, settings, remark)
        try:
            for samples in stream_samples(chip, settings, seconds):
                log.write(samples)
        except KeyboardInterrupt:
            # It is how a recording without a length ends.
            if seconds:
                raise
        finally:
            if log.rows:
                say(f"{file.name}: {log.rows} samples, {log.rows / rate:.1f} s at {rate:g} Hz")
    return seconds is not None and log.rows >= round(seconds * rate)
