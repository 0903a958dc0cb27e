"""What the Pydantic models of ST's JSON files share. Each fault is reported with its key."""

import json
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)

from ..support.errors import MlcError

_Shape = TypeVar("_Shape")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_CAUSES = {"missing": "this key is missing", "model_type": "expected an object"}


class JsonObject(BaseModel, extra="allow", coerce_numbers_to_str=True, defer_build=True):
    """An object in which a null counts as a missing key. Numbers and flags may be strings, as ST has them."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, keys: Any) -> Any:
        return {k: v for k, v in keys.items() if v is not None} if isinstance(keys, dict) else keys


def unexpected(key: str, what: str, found: object) -> MlcError:
    return MlcError(f"{key}: expected {what}, and found {found!r:.60}")


def expecting(what: str) -> WrapValidator:
    """Report any fault of a field as a failure to be `what`."""

    def validate(value: object, inner: Callable[[object], object]) -> object:
        try:
            return inner(value)
        except ValidationError:
            raise ValueError(f"expected {what}, and found {value!r:.60}") from None

    return WrapValidator(validate)


def _from_hex(value: object) -> int | str:
    text = str(value).strip().lower()
    return int(text, 16) if text.startswith("0x") else text


_Whole = Annotated[int, Field(ge=0), BeforeValidator(_from_hex)]
Byte = Annotated[_Whole, Field(le=0xFF), expecting("a whole number from 0 to 255")]
Word = Annotated[_Whole, Field(le=0xFFFF), expecting("a whole number from 0 to 65535")]


def parse_json(text: str) -> dict[str, Any]:
    """Return the keys of a JSON document: none, if it is not an object."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MlcError(f"this is not valid JSON: {error}") from error
    return document if isinstance(document, dict) else {}


def read_as(shape: type[_Shape], value: object, key: str = "") -> _Shape:
    """Validate the JSON `value` that stands at `key`. Faults count list entries from 0, as JSON tools do."""
    try:
        return cast(_Shape, _adapter(shape).validate_python(value))
    except ValidationError as error:
        fault = error.errors()[0]
        key += "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        cause = _CAUSES.get(fault["type"], fault["msg"].removeprefix("Value error, ").removeprefix("Input "))
        raise MlcError(f"{key.lstrip('.')}: {cause}") from error
