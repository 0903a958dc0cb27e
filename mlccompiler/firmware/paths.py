"""Where the generated files lie, relative to the firmware folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..support.errors import MlcError

DEFAULT_NAME = "mlc"
# Arduino allows 63 characters in a sketch's name.
_MAX_NAME = 48
_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{_MAX_NAME - 1}}}")


def require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise MlcError(
            f"{name!r} cannot prefix C symbols and file names",
            f"Give --name up to {_MAX_NAME} ASCII letters, digits and underscores, starting with a letter.",
        )


def names_in(folder: Path) -> list[str]:
    """The prefixes that a firmware folder was written with; the default if it shows none."""
    # Users may keep drivers of their own here, so those count only if the header of classes is lost.
    found = {path.name.removesuffix("_classes.h") for path in folder.glob("*_classes.h")}
    found = found or {path.name.removesuffix("_driver.c") for path in folder.glob("*_driver.c")}
    return sorted(filter(_NAME.fullmatch, found)) or [DEFAULT_NAME]


@dataclass(frozen=True)
class FirmwarePaths:
    classes: str
    driver_header: str
    driver: str
    model_header: str
    model: str
    sketch: str
    sketch_header: str
    module: str

    @classmethod
    def named(cls, name: str, within: str = "") -> "FirmwarePaths":
        # Arduino builds only what lies in a folder of the sketch's own name.
        sketch_folder = f"{within}arduino/{name}_sketch"
        return cls(
            classes=f"{within}{name}_classes.h",
            driver_header=f"{within}{name}_driver.h",
            driver=f"{within}{name}_driver.c",
            model_header=f"{within}{name}_model.h",
            model=f"{within}{name}_model.c",
            sketch=f"{sketch_folder}/{name}_sketch.ino",
            sketch_header=f"{sketch_folder}/{name}_sensor.h",
            module=f"{within}micropython/{name}_sensor.py",
        )
