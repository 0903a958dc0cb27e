"""mlcc bridge"""

from pathlib import Path
from typing import Annotated

import typer

from .app import ForceOption, app
from .board_options import BoardOption
from .output import say


@app.command()
def bridge(
    board: BoardOption,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The sketch's folder.")
    ] = Path("mlcc_bridge"),
    force: ForceOption = False,
) -> None:
    """Write the Arduino sketch through which mlcc reaches a board's sensor. MicroPython boards need none."""
    import shlex

    from ..devices.boards import get_board
    from ..hardware.bridge import render_sketch
    from ..support.errors import MlcError
    from ..support.manifest import MANIFEST, write_folder

    chosen = get_board(board)
    sketch = render_sketch(chosen)
    # Arduino builds only a sketch that has its folder's name.
    name = f"{output.resolve().name}.ino"
    if (output / MANIFEST).exists() and not (output / name).exists():
        raise MlcError(f"{output} holds other files that mlcc wrote", "Give the sketch a folder of its own.")
    write_folder(output, {name: sketch.encode()}, force=force)
    say(f"Wrote {output / name}. Upload it with the Arduino IDE, or with:")
    folder = shlex.quote(str(output))
    say(f"  arduino-cli compile --upload --fqbn {chosen.fqbn or 'FQBN'} --port PORT {folder}")
