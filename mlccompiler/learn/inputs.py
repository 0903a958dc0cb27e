"""What the search starts from: the sensors' settings, and the candidate or pinned features."""

from collections.abc import Sequence
from dataclasses import replace

from ..devices import Device, is_near
from ..formats.signal_tables import filters_and_features
from ..logs import Recording
from ..program import XYZ, Program, Sensor
from ..program.limits import check
from ..simulator.inputs import require_sensors
from ..simulator.pipeline import note_clipping, require_axes, require_simulable
from ..support.errors import MlcError, notes
from .candidates import FULL_BAND, filter_bank, with_candidates
from .options import TrainingOptions
from .search.windows import DEFAULT_LATENCY
from .sensor_settings import usable_sensors, with_sensors


def _band(recordings: Sequence[Recording], rate: float) -> float:
    """Find the share of the rate that every log fills."""
    slowest = min(each.recorded_rate or rate for each in recordings)
    if slowest >= rate or is_near(slowest, rate):
        return FULL_BAND
    notes.info(
        "the logs hold nothing above %.3g Hz, so peak counts and filters above that are left out", slowest / 2
    )
    return FULL_BAND * slowest / rate


def _pinned(
    device: Device, rate: float, recordings: Sequence[Recording], options: TrainingOptions
) -> Program:
    filters, features = filters_and_features(options.filters, options.features, device, rate)
    sensors = [s for s in Sensor if s in {f.signal.sensor for f in features} | {f.sensor for f in filters}]
    return replace(
        with_sensors(device, rate, sensors, recordings, options), filters=filters, features=features
    )


def _bank(device: Device, rate: float, recordings: Sequence[Recording], options: TrainingOptions) -> Program:
    if options.filters:
        raise MlcError(
            "[filters] pins filters, and no feature reads them", "Pin the features too, in [features]."
        )
    sensors = usable_sensors(device, recordings, options)
    front = with_sensors(device, rate, sensors, recordings, options)
    band, settling = _band(recordings, rate), (options.max_latency or DEFAULT_LATENCY) * rate
    shapes = (
        filter_bank(band, int(settling), bounded=bool(options.max_latency)) if options.filter_bank else ()
    )
    return with_candidates(front, sensors, shapes, options.any_orientation, peaks=band >= FULL_BAND)


def _require_pinnable(template: Program, recordings: Sequence[Recording], options: TrainingOptions) -> None:
    check(template)
    require_simulable(template)
    for each in recordings:
        require_sensors(each.samples, template.sensors_read, each.name, "a pinned feature reads it")
    if options.any_orientation and any(feature.signal.axis in XYZ for feature in template.features):
        raise MlcError(
            "--any-orientation keeps to norms, and a pinned feature reads an axis", "Pin only V and V2."
        )


def choose_candidates(
    device: Device,
    rate: float,
    recordings: Sequence[Recording],
    options: TrainingOptions,
    template: Program | None,
) -> Program:
    """Make a program with no trees, and with the `template`'s features, the pinned ones or the bank."""
    if template or options.features:
        program = template or _pinned(device, rate, recordings, options)
        _require_pinnable(program, recordings, options)
    else:
        program = _bank(device, rate, recordings, options)
    require_axes(program, recordings)
    note_clipping(program, recordings)
    return program
