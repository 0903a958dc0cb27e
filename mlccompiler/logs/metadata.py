"""The comment line in which a log states how it was recorded.

# mlcc-log 1: part=LSM6DSOX rate=104 acc_range=16 gyro_range=2000 power=high-performance
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..program import Sensor
from ..support.errors import MlcError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class LogMetadata:
    """`rate` is in Hz, and counts only for a log without times. `ranges` are in g and dps."""

    part: str | None = None
    rate: float | None = None
    ranges: Mapping[Sensor, float] = field(default_factory=dict)
    power: str | None = None

    def line(self) -> str:
        """The first line of a log, without its line end. It has no comma, so a spreadsheet keeps it whole."""
        ranges = {f"{sensor}_range": f"{limit:g}" for sensor, limit in self.ranges.items()}
        facts = {"part": self.part, "rate": self.rate and f"{self.rate:g}", **ranges, "power": self.power}
        return f"# mlcc-log {FORMAT_VERSION}: " + " ".join(f"{k}={v}" for k, v in facts.items() if v)


def find_statement(preamble: str, name: str) -> LogMetadata:
    """What the lines above a log's rows state; nothing where they have no such line."""
    found = re.search(r"# *mlcc-log (\d{1,9}):(.*)", preamble)
    if not found:
        return LogMetadata()
    if int(found[1]) > FORMAT_VERSION:
        raise MlcError(f"{name} was recorded by a later mlccompiler", "Upgrade to read it.")
    facts = dict(re.findall(r"(\w+)=([\w.+-]+)", found[2]))

    def number(key: str) -> float:
        value = float(facts[key]) if re.fullmatch(r"\d+\.?\d*", facts[key]) else math.nan
        if not 0.01 <= value <= 1e6:
            raise MlcError(f"{name} states {key}={facts[key]}", "Make that a positive number, or remove it.")
        return value

    ranges = {sensor: number(f"{sensor}_range") for sensor in Sensor if f"{sensor}_range" in facts}
    return LogMetadata(
        facts.get("part"), number("rate") if "rate" in facts else None, ranges, facts.get("power")
    )
