"""What every value network predicts, and how an agent ends a game that it has as good as won.

In a solo game, a value is the expected final score. Against rivals, it is the chance to win in
percent, plus a little for each point of the expected final margin.
"""

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.compiled import inline, kernel
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, ends_game, outcome
from ...game.scoring import best_other
from ...game.state import State

PER_WIN = 100.0
PER_POINT = 0.5
SAFE_WIN_GAP = 5.0  # The least that passing up a safe win costs.
NO_SAFE_LEAD = 1 << 30  # A lead that no game reaches, which turns safe wins off.


@inline
def value_of_margin(margin: float, spread: float) -> float:
    """Return the chance to win in percent, plus half of the expected final `margin`.

    `spread` is the margin's uncertainty in points. The larger it is, the less a lead counts.
    """
    chance = 0.5 + 0.5 * margin / np.sqrt(margin**2 + spread**2 + 1.0)
    return PER_WIN * chance + PER_POINT * margin


@inline
def safe_lead(rules: Rules) -> int:
    """Return a lead that a rival cannot make up with the largest bonus and two stars."""
    largest = 0
    for goal in range(rules.goals):
        largest = max(largest, rules.large[goal])
    return largest + 2 * rules.star + 1


@kernel
def prefer_safe_wins(
    rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats, lead: int, least: float
) -> None:
    """Lower the values in `out` until every safe win is best, and keep the order of the others.

    A safe win ends the game at least `lead` points ahead, and `least` is the lowest value of one.
    Without this, an agent would drag a won game out to the round limit to raise its margin.
    """
    needed, top = best_other(rules, state, seat) + lead, -np.inf
    for index, fresh in enumerate(afterstates):
        if not _ends_with(rules, state, seat, fresh, needed):
            top = max(top, out[index])
    for index, fresh in enumerate(afterstates):
        if not _ends_with(rules, state, seat, fresh, needed):
            out[index] -= max(top - least + SAFE_WIN_GAP, 0.0)


@inline
def _ends_with(rules: Rules, state: State, seat: int, fresh: int, needed: int) -> bool:
    """Return whether the marks `fresh` end the game and give the seat at least `needed` points."""
    goals, _, points = outcome(rules, state, seat, fresh, claimed(state))
    return points >= needed and ends_game(rules, state, goals)
