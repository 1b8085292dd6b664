"""What is being played: a pool of sheets, which is often a pool of one, and a player count."""

import hashlib
from functools import lru_cache

from ...formats.errors import InputError, whole_number
from ..sheets.loading import SHIPPED, SheetLike, load_sheet
from ..sheets.model import Sheet
from .compiled_sheets import Rules, RulesPool, compile_sheets
from .state import SEATS, State


class Setting:
    """Two settings are equal if their rules are, whatever the names."""

    def __init__(self, sheet: SheetLike | tuple[Sheet, ...], players: int) -> None:
        self.sheets = sheet if isinstance(sheet, tuple) else (load_sheet(sheet),)
        self.players = whole_number("players", players, 1, SEATS)
        self.pool, self._digest = _compiled(self.sheets, self.players)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Setting, (self.sheets, self.players)

    def __str__(self) -> str:
        return f"'{self.sheets[0].name}' with {self.players} player{'s' * (self.players > 1)}"

    @property
    def sheet(self) -> Sheet:
        """The only sheet, for work that cannot be done on several."""
        if len(self.sheets) > 1:
            raise InputError(f"this needs one sheet, not a pool of {len(self.sheets):,}")
        return self.sheets[0]

    @property
    def rules(self) -> Rules:
        """The only sheet, compiled."""
        return self.pool[self.sheets.index(self.sheet)]

    def of(self, state: State) -> "Setting":
        """The setting of that game's sheet alone."""
        return Setting(self.sheets[state["sheet"]], self.players)

    @property
    def shipped_name(self) -> str | None:
        """The shipped sheet that has these rules, if one does."""
        return next((name for name in SHIPPED if Setting(name, self.players) == self), None)


@lru_cache(maxsize=64)
def _compiled(sheets: tuple[Sheet, ...], players: int) -> tuple[RulesPool, bytes]:
    pool = compile_sheets(sheets, players)
    return pool, hashlib.sha256(pool.data).digest()
