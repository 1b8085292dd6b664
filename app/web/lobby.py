"""The sheets and agents that people may play with, and starting their games."""

from collections.abc import Collection, Sequence
from itertools import count

import numpy as np

from ...agents.base import Agent
from ...agents.loading import NEWEST, TRAINED, is_path, load_agent, shipped_weights
from ...agents.search.agent import SearchAgent
from ...formats.errors import InputError, brief, one_of, whole_number
from ...formats.users_code import import_code, names_code
from ...game.deals import Stream, draw_keys
from ...game.records import PERSON, Record, label
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike, load_sheet
from ...game.sheets.model import Sheet
from ...game.sheets.names import SHIPPED, parse_name
from ...game.state import SEATS
from .live_game import LiveGame

MAX_OPENED_SHEETS = 20
_BEST, _GENERAL, _GREEDY = NEWEST["best"], NEWEST["general"], NEWEST["greedy"]


class Lobby:
    """Files and code are named here, once. Later calls only choose from what is on offer."""

    def __init__(
        self,
        sheets: Sequence[SheetLike] = (),
        agents: Sequence[str] = (),
        code: Collection[str] = (),
        seed: int | None = None,
    ) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.PLAY, 1))
        self._loaded: dict[tuple[str, GameSetup], Agent] = {}
        self._checkpoints = {label(n): load_agent(n, code=code) for n in agents if is_path(n)}
        self._code = {label(n): n for n in agents if not is_path(n)}
        for name in self._code.values():
            if not names_code(name):
                raise InputError(
                    f"--agent takes a checkpoint, a run or module:attribute, not {name}"
                )
            import_code(name)
        own = [load_sheet(sheet) for sheet in sheets]
        for agent in self._checkpoints.values():
            if not any(_plays(agent, GameSetup(sheet, agent.setup.players)) for sheet in own):
                own.append(agent.setup.sheets[0])
        shipped = {load_sheet(name): name for name in SHIPPED}
        every = enumerate(dict.fromkeys([*own, *shipped]), 1)  # the user's come first
        self.sheets: dict[str, Sheet] = {shipped.get(s, f"own{n}"): s for n, s in every}
        self._opened = count(1)

    def sheet(self, key: str) -> Sheet:
        """A sheet on offer, or a generated one such as `level1@17`. A key is never a path."""
        if "@" not in key:
            return self.sheets[one_of("sheet", key, self.sheets)]
        if (generated := parse_name(key)).is_pool:
            raise InputError(f"{brief(key)} is a pool, and a game needs one sheet")
        return generated.sheet(0)

    def add_sheet(self, sheet: Sheet) -> str:
        """Offer one more sheet, and return its key. Past the limit, the oldest such sheet goes."""
        for key, offered in self.sheets.items():
            if offered == sheet:
                return key
        number = next(self._opened)
        self.sheets.pop(f"opened{number - MAX_OPENED_SHEETS}", None)
        self.sheets[key := f"opened{number}"] = sheet
        return key

    def agent_names(self, setup: GameSetup) -> list[str]:
        """Who can play this setup: the user's agents, and then ours from the strongest down."""
        own = [name for name, agent in self._checkpoints.items() if _plays(agent, setup)]
        trained = [name for name in TRAINED if shipped_weights(name, setup)]
        return [*own, *self._code, *trained, _GREEDY, "random"]

    def usual_players(self) -> int:
        """The player count to offer first: that of the user's checkpoint, if there is one."""
        return next((agent.setup.players for agent in self._checkpoints.values()), 2)

    def start(self, sheet: str, seats: Sequence[str]) -> LiveGame:
        """A new game. Each seat is `person`, or the name of an agent on offer."""
        players = whole_number("the number of seats", len(seats), 1, SEATS)
        setup = GameSetup(self.sheet(sheet), players)
        return self.resume(Record(setup, self._checked(seats, setup), []))

    def resume(self, record: Record) -> LiveGame:
        """Carry a game on. A seat whose agent is not on offer is left vacant."""
        agents = self._agents(record.names, record.setup)
        return LiveGame(record, agents, self._advisers(record.setup), self._rng.spawn(1)[0])

    def reseat(self, game: LiveGame, seats: Sequence[str]) -> None:
        """Fill a game's vacant seats. `seats` names a player for each of them."""
        if len(seats) != len(game.vacant):
            raise InputError(f"seats: needs {len(game.vacant)}, one for each vacant seat")
        setup = game.record.setup
        chosen = dict(zip(game.vacant, self._checked(seats, setup), strict=True))
        names = tuple(chosen.get(seat, name) for seat, name in enumerate(game.record.names))
        game.reseat(names, self._agents(names, setup))

    def _checked(self, seats: Sequence[str], setup: GameSetup) -> tuple[str, ...]:
        offered = [PERSON, *self.agent_names(setup)]
        full = (seat if seat in offered else NEWEST.get(seat, seat) for seat in seats)
        return tuple(one_of("seat", name, offered) for name in full)

    def _advisers(self, setup: GameSetup) -> list[SearchAgent]:
        """The user's `td` checkpoints: after `best` where it has weights, else before `general`."""
        own = list(self._checkpoints)
        names = [_BEST, *own] if shipped_weights(_BEST, setup) else [*own, _GENERAL]
        agents = self._agents(names, setup)
        return [agent for agent in agents if isinstance(agent, SearchAgent)]

    def _agents(self, names: Sequence[str], setup: GameSetup) -> list[Agent | None]:
        offered = self.agent_names(setup)
        return [self._agent(name, setup) if name in offered else None for name in names]

    def _agent(self, name: str, setup: GameSetup) -> Agent:
        if agent := self._checkpoints.get(name):
            return agent.on(setup)
        if (name, setup) in self._loaded:
            return self._loaded[name, setup]
        seed = int(self._rng.integers(2**31))
        agent = load_agent(self._code.get(name, name), setup.sheet, setup.players, seed)
        if name in TRAINED and setup.shipped_name:  # few, and shared by every game
            self._loaded[name, setup] = agent
        return agent


def _plays(agent: Agent, setup: GameSetup) -> bool:
    return agent.setup.players == setup.players if agent.any_sheet else agent.setup == setup
