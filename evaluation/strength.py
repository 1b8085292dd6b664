"""How strong one agent is against an opponent: `evaluate`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from ..agents.base import Agent
from ..agents.loading import AgentLike, load_agent, setting_for
from ..agents.solver import why_unsolvable
from ..envs.deals import MAX_SEED, Stream, draw_keys
from ..envs.errors import whole_number
from ..envs.sheet import SheetLike
from ..envs.state import Array
from .intervals import Estimate, mean_interval, share_interval
from .match import Watcher, available_cores, in_every_seat, margins, play_games, win_shares
from .regret import Regret, RegretWatcher

MAX_GAMES = 10_000_000


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. Fields that don't apply are None."""

    agent: str
    opponent: str | None
    sheet: str
    players: int
    seed: int
    games: int
    score: Estimate
    margin: Estimate | None = None
    win_rate: Estimate | None = None
    perfect_play: Regret | None = None

    def as_dict(self) -> dict[str, Any]:
        """The object that `eval --json` prints."""
        return as_json(self)


def as_json(value: Any) -> Any:
    """Results as plain dicts and numbers, without the fields that don't apply."""
    if isinstance(value, Estimate):
        return value._asdict()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items() if item is not None}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def evaluate(
    agent: AgentLike,
    opponent: AgentLike = "greedy",
    *,
    sheet: SheetLike | None = None,
    players: int | None = None,
    games: int = 4000,
    seed: int = 0,
    sample: bool = False,
    code: Collection[str] = (),
) -> Evaluation:
    """Play `agent` in one seat against `opponent` in the others, each deal once in every seat.

    Agents are names for `load_agent`, or objects. `games` is rounded up to whole deals.
    """
    games, seed = (
        whole_number("games", games, 1, MAX_GAMES),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    setting = setting_for([agent, opponent], sheet, players)
    own_seeds = draw_keys(seed, Stream.CHOICES, 2) % 2**31
    agents = [
        load_agent(name, setting.sheet, setting.players, int(own), sample=sample, code=code)
        for name, own in zip((agent, opponent)[: setting.players], own_seeds, strict=False)
    ]
    deals = draw_keys(seed, Stream.PLAY, -(-games // setting.players))
    regret = None if why_unsolvable(setting) else RegretWatcher(setting, len(deals))
    figures = play_deals(agents, deals, [regret] if regret else [], available_cores())
    return Evaluation(
        agent=agents[0].name,
        opponent=agents[1].name if setting.players > 1 else None,
        sheet=setting.sheet.name,
        players=setting.players,
        seed=seed,
        games=len(deals) * setting.players,
        perfect_play=regret.result() if regret else None,
        **estimates(figures),
    )


def play_deals(
    agents: Sequence[Agent], deals: Array, watchers: Sequence[Watcher] = (), threads: int = 1
) -> dict[str, Array]:
    """The first agent's `score`, and with rivals its `margin` and `win_rate`: (deals, seats)."""
    players = agents[0].setting.players
    scores = play_games(agents, *in_every_seat(deals, players), watchers, threads)
    by_seat = {"score": scores}
    if players > 1:
        by_seat |= {"margin": margins(scores), "win_rate": win_shares(scores)}
    shape = len(deals), players, players
    return {name: np.diagonal(x.reshape(shape), axis1=1, axis2=2) for name, x in by_seat.items()}


def estimates(figures: dict[str, Array]) -> dict[str, Estimate]:
    """The interval of each figure from `play_deals`."""
    return {
        name: (share_interval if name == "win_rate" else mean_interval)(samples.mean(axis=1))
        for name, samples in figures.items()
    }
