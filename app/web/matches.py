"""Short matches that measure our agents on a sheet that none of them was trained on."""

from contextlib import suppress
from functools import lru_cache

from ...agents.base import Agent
from ...agents.loading import load_agent
from ...evaluation.match import in_every_seat, play_games, win_shares
from ...formats.errors import InputError
from ...formats.names import shipped
from ...game.arrays import Ints
from ...game.deals import Stream, draw_keys
from ...game.setup import GameSetup
from ...game.sheets.names import parse_name

MATCH_GAMES = 96  # Divisible by every player count. A match takes about a second at most.


def solo_mean(agent: Agent, games: int) -> float:
    """Return an agent's mean score in solo games. The dice are the same at every call."""
    return float(play_games([agent], *_schedule(games, 1)).mean())


@lru_cache(maxsize=256)
def greedy_beats_general(setup: GameSetup) -> bool:
    """Return whether `greedy` is stronger than `general`, which happens on some unusual sheets.

    Solo, the mean score decides. With rivals, `general` takes each seat in turn against copies of
    `greedy`, and must get at least an even share of the wins.

    No match is played on the shipped and generated sheets, because `general` was trained on their
    families and is far stronger there.
    """
    if setup.shipped_name or _is_generated(setup):
        return False
    general, greedy = (
        load_agent(shipped(name), setup.sheet, setup.players) for name in ("general", "greedy")
    )
    if setup.players == 1:
        return solo_mean(greedy, MATCH_GAMES) > solo_mean(general, MATCH_GAMES)
    seating, deals = _schedule(MATCH_GAMES, setup.players)
    shares = win_shares(play_games([general, greedy], seating, deals))
    return bool(shares[seating == 0].mean() < 1 / setup.players)


def _schedule(games: int, players: int) -> tuple[Ints, Ints]:
    """Return the seating and the dice seeds of games in which the first agent takes every seat."""
    return in_every_seat(draw_keys(0, Stream.PLAY, games // players), players)


def _is_generated(setup: GameSetup) -> bool:
    """Return whether the sheet has a generated sheet's name and rules."""
    with suppress(InputError):
        return setup == GameSetup(parse_name(setup.sheet.name).sheet(0), setup.players)
    return False
