"""Recording labelled logs through the sensor's FIFO."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..devices import Device, all_devices
from ..devices.sensor import merge_bits
from ..image import Write
from ..logs import LogMetadata, format_log, require_rates
from ..logs.recording import Samples
from ..program import Sensor, SensorSettings
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from .chip import Chip, operations
from .connection import BoardSetup, connect, part_on, require_duration
from .fifo import as_decimals, fifo_start, from_counts, read_fifo
from .link import stage
from .new_files import folder_name, free_paths, new_file
from .virtual.motion import synthetic_motion

Settings = Mapping[Sensor, SensorSettings]

# The fastest core rate that the older parts have. A build can bring a log down from it, but not up.
_USUAL_RATE = 104.0
# A gyroscope takes about 70 ms to start, and the first samples of each sensor are off.
_TURN_ON_SECONDS, _TURN_ON_SAMPLES = 0.1, 5
_EVENT_SECONDS, _EVENT_COUNTDOWN = 5.0, 3.0
_SYNTHETIC_SECONDS, _LONGEST_SYNTHETIC_SECONDS = 60.0, 36_000.0


@dataclass
class RecordedLog:
    """A log that `record` wrote, with its number of samples and their rate in Hz."""

    path: Path
    samples: int
    rate: float


def record(
    setup: BoardSetup,
    label: str,
    output: StrPath = "data",
    *,
    group: str | None = None,
    seconds: float | None = None,
    repeat: int = 1,
    countdown: float | None = None,
    rate: float | None = None,
    acc_range: float | None = None,
    gyro_range: float | None = None,
    gyro: bool = True,
    power: str = "high-performance",
    on_saved: Callable[[RecordedLog], None] = lambda log: None,
) -> list[RecordedLog]:
    """Record `repeat` logs as `output/label/[group/]N.csv`. This unloads the sensor's configuration.

    The arguments and their defaults are the options of `mlcc record`, in seconds, Hz, g and dps. `on_saved`
    is called as each log ends, also where an error or Ctrl-C cuts it short.
    """
    require_duration(seconds)
    if not 0 <= (countdown or 0) <= 3600:
        raise MlcError(f"--countdown must be from 0 to 3600 s, not {countdown:g}")
    folder = Path(output, folder_name(label, "--label"))
    folder /= "" if group is None else folder_name(group, "--group")
    device, motion, plays_logs = setup.device, setup.motion, setup.transport.plays_logs
    if plays_logs and not device:
        device = next((each.part for each in motion if each.part), all_devices()[0].name)
        notes.info("the virtual sensor is an %s; --device chooses another part", device)
    part = part_on(setup.board, device)
    wanted = min(require_rates(motion), default=_USUAL_RATE)
    if rate is None:
        rate = min(part.rates, key=lambda each: abs(math.log(each / wanted)))
    ranges = {Sensor.ACC: acc_range}
    if gyro and (part.gyro_ranges or gyro_range is not None):
        ranges[Sensor.GYRO] = gyro_range
    ranges = {sensor: ranges[sensor] for sensor in ranges if all(sensor in each.samples for each in motion)}
    if not ranges:
        raise MlcError(f"the logs to play have no samples that {part.name} is set to record")
    settings = recording_settings(part, rate, ranges, power.lower())
    if repeat > 1:
        seconds, countdown = seconds or _EVENT_SECONDS, _EVENT_COUNTDOWN if countdown is None else countdown
    comment = "# played by the virtual board\n" * plays_logs
    if plays_logs and not motion:
        seconds, comment = seconds or _SYNTHETIC_SECONDS, "# synthetic motion from the virtual board\n"
        if seconds * repeat > _LONGEST_SYNTHETIC_SECONDS:
            raise MlcError(f"synthetic motion lasts at most {_LONGEST_SYNTHETIC_SECONDS:.0f} s in all")
        seed = f"{group}/{next(free_paths(folder, '{}.csv')).name}"
        # A second more for each log, since one ends between two reads of the FIFO.
        motion = [synthetic_motion(label, rate, repeat * (seconds + 1), seed)]
        notes.info("the motion is synthetic; --play LOG plays a log of yours")

    logs = []
    with connect(setup.board, part.name, port=setup.port, trace=setup.trace, motion=motion) as chip:
        notes.info("recording replaces the configuration that the sensor holds")
        start_sensors(chip, settings)
        for number in range(1, repeat + 1):
            if not plays_logs:
                _count_down(chip, countdown or 0)
                length = f"for {seconds:g} s" if seconds else "until Ctrl-C"
                notes.info("recording %s, log %d of %d, %s", label, number, repeat, length)
            logs.append(_record_log(chip, settings, seconds, folder, comment, on_saved))
            if seconds and logs[-1].samples < round(seconds * rate):
                notes.info("the logs to play have ended")
                break
    return [log for log in logs if log.samples]


def _count_down(chip: Chip, seconds: float) -> None:
    for left in np.arange(seconds, 0, -1):
        notes.info("starting in %g s", left)
        chip.link.sleep(min(float(left), 1))


def _record_log(
    chip: Chip,
    settings: Settings,
    seconds: float | None,
    folder: Path,
    comment: str,
    on_saved: Callable[[RecordedLog], None],
) -> RecordedLog:
    """Append samples to a new log as they come, so that it is whole however the recording ends."""
    first, axes = next(iter(settings.values())), {Sensor.ACC: len(chip.device.acc_axes)}
    ranges = {sensor: each.range for sensor, each in settings.items()}
    metadata = LogMetadata(chip.device.name, first.rate, ranges, first.power)
    with new_file(free_paths(folder, "{}.csv")) as file:
        log = RecordedLog(Path(file.name), 0, first.rate)
        try:
            for samples in stream_samples(chip, settings, seconds):
                columns = {sensor: as_decimals(xyz)[:, : axes.get(sensor)] for sensor, xyz in samples.items()}
                rows = log.samples + np.arange(min(map(len, columns.values())))
                stated, header, body = format_log(columns, metadata, rows / log.rate).decode().split("\n", 2)
                file.write(body if log.samples else f"{stated}\n{comment}{header}\n{body}")
                log.samples += len(rows)
                file.flush()
        except KeyboardInterrupt:
            if seconds:  # without a length, Ctrl-C is the normal end
                raise
        finally:
            if log.samples:
                on_saved(log)
    return log


def recording_settings(
    device: Device, rate: float, ranges: Mapping[Sensor, float | None], power: str = "high-performance"
) -> Settings:
    """Check and return the settings of each sensor in `ranges`. A full scale of None is the widest."""
    if not 0 < rate < math.inf:
        raise MlcError(f"the rate must be a positive number of Hz, not {rate:g}")
    settings = {}
    for sensor, chosen in ranges.items():
        full_scale = max(device.ranges(sensor), default=0) if chosen is None else chosen
        mode = device.sensor_settings(sensor, min(device.rates), full_scale, power).power
        settings[sensor] = SensorSettings(rate, full_scale, mode)
        if fault := device.settings_fault(sensor, settings[sensor]):
            raise MlcError(fault)
        if device.sensors[sensor].powers[mode].alone and len(ranges) > 1:
            raise MlcError(f"{mode} mode needs the gyroscope off", "Add --no-gyro.")
    fifo_start(device, list(settings), rate)  # refuses a rate that the FIFO lacks
    return settings


def start_sensors(chip: Chip, settings: Settings) -> None:
    """Reset the sensor, switch it on with these settings, and wait until its samples are good."""
    device, rate = chip.device, next(iter(settings.values())).rate
    values = merge_bits(bits for s, each in settings.items() for bits in device.sensors[s].to_bits(each))
    chip.reset()
    with stage("start"):
        chip.run(Write(at, values[at]) for at in device.layout.start_order if at in values)
        chip.link.sleep(_TURN_ON_SECONDS + _TURN_ON_SAMPLES / rate)


def stream_samples(chip: Chip, settings: Settings, seconds: float | None = None) -> Iterator[Samples]:
    """Yield consecutive blocks of samples in mg and mdps, after `start_sensors`. A loss is a CheckError."""
    device, rate = chip.device, next(iter(settings.values())).rate
    sensitivities = {sensor: device.sensitivity(sensor, each.range) for sensor, each in settings.items()}
    wanted = None if seconds is None else max(1, round(seconds * rate))
    with stage("record"):
        chip.run(fifo_start(device, list(settings), rate))
        for poll in read_fifo(chip, list(settings)):
            if poll.row_ends:
                yield {s: from_counts(counts[:wanted], sensitivities[s]) for s, counts in poll.counts.items()}
            if wanted is not None and (wanted := wanted - len(poll.row_ends)) <= 0:
                break
        chip.run(operations(chip.registers.fifo.stop))
