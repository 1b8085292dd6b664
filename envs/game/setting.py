"""What is being played: a pool of sheets, which is often a pool of one, and a player count."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache

from ...formats.errors import InputError, whole_number
from ..sheets.loading import SheetLike, Sheets, load_sheet, load_sheets
from ..sheets.model import Sheet
from ..sheets.names import SHIPPED
from ..sheets.pool import Pool
from .compiled_sheets import Rules, RulesPool, compile_sheets
from .state import SEATS, State


class Setting:
    """Two settings are equal if their rules are, whatever the names and the `version`.

    `version` is that of the observations. It defaults to 0 for one sheet, and to 1 for a pool.
    """

    def __init__(self, sheet: SheetLike, players: int, version: int | None = None) -> None:
        self.source: Sheets = load_sheets(sheet)  # every `sheet=` takes this as it is
        self.is_pool = isinstance(self.source, Pool)
        self.sheets: Sequence[Sheet] = (
            [self.source] if isinstance(self.source, Sheet) else self.source
        )
        self.players = whole_number("players", players, 1, SEATS)
        self.version = whole_number(
            "version", int(self.is_pool) if version is None else version, 0, 1
        )
        if self.is_pool and self.version == 0:
            raise InputError(
                f"'{self.source.name}' is a pool, which needs version 1 (echt_spitze_v1, or "
                "EchtSpitze-v1): version 0's observation does not show the whole sheet"
            )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Setting) or len(self.sheets) != len(other.sheets):
            return False
        return self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[type, tuple[Sheets, int, int]]:
        return Setting, (self.source, self.players, self.version)

    def __str__(self) -> str:
        return f"'{self.source.name}' with {self.players} player{'s' * (self.players > 1)}"

    @cached_property
    def pool(self) -> RulesPool:
        """The sheets, compiled when they are first needed."""
        return self._compiled[0]

    @cached_property
    def digest(self) -> bytes:
        """A hash of `pool`."""
        return self._compiled[1]

    @cached_property
    def _compiled(self) -> tuple[RulesPool, bytes]:
        return (_compiled_pool if self.is_pool else _compiled_sheet)(self.source, self.players)

    @property
    def sheet(self) -> Sheet:
        """The one sheet, for work that cannot be done on a pool."""
        return load_sheet(self.source)

    @property
    def rules(self) -> Rules:
        """The one sheet, compiled."""
        return _compiled_sheet(self.sheet, self.players)[0][0]

    def single(self, index: int) -> "Setting":
        """The setting of one sheet of the pool alone."""
        return Setting(self.sheets[index], self.players, self.version)

    def with_version(self, version: int) -> "Setting":
        return self if version == self.version else Setting(self.source, self.players, version)

    def of(self, state: State) -> "Setting":
        return self.single(state["sheet"])

    @property
    def shipped_name(self) -> str | None:
        """The shipped sheet that has these rules, if one does."""
        names = () if self.is_pool else SHIPPED
        return next((name for name in names if Setting(name, self.players) == self), None)


def _compile(sheets: Sheets, players: int) -> tuple[RulesPool, bytes]:
    pool = compile_sheets([sheets] if isinstance(sheets, Sheet) else sheets, players)
    return pool, hashlib.sha256(pool.data).digest()


_compiled_sheet = lru_cache(maxsize=2048)(_compile)
_compiled_pool = lru_cache(maxsize=8)(_compile)
