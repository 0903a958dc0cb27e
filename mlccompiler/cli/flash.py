"""`mlcc flash`."""

from typing import Annotated

import typer

import mlccompiler as mlc

from ..support.errors import CheckError
from .app import ConfigArgument, JsonOption, app
from .board_options import BoardOption, NoReadBackOption, SetupOptions, with_batch_options
from .output import say, say_json

_VOLATILE = "The configuration is lost at power-off: your firmware must load it at each start."
_PORTS = "A serial port; repeat it to flash several boards. Default: the one with the board's USB id."


def _summary(result: "mlc.Flashed | mlc.BoardError", device: str) -> str:
    if isinstance(result, mlc.BoardError):
        return f"FAILED in {result.cause}"
    checked = f"{result.memory_bytes} bytes of memory and {result.registers} registers read back right"
    return f"{device} loaded with {result.writes} writes; {checked if result.registers else 'not read back'}"


@app.command()
@with_batch_options
def flash(
    config: ConfigArgument,
    board: BoardOption,
    options: SetupOptions,
    ports: Annotated[list[str] | None, typer.Option("--port", metavar="PORT", help=_PORTS)] = None,
    no_read_back: NoReadBackOption = False,
    as_json: JsonOption = False,
) -> None:
    """Load a configuration into a board's sensor, read it back and compare. It lasts until power-off."""
    setup = mlc.BoardSetup(board, **options)
    configuration = setup.load(config)
    results = mlc.flash_batch(setup, configuration, ports or (), read_back=not no_read_back)
    errors = {port: result for port, result in results.items() if isinstance(result, mlc.BoardError)}
    if as_json:
        faults = {port: {"stage": e.stage, "error": e.cause, "cure": e.cure} for port, e in errors.items()}
        listed = [{"port": p, "ok": p not in errors} | faults.get(p, vars(r)) for p, r in results.items()]
        facts = {"ok": not errors, "board": setup.board.name, "device": configuration.device}
        say_json(facts | {"results": listed, "note": _VOLATILE})
    elif errors and len(results) == 1:
        raise errors.popitem()[1]
    else:
        lines = [f"{port}: {_summary(result, configuration.device)}" for port, result in results.items()]
        say("\n".join(lines + [_VOLATILE] * (len(errors) < len(results))))
    if errors:
        cures = dict.fromkeys(error.cure for error in errors.values())
        raise CheckError(f"{len(errors)} of {len(results)} boards failed", "\n".join(cures))
