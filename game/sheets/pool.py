"""A pool: the sheets from which each game draws its own."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from ...formats.errors import InputError
from .model import Sheet
from .names import Generated

MAX_SHEETS = 100_000


class Pool(Sequence[Sheet]):
    """Its generated sheets are made when they are asked for, so a large pool is a small object."""

    def __init__(self, parts: Sequence[Sheet | Generated]) -> None:
        self.parts = tuple(parts)
        sizes = (len(part.numbers) if isinstance(part, Generated) else 1 for part in self.parts)
        self._starts = list(accumulate(sizes, initial=0))
        if not 1 <= self._starts[-1] <= MAX_SHEETS:
            raise InputError(f"a pool needs 1 to {MAX_SHEETS:,} sheets, not {self._starts[-1]:,}")

    @classmethod
    def of(cls, sheets: "Sheet | Pool") -> "Pool":
        return sheets if isinstance(sheets, Pool) else cls([sheets])

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        part, offset = self.origin(index)
        return part.sheet(offset) if isinstance(part, Generated) else part

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pool) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash((len(self), self.parts[0], self.parts[-1]))

    def __repr__(self) -> str:
        return f"<pool {self.name}>"

    @property
    def name(self) -> str:
        """Such as `level1@0-199`, or `Mine + mini@test`."""
        names = [str(p) if isinstance(p, Generated) else p.name for p in self.parts[:3]]
        more = len(self.parts) - len(names)
        return " + ".join([*names, f"{more:,} more"] if more else names)

    def origin(self, index: int) -> tuple[Sheet | Generated, int]:
        """The part that holds a sheet, and the sheet's place in that part."""
        index = range(len(self))[index]
        part = bisect_right(self._starts, index) - 1
        return self.parts[part], index - self._starts[part]

    def head(self, count: int) -> "Pool":
        """A pool of the first `count` sheets."""
        if count >= len(self):
            return self
        last, offset = self.origin(count - 1)
        whole = self.parts[: bisect_right(self._starts, count - 1) - 1]
        if not isinstance(last, Generated):
            return Pool([*whole, last])
        if not last.split:
            return Pool([*whole, last._replace(numbers=last.numbers[: offset + 1])])
        singles = (last.numbers[place : place + 1] for place in range(offset + 1))
        return Pool([*whole, *(last._replace(numbers=each, is_pool=False) for each in singles)])

    def as_data(self) -> str | list[Any]:
        """Names and dicts, from which `load_sheets` makes this pool again."""
        items = [str(p) if isinstance(p, Generated) else p.as_data() for p in self.parts]
        is_one_name = len(items) == 1 and getattr(self.parts[0], "is_pool", False)
        return str(items[0]) if is_one_name else items
