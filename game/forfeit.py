"""End a game early, in the environments that cannot refuse a bad move."""

from .compiled import count, inline, kernel
from .compiled_sheets import Rules
from .rules import clear_dice
from .scoring import MARGIN, SCORE, earned, stars
from .state import OVER, SEATS, State


@kernel
def forfeit(rules: Rules, state: State, reward: int) -> float:
    """End the game, and return the reward that takes the mover's total to the lowest possible.

    The marks of the unfinished round are dropped, so that no secret shows afterwards.
    """
    penalty = _lowest_total(rules, reward) - earned(rules, state, state.seat, reward)
    for seat in range(SEATS):
        state.fresh[seat] = 0
    clear_dice(state)
    state.phase, state.seat = OVER, 0
    state.reach = state.xs = state.waiting = 0
    return penalty


@inline
def _lowest_total(rules: Rules, reward: int) -> float:
    if reward == SCORE:
        return 0.0
    return -float(_all_points(rules)) if reward == MARGIN else -1 / (rules.players - 1)


@inline
def _all_points(rules: Rules) -> int:
    """Return the points of a full sheet, with each goal at its highest. No score exceeds them."""
    points = rules.star * stars(rules, rules.spaces) + rules.hive * count(rules.hives)
    for goal in range(rules.goals):
        incomplete = count(rules.set_boards[goal]) - 1 if goal < rules.sets else 0
        points += max(rules.large[goal], rules.small[goal], incomplete)
    return points
