"""The options of the commands that train or score, which mlc.toml can also set."""

from typing import TYPE_CHECKING, Any

from ..support.errors import MlcError
from .option_groups import option, option_group, pairs, parsed

if TYPE_CHECKING:
    from ..pipeline.options import BuildOptions

_SCORING = [
    option("event", list[str], "CLASS", "This class is one event to a log, such as a fall. Repeatable."),
    option("code", list[str], "CLASS=N", "The result code of a class. Repeatable."),
    option(
        "tree",
        list[str],
        "NAME=A,B",
        "One of several trees, and the classes that it tells apart. Repeatable.",
    ),
]
_TRAINING = [
    option("device", str, "PART", "The part to build for, from `mlcc devices`."),
    option("rate", str, "HZ", "The core's rate. Default: the one nearest the slowest log's."),
    option("power", str, "MODE", "The power mode. Default: that of the logs, else high-performance."),
    option("acc_range", str, "G", "Default: that of the logs, else the narrowest that holds them."),
    option("gyro_range", str, "DPS", "Likewise, for the gyroscope."),
    option("sensors", str, "NAMES", "The inputs to use, of acc,gyro,ext. Default: those that are worth it."),
    option("ext_sensitivity", str, "GAUSS", "One count of the external sensor. Default: 0.0015."),
    option("window", str, "LENGTH", "Seconds, as in 2s, or samples. Default: chosen by validation."),
    option("max_latency", str, "SECONDS", "The longest from a change to its output. Default: about 5."),
    option("max_nodes", str, "N", "The most nodes, in all trees together."),
    option("no_meta", bool, "", "Leave the meta-classifier off."),
    option("no_filters", bool, "", "Leave the filter bank out of the search."),
    option("any_orientation", bool, "", "Keep to norms, so that the mounting does not matter."),
    option("tilt", str, "DEGREES", "Train for a mounting that varies by this much."),
    option("miss_weight", str, "N", "How many false alarms a missed event is as bad as. Default: 1."),
    option("effort", str, "LEVEL", "fast, normal (the default) or thorough."),
    option("seed", str, "N", "The same logs and seed give the same bytes. Default: 0."),
]
_OUTPUT = [
    option("name", str, "NAME", "The prefix of C symbols and firmware files. Default: mlc."),
    option("board", str, "BOARD", "The board of the sketch and the MicroPython module. Default: plain I2C."),
    option("no_report", bool, "", "Do not write report.html."),
]
_NEGATED = {"no_meta": "meta", "no_filters": "filter_bank", "no_report": "report"}


def _tree(stated: str) -> dict[str, object]:
    name, equals, classes = stated.partition("=")
    if not equals:
        raise MlcError("--tree needs an equals sign", "Write it as in --tree face=up,down.")
    return {"name": name, "classes": [each.strip() for each in classes.split(",")]}


def _parse(given: dict[str, Any]) -> "BuildOptions":
    from ..pipeline.options import BuildOptions

    given |= {key: False for flag, key in _NEGATED.items() if given.pop(flag, False)}
    if "event" in given:
        given["events"] = given.pop("event")
    if "code" in given:
        given["codes"] = dict(pairs("code", given.pop("code"), "walk=4"))
    if "tree" in given:
        given["trees"] = [_tree(stated) for stated in given.pop("tree")]
    return parsed(BuildOptions, given)


with_scoring_options = option_group("options", _SCORING, _parse)
with_training_options = option_group("options", _TRAINING + _SCORING, _parse)
with_build_options = option_group("options", _TRAINING + _SCORING + _OUTPUT, _parse)
