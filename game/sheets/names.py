"""Read names of sheets such as `level1`, `level1@17` and `level1@0-199`."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...formats.errors import InputError, brief, suggest
from ...formats.names import ShippedNames, shipped
from .families import FAMILIES, HELD_OUT, NUMBERED, bubble_board, generate
from .model import Sheet
from .reading import read_sheet

SHIPPED = tuple(FAMILIES)
DEFAULT_SHEET = shipped("level1")
MAX_NUMBER = 2**31 - 1

_NUMBER = r"(\d{1,4000})"  # `int` refuses more than 4,300 digits.
_AFTER_AT = re.compile(rf"(valid|test){_NUMBER}?|{_NUMBER}(?:[-\u2013]{_NUMBER})?", re.ASCII)


class Generated(NamedTuple):
    """Consecutive sheets of a family, generated on demand."""

    family: str
    split: str
    numbers: range
    is_pool: bool  # `level1@3-3` is a pool of one sheet, whereas `level1@3` is a single sheet.

    def __str__(self) -> str:
        if not self.is_pool:
            return f"{self.family}@{self.split}{self.numbers[0]}"
        return f"{self.family}@{self.split or f'{self.numbers[0]}-{self.numbers[-1]}'}"

    def sheet(self, index: int) -> Sheet:
        return _generated(self.family, self.split, self.numbers[index])

    def bubble_board(self, index: int) -> int:
        """Return `self.sheet(index).board("(")` without generating the sheet."""
        size = shipped_sheet(self.family).size
        return bubble_board(size, self.family, self.split, self.numbers[index])


def parse_name(name: str) -> Generated:
    """Return the generated sheets that a name with an `@` stands for."""
    if re.search(r"\d\s+\d", name.partition("@")[2]):
        raise InputError(
            f"{brief(name)}: a space stands between two numbers; give one number, a range such as "
            "0-199, or a list of names for a pool"
        )
    family, _, rest = "".join(name.lower().split()).partition("@")
    if family not in FAMILIES:
        raise InputError(
            f"{brief(name)}: no such sheet file, and no family of sheets is called "
            f"{brief(family)}; {suggest(family, FAMILIES)}"
        )
    if not (match := _AFTER_AT.fullmatch(rest)):
        raise InputError(
            f"{brief(name)}: after the @ comes a number, a range such as 0-199, valid or test, "
            "or one sheet of those such as test7"
        )
    split, place, first, last = match.groups()
    if split and place is None:
        return Generated(family, split, range(HELD_OUT), True)
    low, high = int(place or first), int(place or last or first)
    if max(low, high) > (limit := HELD_OUT - 1 if split else MAX_NUMBER):
        raise InputError(f"{brief(name)}: these sheets are numbered from 0 to {limit:,}")
    if high < low:
        raise InputError(f"{brief(name)}: the range is reversed; write {family}@{high}-{low}")
    return Generated(family, split or NUMBERED, range(low, high + 1), last is not None)


def _is_sheet_name(name: str) -> bool:
    with suppress(InputError):
        return name in SHIPPED or bool(parse_name(name))
    return False


SHEET_NAMES = ShippedNames("sheet", _is_sheet_name)


@cache
def shipped_sheet(name: str) -> Sheet:
    return read_sheet(Path(__file__).parent / f"{name}.yaml")


@lru_cache(maxsize=512)
def _generated(family: str, split: str, number: int) -> Sheet:
    return generate(shipped_sheet(family), family, split, number)
