"""The `.bin` firmware that ST's Linux IIO drivers load: bare pairs of register and value."""

import shlex
from collections.abc import Iterator

from ..devices import get_device
from ..image import Configuration, Wait, Write
from ..program import Program, Sensor
from ..support.errors import MlcError, notes
from .listing import Listing, with_short_waits

_WAIT = 0xFF
_HIGHEST_REGISTER = 0x7F
# Each sensor's IIO device and channel, and a count's worth in millionths of its SI unit per mg or mdps.
# The factors are the kernel's own, since a driver takes the first scale that is not below the one written.
_IIO = {
    Sensor.ACC: ("accel", "accel", 9806.65),
    Sensor.GYRO: ("gyro", "anglvel", 314159 / 18000),
    Sensor.HIGH_G: ("hig_accel", "accel", 9806.65),
}


def read(data: bytes) -> list[Listing]:
    if len(data) % 2:
        raise MlcError(f"its {len(data)} bytes are not pairs of register and value", "The file is cut short.")
    for index, register in enumerate(data[::2]):
        if _HIGHEST_REGISTER < register < _WAIT:
            raise MlcError(f"byte {2 * index} is {register:02X}, which is no register of these sensors")
    pairs = zip(data[::2], data[1::2], strict=True)
    return [Listing(tuple(Wait(value) if at == _WAIT else Write(at, value) for at, value in pairs))]


def write(configuration: Configuration) -> bytes:
    steps = with_short_waits(configuration.operations)
    pairs = ((s.address, s.value) if isinstance(s, Write) else (_WAIT, s.milliseconds) for s in steps)
    return b"".join(map(bytes, pairs))


def loading_commands(program: Program, file_name: str) -> Iterator[str]:
    """Yield shell lines that load the firmware and set the rates and full scales, which loading drops."""
    device = get_device(program.device)
    for number, tree in enumerate(program.trees, start=1):
        if not tree.pins:
            notes.info(f"tree {number} drives no interrupt pin, so the Linux driver will not show it")
    yield "# The Linux loader drops rates and ranges. As root:"
    yield f"cp -- {shlex.quote(file_name)} /lib/firmware/st_{device.linux_driver}_mlc.bin"
    yield 'iio() { dirname "$(grep -lx "$1" /sys/bus/iio/devices/*/name)"; }'
    yield f'echo 1 > "$(iio {device.name.lower()}_mlc)/load_mlc"'
    for sensor in program.sensors:
        if settings := program.settings(sensor):
            suffix, channel, factor = _IIO[sensor]
            folder = f"$(iio {device.name.lower()}_{suffix})"
            nanos = int(device.sensitivity(sensor, settings.range) * factor * 1000)
            yield f'echo 0.{nanos:09d} > "{folder}/in_{channel}_x_scale"'
            yield f'echo {settings.rate:g} > "{folder}/sampling_frequency"'
