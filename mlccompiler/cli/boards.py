"""`mlcc boards`."""

from dataclasses import asdict, astuple

import mlccompiler as mlc

from .app import JsonOption, app
from .output import say, say_json, say_table


@app.command()
def boards(as_json: JsonOption = False) -> None:
    """List the supported boards and the attached serial ports. No port is opened."""
    attached, rows = mlc.usb_ports(), []
    for board in mlc.all_boards():
        transport = mlc.BoardSetup(board).transport
        firmware = [kind for kind in ("arduino", "micropython") if getattr(board, kind)]
        ports = [port.name for port in attached if port.usb in board.usb]
        bus = None if transport.plays_logs else board.bus
        firmware = firmware if transport.needs_bridge else []
        rows.append((board.name, board.device, bus, firmware, ports, board.description))
    if as_json:
        keys = ("name", "device", "bus", "firmware", "ports", "description")
        listed = [dict(zip(keys, row, strict=True)) for row in rows]
        return say_json({"boards": listed, "ports": [asdict(port) for port in attached]})
    cells = ([(", ".join(cell) if isinstance(cell, list) else cell) or "-" for cell in row] for row in rows)
    say_table(["board", "part", "bus", "firmware", "matching ports", "description"], cells)
    say("" if attached else "\nNo USB serial port is attached.")
    if attached:
        say_table(["port", "USB id", "description"], map(astuple, attached))
