"""Locating the event in each log of an event class."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..devices import is_near
from ..logs import Recording
from ..program import Sensor
from ..support.arrays import Floats
from ..support.errors import MlcError

_GRAVITY_SECONDS = 1.0
_ENVELOPE_SECONDS = 0.2
_PAUSE_SECONDS = 0.3
_LONGEST_SIDE_SECONDS = 2.0
# An event lasts while its envelope stays this far from the log's usual level towards its peak.
_EDGE = 0.15


@dataclass(frozen=True)
class Event:
    """Where an event lies, in samples of its recording. `stop` is one past its last sample."""

    start: int
    peak: int
    stop: int


def _moving_mean(values: Floats, width: float) -> Floats:
    from scipy.ndimage import uniform_filter1d

    return np.asarray(uniform_filter1d(values, round(width) | 1, axis=0, mode="reflect"))


def _envelope(recording: Recording, sensor: Sensor) -> Floats:
    """Measure how strongly the sensor moves at each sample."""
    rate, samples = recording.rate or 1.0, recording.samples[sensor].astype(np.float64)
    still = (
        np.median(samples, axis=0)
        if sensor == Sensor.GYRO
        else _moving_mean(samples, _GRAVITY_SECONDS * rate)
    )
    power = _moving_mean(np.square(samples - still).sum(axis=1), _ENVELOPE_SECONDS * rate)
    return np.sqrt(np.maximum(power, 0))


def _around(envelope: Floats, peak: int, rate: float) -> Event:
    usual = np.median(envelope)
    reach = round(_LONGEST_SIDE_SECONDS * rate)
    loud = np.flatnonzero(envelope >= usual + _EDGE * (envelope[peak] - usual))
    loud = np.union1d(loud[abs(loud - peak) <= reach], [peak])
    bursts = np.split(loud, np.flatnonzero(np.diff(loud) > _PAUSE_SECONDS * rate + 1) + 1)
    burst = next(burst for burst in bursts if burst[-1] >= peak)
    return Event(int(burst[0]), peak, int(burst[-1]) + 1)


def _telling_sensor(recordings: Sequence[Recording]) -> Sensor:
    """Pick the accelerometer, unless the events stand out far more in another sensor."""

    def contrast(sensor: Sensor) -> float:
        envelopes = (_envelope(recording, sensor) for recording in recordings[:: len(recordings) // 32 + 1])
        peaks = [envelope.max() / max(float(np.median(envelope)), 1.0) for envelope in envelopes]
        return float(np.median(peaks)) * (10 if sensor == Sensor.ACC else 1)

    return max((s for s in Sensor if all(s in each.samples for each in recordings)), key=contrast)


def _stated(
    segments: Sequence[Recording], seconds: Sequence[float], sensor: Sensor
) -> tuple[Recording, Event]:
    for recording in segments:
        rate = recording.rate or 1.0
        # Times are the log's own, and a log near the core's rate is used sample for sample.
        own = recording.recorded_rate if is_near(recording.recorded_rate or 0, rate) else rate
        first, last = (
            round((second - recording.start) * (own or rate)) for second in (seconds[0], seconds[-1])
        )
        if last >= 0 and first < len(recording):
            first, stop = max(first, 0), min(last + 1, len(recording))
            envelope = _envelope(recording, sensor)
            peak = first + int(envelope[first:stop].argmax())
            return recording, Event(first, peak, stop) if len(seconds) > 1 else _around(envelope, peak, rate)
    raise MlcError(
        f"the event time of {segments[0].name}, {seconds[0]:g} s, lies outside its samples",
        "Give seconds from the log's first sample.",
    )


def locate_events(
    recordings: Sequence[Recording], times: Mapping[str, Sequence[float]]
) -> dict[Recording, Event]:
    """Locate the event of each log of one class: at its stated time, else where the log moves most."""
    if not recordings:
        return {}
    sensor = _telling_sensor(recordings)
    logs = defaultdict(list)
    for recording in recordings:
        logs[recording.name or id(recording)].append(recording)
    events: dict[Recording, Event] = {}
    for name, segments in logs.items():
        if isinstance(name, str) and name in times:
            events.update([_stated(segments, times[name], sensor)])
            continue
        envelopes = {segment: _envelope(segment, sensor) for segment in segments}
        # Segments that a gap parts hold one event; those that other labels part hold one each.
        parted = segments[0].gaps + 1 < len(segments) or not segments[0].gaps
        for segment in segments if parted else [max(envelopes, key=lambda each: envelopes[each].max())]:
            events[segment] = _around(
                envelopes[segment], int(envelopes[segment].argmax()), segment.rate or 1.0
            )
    return events
