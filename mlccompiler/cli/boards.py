"""mlcc boards"""

from dataclasses import asdict

from .app import JsonOption, app
from .output import say, say_json, say_table


@app.command()
def boards(as_json: JsonOption = False) -> None:
    """List the boards, and the serial ports that are attached. No port is opened."""
    from ..devices.boards import all_boards
    from ..hardware.ports import usb_ports

    attached = usb_ports()
    rows = [
        {
            "name": board.name,
            "device": board.device,
            "bus": None if board.virtual else board.bus,
            "firmware": []
            if board.virtual
            else [way for way in ("arduino", "micropython") if getattr(board, way)],
            "ports": [port.name for port in attached if port.matches(board)],
            "description": board.description,
        }
        for board in all_boards()
    ]
    if as_json:
        say_json({"boards": rows, "ports": [asdict(port) for port in attached]})
        return
    cells = (
        [(", ".join(cell) if isinstance(cell, list) else cell) or "-" for cell in row.values()]
        for row in rows
    )
    say_table(["board", "part", "bus", "firmware", "matching ports", "description"], cells)
    say()
    if attached:
        say_table(["port", "USB id", "description"], ([p.name, p.usb, p.description] for p in attached))
    else:
        say("No USB serial port is attached.")
