"""Choosing the sensors, their full scales and the power mode for a data set."""

from collections.abc import Sequence

from ..devices import RANGE_UNITS, Device
from ..logs import Dataset, Recording
from ..program import Program, Sensor, SensorSettings
from ..simulator.inputs import LARGEST_COUNT, require_sensors
from ..support.errors import MlcError, notes
from .options import TrainingOptions

# A range is chosen with this much room above the largest sample.
_HEADROOM = 1.25
_MOTION = (Sensor.ACC, Sensor.GYRO)


def usable_sensors(
    device: Device, recordings: Sequence[Recording], options: TrainingOptions
) -> tuple[Sensor, ...]:
    """List the sensors that the search may read."""
    if options.sensors:
        if Sensor.HIGH_G in options.sensors:
            raise MlcError("the unit of the high-g input is unknown, so no tree can be trained on it")
        for each in recordings:
            require_sensors(each.samples, options.sensors, each.name, "--sensors asks for it")
        return tuple(sensor for sensor in Sensor if sensor in options.sensors)
    logged = Dataset(recordings).sensors
    mode = device.sensors[Sensor.ACC].powers.get(power_mode(device, recordings, options))
    own = [
        s
        for s in _MOTION
        if s in logged and s in device.sensors and (s == Sensor.ACC or not (mode and mode.alone))
    ]
    if Sensor.EXTERNAL in logged and not own:
        raise MlcError(
            "the logs have only a magnetometer, which the core reads as an external sensor",
            "Add --sensors ext to train on it. Your firmware must then set up the sensor hub.",
        )
    for each in () if own else recordings:
        reason = f"{device.name} has no other sensor that the logs share"
        require_sensors(each.samples, [Sensor.ACC], each.name, reason)
    if Sensor.EXTERNAL in logged:
        notes.info("the magnetometer's columns are not used; --sensors %s,ext would", ",".join(own))
    return tuple(own)


def power_mode(device: Device, recordings: Sequence[Recording], options: TrainingOptions) -> str:
    """Choose the mode that was asked for, else that of the logs, else high-performance."""
    stated = {each.power for each in recordings if each.power in device.power_modes}
    if options.power:
        return "-".join(options.power.lower().replace("_", " ").split())
    if len(stated) > 1:
        raise MlcError(
            f"the logs were recorded in different power modes: {', '.join(sorted(map(str, stated)))}",
            "Record all in one mode, or choose one with --power.",
        )
    return stated.pop() or "" if stated else "high-performance"


def _range(device: Device, sensor: Sensor, recordings: Sequence[Recording]) -> float:
    """Choose the widest full scale that the logs were recorded in, else the narrowest that holds them."""
    ranges, having = device.ranges(sensor), [each for each in recordings if sensor in each.samples]
    if not ranges or not having:
        return min(ranges, default=0)
    stated = [each.ranges[sensor] for each in having if sensor in each.ranges]
    unstated = (each.samples[sensor] for each in having if sensor not in each.ranges)
    peak = max((max(xyz.max(), -xyz.min()) for xyz in unstated), default=0) / 1000
    # Logs that rest on a rail were recorded in that range, and a wider one would see what they did not.
    railed = [
        r for r in ranges if 0.99 <= peak * 1000 / (LARGEST_COUNT * device.sensitivity(sensor, r)) <= 1.003
    ]
    needed = max([*stated, railed[0] if railed else peak * _HEADROOM])
    if stated and max(stated) > ranges[-1]:
        notes.info(
            "the logs were recorded at %g %s, beyond this part's range", max(stated), RANGE_UNITS[sensor]
        )
    return next((each for each in ranges if each >= needed), ranges[-1])


def with_sensors(
    device: Device,
    rate: float,
    sensors: Sequence[Sensor],
    recordings: Sequence[Recording],
    options: TrainingOptions,
) -> Program:
    """Make a program with these sensors on, and no features yet."""
    power = power_mode(device, recordings, options)

    def settings(sensor: Sensor, asked: float | None) -> SensorSettings:
        full_scale = _range(device, sensor, recordings) if asked is None else asked
        return device.sensor_settings(sensor, rate, full_scale, power)

    return Program(
        device.name,
        rate,
        window=1,
        acc=settings(Sensor.ACC, options.acc_range),
        gyro=settings(Sensor.GYRO, options.gyro_range) if Sensor.GYRO in sensors else None,
        external=options.ext_sensitivity if Sensor.EXTERNAL in sensors else None,
        latched=options.latched,
    )
