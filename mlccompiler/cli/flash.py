"""mlcc flash"""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from ..support.errors import CheckError
from .app import ConfigArgument, JsonOption, app
from .board_options import (
    AddressOption,
    BoardOption,
    NoReadBackOption,
    PartOption,
    TraceOption,
    choose_board,
    configuration_for,
    tracer,
)
from .output import say, say_json

_VOLATILE = "The configuration is lost at power-off: your firmware must load it at each start."
_MOST_AT_ONCE = 32


def _summary(result: dict[str, Any], device: str) -> str:
    if not result["ok"]:
        return f"{result['port']}: FAILED in {result['error']}"
    checked = f"{result['memory_bytes']} bytes of memory and {result['registers']} registers read back right"
    return f"{result['port']}: {device} loaded with {result['writes']} writes; " + (
        checked if result["registers"] else "not read back"
    )


@app.command()
def flash(
    config: ConfigArgument,
    board: BoardOption,
    ports: Annotated[
        list[str] | None,
        typer.Option(
            "--port",
            metavar="PORT",
            help="Repeat it for a batch. By default, the one with the board's USB id.",
        ),
    ] = None,
    device: PartOption = None,
    address: AddressOption = None,
    no_read_back: NoReadBackOption = False,
    trace: TraceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Load a configuration into a board's sensor, read it back and compare. It lasts until power-off."""
    from concurrent.futures import ThreadPoolExecutor

    from ..hardware import flashing
    from ..hardware.connection import connect
    from ..hardware.link import BoardError
    from ..hardware.ports import find_port

    chosen = choose_board(board, address)
    configuration = configuration_for(chosen, config, device)
    named: list[str | None] = [*dict.fromkeys(ports or [])] or [None if chosen.virtual else find_port(chosen)]

    def load(port: str | None) -> dict[str, Any]:
        result = {"port": port or chosen.name, "ok": False}
        try:
            with connect(chosen, configuration.device, port=port, trace=tracer(trace)) as chip:
                return (
                    result
                    | {"ok": True}
                    | asdict(flashing.flash(chip, configuration, read_back=not no_read_back))
                )
        except BoardError as error:
            if len(named) == 1 and not as_json:
                raise
            return result | {"stage": error.stage, "error": error.cause, "cure": error.cure}

    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        results = list(pool.map(load, named))
    failed = sum(not result["ok"] for result in results)
    if as_json:
        facts = {"ok": not failed, "board": chosen.name, "device": configuration.device}
        say_json(facts | {"results": results, "note": _VOLATILE})
    else:
        for result in results:
            say(_summary(result, configuration.device))
        if failed < len(results):
            say(_VOLATILE)
    if failed:
        cures = dict.fromkeys(result["cure"] for result in results if not result["ok"])
        raise CheckError(f"{failed} of {len(results)} boards failed", "\n".join(cures))
