"""Hints for a position and a review of a game, both from what a search agent thinks of views."""

from typing import NamedTuple

import numpy as np

from ...agents.search.agent import SearchAgent
from ...agents.value.points import Points
from ...envs.records import Record


class Verdict(NamedTuple):
    """One move of a game, judged on what its player knew."""

    step: int
    played: int
    better: int  # `played` itself if no action is worth more
    cost: float


def unit_of(adviser: SearchAgent) -> str:
    """What the adviser's numbers mean."""
    if isinstance(adviser.value, Points):
        return "expected score at the end of the round"
    if adviser.setting.players == 1:
        return "expected final score"
    return "chance to win in percent, plus half the expected margin"


def hints(adviser: SearchAgent, record: Record) -> dict[int, float]:
    """What each legal action is worth in the game's last position."""
    values = adviser.values(record.replay.views[-1:])[0]
    return {int(action): float(values[action]) for action in np.flatnonzero(np.isfinite(values))}


def review(adviser: SearchAgent, record: Record) -> list[Verdict]:
    """How far each move falls short of the adviser's. The dice that followed play no part."""
    verdicts = []
    for step, values in enumerate(adviser.values(record.replay.views[:-1])):
        played, best = record.actions[step], int(np.nanargmax(values))
        cost = round(float(values[best] - values[played]), 2)  # less is a tie-break, not a fault
        verdicts.append(Verdict(step, played, best if cost else played, cost))
    return verdicts
