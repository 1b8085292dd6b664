"""What is played: the sheets and the number of players."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache

from ..formats.errors import whole_number
from .compiled_sheets import Rules, SheetRules, compile_sheets
from .sheets.loading import SheetLike, Sheets, load_sheet, load_sheets
from .sheets.model import Sheet
from .sheets.names import SHIPPED, shipped_sheet
from .sheets.pool import Pool
from .state import SEATS, State


class GameSetup:
    """One sheet or a pool of sheets, and the number of players.

    Two setups are equal if they have the same rules, even if their sheets have different names.
    """

    def __init__(self, sheet: SheetLike, players: int) -> None:
        self.source: Sheets = load_sheets(sheet)  # Valid as any `sheet=` argument.
        self.is_pool = isinstance(self.source, Pool)
        self.sheets: Sequence[Sheet] = (
            [self.source] if isinstance(self.source, Sheet) else self.source
        )
        self.players = whole_number("players", players, 1, SEATS)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GameSetup) or len(self.sheets) != len(other.sheets):
            return False
        return self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[type, tuple[Sheets, int]]:
        return GameSetup, (self.source, self.players)

    def __str__(self) -> str:
        return f"'{self.source.name}' with {self.players} player{'s' * (self.players > 1)}"

    @cached_property
    def sheet_rules(self) -> SheetRules:
        """The rules of each sheet, compiled on first use."""
        return self._compiled[0]

    @cached_property
    def digest(self) -> bytes:
        """A hash of the compiled rules, which ignores all names."""
        return self._compiled[1]

    @cached_property
    def _compiled(self) -> tuple[SheetRules, bytes]:
        return (_compiled_pool if self.is_pool else _compiled_sheet)(self.source, self.players)

    @property
    def sheet(self) -> Sheet:
        """The only sheet. A pool raises `InputError`."""
        return load_sheet(self.source)

    @property
    def rules(self) -> Rules:
        """The compiled rules of the only sheet. A pool raises `InputError`."""
        return _compiled_sheet(self.sheet, self.players)[0][0]

    def single(self, index: int) -> "GameSetup":
        """Return a setup that has only the sheet with this index in the pool."""
        return GameSetup(self.sheets[index], self.players)

    def of(self, state: State) -> "GameSetup":
        """Return a setup that has only the sheet on which `state` is played."""
        return self.single(state["sheet"])

    @property
    def shipped_name(self) -> str | None:
        """The name of the shipped sheet that has these rules, or None."""
        names = () if self.is_pool else SHIPPED
        return next(
            (name for name in names if GameSetup(shipped_sheet(name), self.players) == self), None
        )


def _compile(sheets: Sheets, players: int) -> tuple[SheetRules, bytes]:
    sheet_rules = compile_sheets([sheets] if isinstance(sheets, Sheet) else sheets, players)
    return sheet_rules, hashlib.sha256(sheet_rules.data).digest()


_compiled_sheet = lru_cache(maxsize=2048)(_compile)
_compiled_pool = lru_cache(maxsize=8)(_compile)
