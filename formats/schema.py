"""Check a document against a pydantic model, and word the errors plainly."""

import re
from decimal import Decimal
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from .documents import Document, Place, Unquoted
from .errors import brief, suggest, warn
from .file_kinds import TRAINING_CONFIG, kind_of_data, misplaced
from .yaml_repairs import may_have_digit_groups, without_digit_groups

_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
# Replacements for pydantic's messages that speak of Python's types.
_WANTED = {
    **dict.fromkeys(("model_type", "dict_type"), "lines of `key: value`"),
    **dict.fromkeys(("list_type", "tuple_type"), "a list in [brackets]"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number such as 0.5 or 1e-3"),
    "bool_parsing": "true or false",
}


class FieldError(ValueError):
    """A validator's error about a place inside the value that it checks."""

    def __init__(self, cause: str, *place: str | int) -> None:
        super().__init__(cause)
        self.place: Place = place


class Model(BaseModel):
    """An immutable model that refuses an unknown key, and suggests the nearest valid one.

    A model with a `format` field accepts the format versions from 1 to `newest_format`.
    """

    newest_format: ClassVar[int] = 1
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and "format" in cls.model_fields:
            # First, because a newer file may have unknown keys.
            _check_format(data.get("format", 1), cls.newest_format)
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise FieldError(f"unknown key; {suggest(key, cls.model_fields)}", str(key))
        return data


def read_whole(value: Any) -> Any:
    """Read a count as people type it: 1000000, 1e6, 1_000_000 or 1,000,000."""
    if isinstance(value, bool):
        raise ValueError(f"must be a whole number, not {value}")
    if not isinstance(value, str):
        return value
    text = without_digit_groups(value.strip())
    if len(text) > 40 or not _NUMBER.fullmatch(text) or Decimal(text) != int(Decimal(text)):
        raise ValueError(f"must be a whole number, not {brief(value)}")
    return int(Decimal(text))


def _check_format(value: Any, newest: int) -> int:
    try:
        number = read_whole(value)
    except ValueError as error:
        raise FieldError(str(error), "format") from None
    if number not in range(1, newest + 1):
        known = "format 1" if newest == 1 else f"formats 1 to {newest}"
        advice = "; upgrade echt-spitze" if isinstance(number, int) and number > newest else ""
        raise FieldError(f"this release reads {known}, not {brief(number)}{advice}", "format")
    return int(number)


def stated_format(document: Document, newest: int) -> int:
    """Return the format version that a training config states, or `newest` if it states none."""
    if (kind := kind_of_data(document.data)) and kind != TRAINING_CONFIG:
        raise misplaced(document.source, kind)
    try:
        return _check_format(document.data.get("format", newest), newest)
    except FieldError as error:
        raise document.error(error.place, str(error)) from None


Whole = Annotated[int, BeforeValidator(read_whole)]
Format = Annotated[Whole, Field(description="The version of the file's format.")]
M = TypeVar("M", bound=BaseModel)


def guess_types(value: Any) -> Any:
    """Give unquoted scalars their YAML 1.2 types, for settings that no model describes."""
    if isinstance(value, dict):
        return {key: guess_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [guess_types(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if len(value) <= 40 and _NUMBER.fullmatch(value):
        number = Decimal(value)
        return int(number) if "." not in value and number == int(number) else float(number)
    return {"true": True, "false": False}.get(value.lower(), str(value))


def warn_of_doubtful_numbers(document: Document, typed: Any, read: Any, place: Place = ()) -> None:
    """Warn about each number such as `1.200` or `1,200` that was not read as a whole number.

    `typed` is the data as the user typed it, and `read` is the same data after validation.
    """
    if isinstance(typed, dict) and isinstance(read, dict):
        for key in filter(read.__contains__, typed):
            warn_of_doubtful_numbers(document, typed[key], read[key], (*place, key))
    elif isinstance(typed, list) and isinstance(read, list):
        for index, (item, as_read) in enumerate(zip(typed, read, strict=False)):
            warn_of_doubtful_numbers(document, item, as_read, (*place, index))
    elif isinstance(typed, Unquoted) and not isinstance(read, int) and may_have_digit_groups(typed):
        how = f"the text {brief(read)}" if isinstance(read, str) else read
        cause = f"{typed} was read as {how}; for thousands, type the digits alone"
        warn(document.message(place, cause))


def validate(model: type[M], document: Document, place: Place = ()) -> M:
    """Build `model` from the part of `document` at `place`, or raise an `InputError`."""
    data = document.data
    for key in place:
        data = data.get(key, {})
    try:
        return model.model_validate(data)
    except ValidationError as error:
        is_whole_file = not place and "format" in model.model_fields
        if is_whole_file and (kind := kind_of_data(data, model.model_fields)):
            raise misplaced(document.source, kind) from None
        first = error.errors()[0]
        inner = getattr(first.get("ctx", {}).get("error"), "place", ())
        raise document.error((*place, *first["loc"], *inner), _cause(first)) from None


def _cause(error: Any) -> str:
    kind, value = error["type"], error["input"]
    if kind == "missing":
        return "this key is missing"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if value is None:
        return "there is nothing here"
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return f"unknown value {brief(value)}; {suggest(value, choices)}"
    if kind in _WANTED:
        return f"must be {_WANTED[kind]}, not {brief(value)}"
    return f"{re.sub(r'^[A-Za-z]+ should', 'must', error['msg'])}, not {brief(value)}"
