"""From a program or configuration to the files of a firmware folder."""

from ..devices import get_device
from ..devices.boards import Board, get_board
from ..image import Configuration, decode, encode
from ..program import Program
from ..support.errors import MlcError, notes
from ..support.files import StrPath
from .classes import NO_RESULT_NAME, UNKNOWN_NAME, tree_classes
from .driver import driver_context
from .model import model_context, why_no_model
from .paths import DEFAULT_NAME, FirmwarePaths, require_name
from .templates import render

_PLAIN_I2C = "i2c"


def render_firmware(
    source: Program | Configuration, *, name: str | None = None, board: Board | StrPath | None = None
) -> dict[str, bytes]:
    """The C driver, C model, Arduino sketch and MicroPython module, keyed by their paths in the folder.

    Args:
        source: A configuration is loaded write for write, with whatever it holds besides its trees.
        name: The prefix of every file and C symbol; "mlc" by default.
        board: Whose wiring the sketch and the module use; the host's default I2C bus by default.
    """
    name = DEFAULT_NAME if name is None else name
    require_name(name)
    program = source if isinstance(source, Program) else decode(source)
    if not program.trees:
        raise MlcError(
            "this configuration has no decision tree, so there is no class for firmware to read",
            "`mlcc convert` turns it into a C header of its writes.",
        )
    configuration = encode(source) if isinstance(source, Program) else source
    device = get_device(program.device)
    wired = get_board(board or _PLAIN_I2C)
    wired.require_part(device)
    context = driver_context(program, configuration.operations) | {
        "name": name,
        "NAME": name.upper(),
        "device": device,
        "program": program,
        "trees": tree_classes(program),
        "no_result": NO_RESULT_NAME,
        "unknown": UNKNOWN_NAME,
    }
    at = FirmwarePaths.named(name)
    templates = {
        at.classes: "classes.h.j2",
        at.driver_header: "driver/driver.h.j2",
        at.driver: "driver/driver.c.j2",
        at.sketch_header: "arduino/sensor.h.j2",
    }
    if reason := why_no_model(program):
        notes.info("there is no C model, because %s", reason)
    else:
        context |= model_context(program)
        templates |= {at.model_header: "model/model.h.j2", at.model: "model/model.c.j2"}
    texts = {path: render(template, **context) for path, template in templates.items()}
    for path, template, platform in [
        (at.sketch, "arduino/sketch.ino.j2", "arduino"),
        (at.module, "micropython/sensor.py.j2", "micropython"),
    ]:
        host = wired
        if getattr(wired, platform) is None:
            notes.info("board %s has no %s wiring, so %s is for plain I2C", wired.name, platform, path)
            host = get_board(_PLAIN_I2C)
        # SPI ignores the address, so one try is enough.
        addresses = host.i2c_addresses(device)[: None if host.bus == "i2c" else 1]
        texts[path] = render(template, **context, board=host, addresses=addresses)
    return {path: text.encode() for path, text in texts.items()}
