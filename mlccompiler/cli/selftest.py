"""mlcc selftest"""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import CheckError, MlcError, notes
from .app import ConfigArgument, JsonOption, app
from .board_options import (
    BOARD,
    AddressOption,
    NoReadBackOption,
    PartOption,
    PlayOption,
    PortOption,
    TraceOption,
    choose_board,
    configuration_for,
    motion_for,
    seconds_option,
    tracer,
)
from .log_options import with_log_options
from .output import say, say_aside, say_json

if TYPE_CHECKING:
    from ..hardware.capture import Capture
    from ..hardware.capturing import Capturing
    from ..logs import LogOptions
    from ..program import Program

_USUAL_SECONDS = 60.0
_SYNTHETIC_TURNS = 12


@app.command()
@with_log_options
def selftest(
    config: ConfigArgument,
    log_options: "LogOptions",
    saved: Annotated[
        Path | None,
        typer.Argument(metavar="[CAPTURE]", help="A saved capture or HSDatalog folder, for no board."),
    ] = None,
    board: Annotated[str | None, BOARD] = None,
    port: PortOption = None,
    seconds: Annotated[
        float | None, seconds_option("How long to capture: 60, unless Ctrl-C ends it.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE.json", help="For the capture. By default capture-N.json."
        ),
    ] = None,
    device: PartOption = None,
    address: AddressOption = None,
    no_read_back: NoReadBackOption = False,
    trace: TraceOption = False,
    as_json: JsonOption = False,
    play: PlayOption = None,
) -> None:
    """Check that a sensor's outputs are those that the simulator computes from the same samples."""
    from ..formats import load
    from ..hardware.capture import read_capture
    from ..hardware.capturing import Capturing
    from ..hardware.connection import connect
    from ..image import decode

    if saved and not (board or port or seconds or output or play):
        capture = read_capture(saved)
        _report(load(config, device=device or capture.device), capture, saved, as_json)
        return
    if saved or not board:
        raise MlcError(
            "the self-test needs either a board or a saved capture",
            "Run `mlcc selftest CONFIG --board BOARD`, or just `mlcc selftest CONFIG CAPTURE`.",
        )
    chosen = choose_board(board, address)
    configuration = configuration_for(chosen, config, device)
    motion = motion_for(chosen, configuration, play, log_options, _SYNTHETIC_TURNS)
    with connect(chosen, configuration.device, port=port, trace=tracer(trace), motion=motion) as chip:
        capturing = Capturing(chip, configuration)
        if not chosen.virtual:
            seconds = seconds or _USUAL_SECONDS
            notes.info("loading the configuration in place of the sensor's")
            say_aside(f"capturing for {seconds:g} s: move the board so that its class changes often")
        path = _capture(capturing, seconds, output, not no_read_back)
    _report(decode(configuration), capturing.result, path, as_json)


def _capture(capturing: "Capturing", seconds: float | None, output: Path | None, read_back: bool) -> Path:
    """Run it, and save what came however it ends."""
    from ..hardware.capture import dump_capture
    from ..hardware.log_files import free_paths, new_file

    with new_file(iter([output]) if output else free_paths(Path(), "capture-{}.json")) as file:
        try:
            with suppress(KeyboardInterrupt):
                capturing.run(seconds, read_back=read_back)
        finally:
            if len(capture := capturing.result):
                file.write(dump_capture(capture))
                notes.info("saved the capture as %s", file.name)
    return Path(file.name)


def _report(program: "Program", capture: "Capture", path: Path, as_json: bool) -> None:
    from ..hardware.selftest import FEWEST_CHANGES, selftest

    result = selftest(program, capture)
    changes = len(result.changes)
    if as_json:
        say_json({"capture": str(path), "device": capture.device, "samples": len(capture), **asdict(result)})
    else:
        say(f"{capture.device}: {len(capture)} samples at {capture.rate:.4g} Hz")
        say(f"the windows start at sample {result.skipped}")
        say(f"{len(result.reproduced)} of {changes} output changes reproduced")
        say(f"{result.readings - result.wrong_readings} of {result.readings} readings of the outputs agree")
        if result.features:
            say(f"{result.features - result.wrong_features} of {result.features} feature values agree")
    if result.verdict == "fail":
        raise CheckError(
            "the sensor and the simulator disagree, at the best phase", "\n".join(result.differences)
        )
    if result.verdict == "inconclusive":
        raise CheckError(
            f"inconclusive: the capture has {changes} output changes, and {FEWEST_CHANGES} are needed",
            "Capture for longer, with motion that makes the class change.",
        )
    if not as_json:
        say("pass")
