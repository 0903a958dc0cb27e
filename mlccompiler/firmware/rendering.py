"""From a program or configuration to the files of a firmware folder."""

from pathlib import Path

from ..devices import get_device
from ..devices.boards import Board, get_board
from ..image import Configuration, decode, encode
from ..logs import refuse_log_folder
from ..program import Program
from ..support.errors import MlcError
from ..support.files import StrPath
from ..support.manifest import write_folder
from .classes import tree_classes
from .paths import DEFAULT_NAME, require_name
from .targets import TARGETS
from .templates import render


def _name_for(source: Program | Configuration, name: str | None) -> str:
    return getattr(source, "name", None) or DEFAULT_NAME if name is None else name


def render_firmware(
    source: Program | Configuration, *, name: str | None = None, board: Board | StrPath | None = None
) -> dict[str, bytes]:
    """Generate the C driver, C model, Arduino sketch and MicroPython module, keyed by path in their folder.

    Args:
        source: A configuration is loaded write for write, with whatever it holds besides its trees.
        name: The prefix of every file and C symbol; by default the program's, else "mlc".
        board: Whose wiring the sketch and the module use; by default the program's, else plain I2C.
    """
    program = source if isinstance(source, Program) else decode(source)
    name, board = _name_for(source, name), board or program.board
    require_name(name)
    if not program.trees:
        raise MlcError(
            "this configuration has no decision tree, so there is no class for firmware to read",
            "`mlcc convert` turns it into a C header of its writes.",
        )
    configuration = encode(source) if isinstance(source, Program) else source
    device, trees, board = get_device(program.device), tree_classes(program), get_board(board or "i2c")
    board.require_part(device)
    shared = {"name": name, "NAME": name.upper(), "device": device, "program": program, "trees": trees}
    return {
        path.format(name=name): render(template, **shared, **own).encode()
        for target in TARGETS
        if (own := target.context(configuration, program, board)) is not None
        for path, template in target.FILES.items()
    }


def write_firmware(
    source: Program | Configuration,
    output: StrPath,
    *,
    name: str | None = None,
    board: Board | StrPath | None = None,
    force: bool = False,
) -> list[Path]:
    """Write the files of `render_firmware` into a folder, and return their paths. `force` replaces edits."""
    files = render_firmware(source, name=name, board=board)
    if not force:
        refuse_log_folder(output)
    owned = [path.format(name=_name_for(source, name)) for target in TARGETS for path in target.FILES]
    write_folder(output, files, force=force, owns=owned)
    return [Path(output, path) for path in files]
