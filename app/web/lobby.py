"""The sheets and agents that people may play with, and starting their games."""

from collections.abc import Collection, Sequence

import numpy as np

from ...agents.base import Agent
from ...agents.loading import NEWEST, TRAINED_BY, is_path, load_agent, shipped_weights
from ...agents.plugins import import_code, names_code
from ...agents.search.agent import SearchAgent, greedy_agent
from ...envs.game.deals import Stream, draw_keys
from ...envs.game.setting import Setting
from ...envs.game.state import SEATS
from ...envs.records import PERSON, Record, label
from ...envs.sheets.loading import SheetLike, load_sheet
from ...envs.sheets.model import Sheet
from ...envs.sheets.names import SHIPPED
from ...formats.errors import InputError, one_of, whole_number
from .live_game import LiveGame

_BEST, _GREEDY = NEWEST["best"], NEWEST["greedy"]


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
        self._loaded: dict[tuple[str, Setting], Agent] = {}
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
            if not any(Setting(sheet, agent.setting.players) == agent.setting for sheet in own):
                own.append(agent.setting.sheet)
        shipped = {load_sheet(name): name for name in SHIPPED}
        every = enumerate(dict.fromkeys([*own, *shipped]), 1)  # the user's come first
        self.sheets: dict[str, Sheet] = {shipped.get(s, f"own{n}"): s for n, s in every}

    def agent_names(self, setting: Setting) -> list[str]:
        """Who can play this setting: the user's agents, and then ours from the strongest down."""
        own = [name for name, agent in self._checkpoints.items() if agent.setting == setting]
        trained = [name for name in sorted(TRAINED_BY) if shipped_weights(name, setting)]
        return [*own, *self._code, *trained, _GREEDY, "random"]

    def usual_players(self) -> int:
        """The player count to offer first: that of the user's checkpoint, if there is one."""
        return next((agent.setting.players for agent in self._checkpoints.values()), 2)

    def start(self, sheet: str, seats: Sequence[str]) -> LiveGame:
        """A new game. Each seat is `person`, or the name of an agent on offer."""
        players = whole_number("the number of seats", len(seats), 1, SEATS)
        setting = Setting(self.sheets[one_of("sheet", sheet, self.sheets)], players)
        offered = [PERSON, *self.agent_names(setting)]
        names = tuple(one_of("seat", NEWEST.get(seat, seat), offered) for seat in seats)
        return self.resume(Record(setting, names, []))

    def resume(self, record: Record) -> LiveGame:
        """Carry a game on. A person takes each seat whose agent is not on offer."""
        setting, offered = record.setting, self.agent_names(record.setting)
        agents = [self._agent(name, setting) if name in offered else None for name in record.names]
        return LiveGame(record, agents, self._adviser(setting), self._rng.spawn(1)[0])

    def _adviser(self, setting: Setting) -> SearchAgent:
        """`best`; on another sheet the user's `td` checkpoint; failing that, `greedy`."""
        shipped = [self._agent(_BEST, setting)] if shipped_weights(_BEST, setting) else []
        for agent in (*shipped, *self._checkpoints.values()):
            if isinstance(agent, SearchAgent) and agent.setting == setting:
                return agent
        return greedy_agent(setting)

    def _agent(self, name: str, setting: Setting) -> Agent:
        if name in self._checkpoints:
            return self._checkpoints[name]
        if (name, setting) in self._loaded:
            return self._loaded[name, setting]
        seed = int(self._rng.integers(2**31))
        agent = load_agent(self._code.get(name, name), setting.sheet, setting.players, seed)
        if name in TRAINED_BY:  # few, and shared by every game
            self._loaded[name, setting] = agent
        return agent
