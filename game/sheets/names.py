"""The names of sheets that need no file: `level1`, `level1@17`, `level1@0-199`, `level1@test7`."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...formats.errors import InputError, brief, suggest
from .families import FAMILIES, HELD_OUT, NUMBERED, generate
from .model import Sheet
from .reading import read_sheet

SHIPPED = tuple(FAMILIES)
MAX_NUMBER = 2**31 - 1

_AFTER_AT = re.compile(r"(valid|test)(\d{1,20})?|(\d{1,20})(?:[-\u2013](\d{1,20}))?", re.ASCII)


class Generated(NamedTuple):
    """Some consecutive sheets of a family."""

    family: str
    split: str
    numbers: range
    is_pool: bool  # `level1@3-3` is, and `level1@3` is not

    def __str__(self) -> str:
        if not self.is_pool:
            return f"{self.family}@{self.split}{self.numbers[0]}"
        return f"{self.family}@{self.split or f'{self.numbers[0]}-{self.numbers[-1]}'}"

    def sheet(self, index: int) -> Sheet:
        return _generated(self.family, self.split, self.numbers[index])


def parse_name(name: str) -> Generated:
    """Read a name that has an `@` in it."""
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
    if high < low:
        raise InputError(f"{brief(name)}: the range is reversed; write {family}@{high}-{low}")
    if high > (limit := HELD_OUT - 1 if split else MAX_NUMBER):
        raise InputError(f"{brief(name)}: these sheets are numbered from 0 to {limit:,}")
    return Generated(family, split or NUMBERED, range(low, high + 1), last is not None)


@cache
def shipped_sheet(name: str) -> Sheet:
    return read_sheet(Path(__file__).parent / f"{name}.yaml")


@lru_cache(maxsize=512)
def _generated(family: str, split: str, number: int) -> Sheet:
    return generate(shipped_sheet(family), family, split, number)
