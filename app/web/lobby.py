"""Offer sheets and agents to the page, and start or resume games with them."""

import secrets
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...agents.loading import NEWEST
from ...formats.errors import InputError, brief, one_of, whole_number
from ...game.deals import Stream, draw_keys
from ...game.records import PERSON, Record, label
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike, load_sheet
from ...game.sheets.model import Sheet
from ...game.sheets.names import SHIPPED, parse_name, shipped_sheet
from ...game.state import SEATS
from .agent_list import AgentList
from .live_game import LiveGame

MAX_OPENED_SHEETS = 20


class OfferedSheet(NamedTuple):
    """A sheet with a card on the start page."""

    sheet: Sheet
    file: str | None = None  # The name of the user's file that the sheet came from.


class Lobby:
    """The sheets and agents on offer.

    Only the constructor takes paths and modules. Later calls choose from what is on offer.
    """

    def __init__(
        self,
        sheets: Sequence[SheetLike] = (),
        agents: Sequence[str] = (),
        code: Collection[str] = (),
        seed: int | None = None,
    ) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.PLAY, 1))
        self.agents = AgentList(agents, code, self._rng)
        own = {load_sheet(sheet): _file_name(sheet) for sheet in sheets}
        for checkpoint in self.agents.checkpoints.values():
            setup = checkpoint.agent.setup
            if not any(checkpoint.plays(GameSetup(sheet, setup.players)) for sheet in own):
                own[setup.sheets[0]] = None
        ours = {shipped_sheet(name): name for name in SHIPPED}
        self.sheets = {  # The user's sheets come first.
            ours.get(sheet, f"own{number}"): OfferedSheet(sheet, None if sheet in ours else file)
            for number, (sheet, file) in enumerate((own | dict.fromkeys(ours)).items(), 1)
        }

    def setup(self, key: str, players: int) -> GameSetup:
        """Return the game on an offered sheet, or on a generated one such as `level1@17`."""
        players = whole_number("the number of seats", players, 1, SEATS)
        if key in self.sheets:
            return GameSetup(self.sheets[key].sheet, players)
        if "@" not in key:
            raise InputError(f"The sheet {brief(key)} is not on offer. Reload the page.")
        if (generated := parse_name(key)).is_pool:
            raise InputError(f"{brief(key)} is a pool, and a game needs one sheet")
        return GameSetup(generated.sheet(0), players)

    def add_sheet(self, sheet: Sheet, file: str) -> str:
        """Offer a sheet opened from `file`, and return its key.

        The sheet replaces an earlier version from a file of the same name. If too many sheets have
        been opened, the oldest one is dropped. A key is never used again for another sheet.
        """
        for key, offered in list(self.sheets.items()):
            if offered.file == file and offered.sheet != sheet:
                del self.sheets[key]
        for key, offered in self.sheets.items():
            if offered.sheet == sheet:
                return key
        opened = [key for key in self.sheets if key.startswith("opened-")]
        if len(opened) == MAX_OPENED_SHEETS:
            del self.sheets[opened[0]]
        self.sheets[key := f"opened-{secrets.token_hex(4)}"] = OfferedSheet(sheet, file)
        return key

    def usual_players(self) -> int:
        """Return the number of players to offer first: that of the user's checkpoint, or two."""
        return next((each.agent.setup.players for each in self.agents.checkpoints.values()), 2)

    def start(self, sheet: str, seats: Sequence[str]) -> LiveGame:
        """Start a game. Each of the `seats` is `person`, or the name of an agent on offer."""
        setup = self.setup(sheet, len(seats))
        names = self._on_offer(seats, setup)
        hashes = {
            seat: found for seat, n in enumerate(names) if (found := self.agents.fingerprint(n))
        }
        return self.resume(Record(setup, names, [], fingerprints=hashes))

    def resume(self, record: Record) -> LiveGame:
        """Carry on a recorded game. A seat whose agent is not on offer is left vacant."""
        agents = [self.agents.find(record, seat) for seat in range(record.setup.players)]
        return LiveGame(record, agents, self.agents.advisers(record.setup), self._rng.spawn(1)[0])

    def reseat(self, game: LiveGame, seats: Sequence[str]) -> None:
        """Fill a game's vacant seats. `seats` names a player for each of them."""
        if len(seats) != len(game.vacant):
            raise InputError(f"seats: needs {len(game.vacant)}, one for each vacant seat")
        record = game.record
        for seat, name in zip(game.vacant, self._on_offer(seats, record.setup), strict=True):
            record = record.with_player(seat, name, self.agents.fingerprint(name))
        agents = [agent or self.agents.find(record, seat) for seat, agent in enumerate(game.agents)]
        game.reseat(record, agents)

    def _on_offer(self, seats: Sequence[str], setup: GameSetup) -> tuple[str, ...]:
        """Return the full names of these players, and refuse any that is not on offer."""
        offered = [PERSON, *self.agents.names(setup)]
        full = (seat if seat in offered else NEWEST.get(seat, seat) for seat in seats)
        return tuple(one_of("seat", name, offered) for name in full)


def _file_name(sheet: SheetLike) -> str | None:
    """Return the last part of the path that a sheet was given by, if it was given by a path."""
    is_file = isinstance(sheet, str | Path) and Path(sheet).is_file()
    return label(Path(str(sheet)).name) if is_file else None
