"""HSDatalog 1: a folder with DeviceConfig.json and one binary file for each sensor."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasPath, BaseModel, Field, ValidationError

from ...devices import devices_named
from ...program import Sensor
from ...support.arrays import Floats
from ...support.errors import MlcError, notes
from ...support.files import StrPath, decode_text
from ..entries import Entry, open_entry
from ..log import Log
from ..resampling import join_sensors
from ..units import unit_of
from .mlcc import LogMetadata

CONFIG = "DeviceConfig.json"
_LATER_CONFIG = "device_config.json"
_SENSORS = {"ACC": Sensor.ACC, "GYRO": Sensor.GYRO}
_OUTPUTS = np.dtype([("outputs", np.uint8, 8), ("time", "<f8")])
_Amount = Annotated[float, Field(ge=0, le=1e7)]


class _Descriptor(BaseModel, defer_build=True):
    kind: str = Field(alias="sensorType")
    unit: str
    data_type: str = Field(alias="dataType")
    dimensions: int


class _Status(BaseModel, defer_build=True):
    rate: _Amount = Field(alias="ODR")
    measured_rate: _Amount = Field(0, alias="ODRMeasured")
    offset: _Amount = Field(0, alias="initialOffset")
    full_scale: _Amount = Field(alias="FS")
    sensitivity: _Amount
    block: int = Field(alias="samplesPerTs", ge=0, le=10**6)


class _Part(BaseModel, defer_build=True):
    name: str
    sensors: list[_Descriptor] = Field(validation_alias=AliasPath("sensorDescriptor", "subSensorDescriptor"))
    statuses: list[_Status] = Field(validation_alias=AliasPath("sensorStatus", "subSensorStatus"))


class _Board(BaseModel, defer_build=True):
    sensor: list[_Part]


class _Config(BaseModel, defer_build=True):
    device: _Board


@dataclass(frozen=True)
class RawTrack:
    """One sensor's counts, of shape (n, 3). `scale` is mg or mdps a count, `range` g or dps, `rate` Hz."""

    counts: NDArray[np.int16]
    times: Floats
    scale: float
    range: float
    rate: float
    axes: int

    @property
    def samples(self) -> NDArray[np.float32]:
        return (self.counts * self.scale).astype(np.float32)


@dataclass(frozen=True)
class Acquisition:
    """What one part recorded. `outputs` has the core's 8 output registers at each of `output_times`."""

    part: str
    tracks: dict[Sensor, RawTrack]
    outputs: NDArray[np.uint8]
    output_times: Floats


def is_hsdatalog(folder: Entry) -> bool:
    return any(each.name.lower() in (CONFIG.lower(), _LATER_CONFIG) for each in folder.children.values())


def read_hsdatalog(folder: StrPath) -> Acquisition:
    """Read the raw samples and core outputs of the part with a Machine Learning Core, else of the first."""
    return _acquisition(open_entry(folder))


def _acquisition(folder: Entry) -> Acquisition:
    if folder.child(_LATER_CONFIG):
        raise MlcError(f"{folder.path} is in HSDatalog 2 format", "Export it as CSV with ST's SDK.")
    if (config := folder.child(CONFIG)) is None:
        raise MlcError(f"{folder.path} has no {CONFIG}", "Give the folder of one HSDatalog 1 acquisition.")
    try:
        parts = _Config.model_validate_json(decode_text(config.document())).device.sensor
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        cause = f"{config.path} is not as HSDatalog 1 writes it: {key} {fault['msg']}"
        raise MlcError(cause, "Copy it from the board again.") from error
    for part in sorted(parts, key=lambda each: not devices_named(each.name)):
        tracks = {
            _SENSORS[descriptor.kind]: _track(file, descriptor, status)
            for descriptor, status in zip(part.sensors, part.statuses, strict=False)
            if descriptor.kind in _SENSORS and (file := folder.child(f"{part.name}_{descriptor.kind}.dat"))
        }
        if tracks:
            file = folder.child(f"{part.name}_MLC.dat")
            data = file.document() if file else b""
            changes = np.frombuffer(data, _OUTPUTS, len(data) // _OUTPUTS.itemsize)
            return Acquisition(part.name, dict(sorted(tracks.items())), changes["outputs"], changes["time"])
    raise MlcError(f"{folder.path} has no _ACC.dat or _GYRO.dat file", "Record with either sensor on.")


def _scale(file: Entry, descriptor: _Descriptor, status: _Status) -> float:
    unit = unit_of(_SENSORS[descriptor.kind], descriptor.unit)
    is_usual = descriptor.data_type == "int16_t" and descriptor.dimensions in (2, 3)
    if unit is None or not is_usual or min(status.sensitivity, status.full_scale, status.rate) < 1e-9:
        raise MlcError(f"{CONFIG} does not give {file.path} 16-bit samples with a unit, a range and a rate")
    scale = status.sensitivity * unit.factor
    # Loading a .ucf changes the range, and the firmware may still state the sensitivity of the old one.
    doublings = round(math.log2(scale * 2**15 / (status.full_scale * 1000)))
    if doublings:
        notes.info(f"{file.path}: its sensitivity contradicts its full scale; used that of the full scale")
    return scale / 2.0**doublings


def _track(file: Entry, descriptor: _Descriptor, status: _Status) -> RawTrack:
    scale, axes = _scale(file, descriptor, status), descriptor.dimensions
    with file.open() as stream:
        data = stream.read()
    block = np.dtype([("counts", "<i2", (status.block, axes)), ("time", "<f8")])
    blocks = np.frombuffer(data, block, len(data) // block.itemsize if status.block else 0)
    rest = data[blocks.nbytes :][: status.block * axes * 2 or None]
    tail = np.frombuffer(rest, "<i2", len(rest) // (2 * axes) * axes).reshape(-1, axes)
    counts = np.pad(np.concatenate([blocks["counts"].reshape(-1, axes), tail]), [(0, 0), (0, 3 - axes)])
    if not len(counts):
        raise MlcError(f"{file.path} has no samples", "Record it again, or remove it.")

    step = 1 / max(status.measured_rate or status.rate, 1e-3)
    stamps, rows = blocks["time"], np.arange(len(counts))
    if not len(stamps):
        times = status.offset + rows * step
    elif not ((stamps >= 0) & (stamps < 1e9)).all() or (np.diff(stamps) <= 0).any():
        raise MlcError(
            f"the times in {file.path} are out of order, so it is damaged or does not belong to its {CONFIG}",
            "Copy the whole folder from the board again.",
        )
    else:
        # Each block is stamped at its last sample. One that comes late follows blocks that were lost.
        steps = np.diff(stamps, prepend=-np.inf) / status.block
        usual = float(np.median(steps[1:])) if len(steps) > 1 else step
        steps[steps > 1.5 * usual] = usual
        owner = np.minimum(rows // status.block, len(stamps) - 1)
        times = stamps[owner] + (rows - (owner + 1) * status.block + 1) * steps[owner]
    return RawTrack(counts, times, scale, status.full_scale, status.rate, axes)


def read_hsdatalog_log(folder: Entry) -> Log:
    """Read an acquisition as one log, on the accelerometer's clock."""
    acquisition = _acquisition(folder)
    (sensor, first), *others = acquisition.tracks.items()
    ranges = {sensor: track.range for sensor, track in acquisition.tracks.items()}
    metadata = LogMetadata(acquisition.part, first.rate, ranges)
    log = Log(folder.path, {sensor: first.samples}, first.times, metadata=metadata, acc_axes=first.axes)
    return join_sensors(log, first.times, {sensor: (track.times, track.samples) for sensor, track in others})
