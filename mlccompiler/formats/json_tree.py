"""Walking ST's JSON files, so that each fault names its key. Lighter to import than a schema library."""

import json
import math
import re
from dataclasses import dataclass

from ..support.errors import MlcError

_REQUIRED = object()


@dataclass(frozen=True)
class Json:
    """A value and the keys that lead to it. ST writes numbers and flags as strings or as themselves."""

    value: object
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> "Json":
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise MlcError(f"this is not valid JSON: {error}") from error

    def fault(self, cause: str, cure: str = "") -> MlcError:
        return MlcError(f"{self.path or 'the file'}: {cause}", cure)

    def expected(self, what: str) -> MlcError:
        return self.fault(f"expected {what}, and found {repr(self.value)[:60]}")

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and self.value.get(key) is not None

    def at(self, key: str, default: object = _REQUIRED) -> "Json":
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        child = Json(self.value[key] if key in self else default, f"{self.path}.{key}".lstrip("."))
        if child.value is _REQUIRED:
            raise child.fault("this key is missing")
        return child

    def items(self) -> list["Json"]:
        if not isinstance(self.value, list):
            raise self.expected("a list")
        return [Json(item, f"{self.path}[{index}]") for index, item in enumerate(self.value)]

    def text(self) -> str:
        if not isinstance(self.value, str | int | float):
            raise self.expected("text")
        return str(self.value)

    def whole(self, largest: int) -> int:
        digits = re.fullmatch(r"0x([0-9a-f]{1,8})|([0-9]{1,9})(?:\.0*)?", self.text().strip().lower())
        if not digits or (number := int(digits[1], 16) if digits[1] else int(digits[2])) > largest:
            raise self.expected(f"a whole number from 0 to {largest}")
        return number

    def number(self, unit: str = "") -> float:
        try:
            number = float(self.text().lower().strip().removesuffix(unit.lower()))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.expected(f"a number of {unit}" if unit else "a number")
        return number

    def flag(self) -> bool:
        if (word := self.text().lower()) not in ("true", "false"):
            raise self.expected("true or false")
        return word == "true"
