"""`mlcc devices`."""

from typing import Annotated, Any

import typer

from ..devices import RANGE_UNITS, SENSOR_NAMES, Device, all_devices, get_device, listed
from .app import JsonOption, app
from .output import say, say_json, say_table


@app.command()
def devices(
    part: Annotated[str | None, typer.Argument(metavar="[PART]", help="Part to show in detail.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the supported parts, with their core rates, full scales and limits."""
    chosen = [get_device(part)] if part else all_devices()
    if as_json:
        say_json([_facts(device) for device in chosen])
    elif part:
        _print_part(chosen[0])
    else:
        header = ["part", "family", "core rates (Hz)", "acc (g)", "gyro (dps)", "trees", "nodes", "results"]
        rows = [
            (
                *(d.name, d.family, listed(d.rates), listed(d.acc_ranges)),
                f"{d.gyro_ranges[0]:g} to {d.gyro_ranges[-1]:g}" if d.gyro_ranges else "-",
                *(d.max_trees, d.max_nodes, d.result_count),
            )
            for d in chosen
        ]
        say_table(header, rows, right=[5, 6, 7])


def _facts(device: Device) -> dict[str, Any]:
    return {
        "name": device.name,
        "family": device.family,
        "rates": device.rates,
        "acc_unit": device.acc_unit,
        "acc_axes": device.acc_axes,
        "acc_slots": device.acc_slots,
        "sensors": {
            sensor: {
                "ranges": device.ranges(sensor),
                "power_modes": {name: list(mode.rates) for name, mode in facts.powers.items()},
            }
            for sensor, facts in device.sensors.items()
        },
        "limits": {
            "trees": device.max_trees,
            "nodes": device.max_nodes,
            "features": device.max_features,
            "results": device.result_count,
            "subgroups": device.subgroups,
            "window": device.max_window,
        },
        "pins": device.pins,
        "evidence": dict(device.evidence),
    }


def _print_part(device: Device) -> None:
    say(f"{device.name}, family {device.family}")
    say(f"core: {listed(device.rates)} Hz; 1 g reads as {device.acc_unit:g}")
    say("limits: " + ", ".join(f"{name} {limit}" for name, limit in _facts(device)["limits"].items()))
    say("pins: " + ", ".join(f"INT{pin}" for pin in device.pins))
    for sensor, facts in device.sensors.items():
        say(f"{SENSOR_NAMES[sensor]}: {listed(facts.ranges)} {RANGE_UNITS[sensor]}")
        for name, mode in facts.powers.items():
            say(f"  {name}: {listed(mode.rates)} Hz")
    for grade in ("inferred", "unknown"):
        if topics := [topic for topic, given in device.evidence.items() if given == grade]:
            say(f"{grade} encodings: {', '.join(topics)}")
