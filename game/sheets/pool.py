"""Pools: lists of sheets from which each game draws one."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from ...formats.errors import InputError
from .model import Sheet
from .names import Generated

MAX_SHEETS = 100_000


class Pool(Sequence[Sheet]):
    """A sequence of sheets, made of *parts* that are sheets or ranges of a family.

    Generated sheets are made only when they are indexed, so even a large pool takes little memory.
    """

    def __init__(self, parts: Sequence[Sheet | Generated]) -> None:
        self.parts = tuple(parts)
        sizes = (len(part.numbers) if isinstance(part, Generated) else 1 for part in self.parts)
        self._starts = list(accumulate(sizes, initial=0))
        if not 1 <= self._starts[-1] <= MAX_SHEETS:
            raise InputError(f"a pool needs 1 to {MAX_SHEETS:,} sheets, not {self._starts[-1]:,}")

    @classmethod
    def of(cls, sheets: "Sheet | Pool") -> "Pool":
        """Return a pool unchanged, and a single sheet as a pool of one."""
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
        """A name for display, such as `level1@0-199` or `Mine + mini@test`."""
        names = [str(p) if isinstance(p, Generated) else p.name for p in self.parts[:3]]
        more = len(self.parts) - len(names)
        return " + ".join([*names, f"{more:,} more"] if more else names)

    def origin(self, index: int) -> tuple[Sheet | Generated, int]:
        """Return the part that holds the sheet at `index`, and the sheet's index in that part."""
        index = range(len(self))[index]
        part = bisect_right(self._starts, index) - 1
        return self.parts[part], index - self._starts[part]

    def as_data(self) -> str | list[Any]:
        """Return the names and dicts from which `load_sheets` can make this pool again."""
        items = [str(p) if isinstance(p, Generated) else p.as_data() for p in self.parts]
        is_one_name = len(items) == 1 and getattr(self.parts[0], "is_pool", False)
        return str(items[0]) if is_one_name else items
