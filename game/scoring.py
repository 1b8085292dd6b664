"""Points: goals, stars, scores, and the three rewards."""

from ..formats.errors import InputError, one_of
from .compiled import count, inline
from .compiled_sheets import Rules, seats_of
from .sheets.geometry import SIDE, WIDTH
from .state import OVER, State

REWARDS = ("win", "margin", "score")
WIN, MARGIN, SCORE = range(3)


@inline
def completed(rules: Rules, marks: int, known: int) -> int:
    """Bits of the goals that `marks` complete, given that those in `known` are complete."""
    goals, front_gaps, back_gaps = known, ~marks, ~marks >> SIDE
    for goal in range(rules.sets):
        goals |= ((rules.set_boards[goal] & ~marks) == 0) << goal
    for goal in range(rules.sets, rules.goals):
        if not ((known >> goal) & 1):
            shape, covered = goal - rules.sets, 0
            for index in range(rules.placement_count[shape]):
                board = rules.placements[shape, index]
                covered |= ((board & front_gaps) == 0) | ((board & back_gaps) == 0)
            goals |= covered << goal
    return goals


@inline
def sets_among(rules: Rules, goals: int) -> int:
    return count(goals & ((1 << rules.sets) - 1))


@inline
def stars(rules: Rules, marks: int) -> int:
    """How many rows and columns are fully marked."""
    filled = marks | ~rules.spaces
    rows, columns = rules.row_starts, rules.column_starts
    for step in range(WIDTH):
        rows &= filled >> step
        columns &= filled >> (WIDTH * step)
    return count(rows) + count(columns)


@inline
def goal_points(rules: Rules, goal: int, marks: int, goals: int, firsts: int) -> int:
    """A complete goal's bonus, or a point for each icon of an incomplete set."""
    if (goals >> goal) & 1:
        return rules.large[goal] if (firsts >> goal) & 1 else rules.small[goal]
    return count(marks & rules.set_boards[goal]) if goal < rules.sets else 0


@inline
def score(rules: Rules, marks: int, goals: int, firsts: int) -> int:
    points = rules.star * stars(rules, marks) + rules.hive * count(marks & rules.hives)
    for goal in range(rules.goals):
        points += goal_points(rules, goal, marks, goals, firsts)
    return points


@inline
def best_other(rules: Rules, state: State, seat: int) -> int:
    """The highest score among the seat's rivals; 0 in a solo game."""
    best = 0
    for other in seats_of(rules):
        if other != seat:
            best = max(best, state.scores[other])
    return best


@inline
def win_share(rules: Rules, state: State, seat: int) -> float:
    """Equal highest scores share the win."""
    if state.scores[seat] < best_other(rules, state, seat):
        return 0.0
    winners = 0
    for other in seats_of(rules):
        winners += state.scores[other] == state.scores[seat]
    return 1.0 / winners


@inline
def earned(rules: Rules, state: State, seat: int, reward: int) -> float:
    """The sum of the seat's rewards so far. A step's reward is the change in this."""
    if reward == SCORE:
        return float(state.scores[seat])
    if reward == MARGIN:
        return float(state.scores[seat] - best_other(rules, state, seat))
    if state.phase != OVER:
        return 0.0
    return (rules.players * win_share(rules, state, seat) - 1) / (rules.players - 1)


def reward_code(reward: str | None, players: int) -> int:
    """Check a reward's name, and fill in the default."""
    if reward is None:
        return SCORE if players == 1 else WIN
    code = REWARDS.index(one_of("reward", reward, REWARDS))
    if players == 1 and code != SCORE:
        raise InputError(f"the reward '{reward}' needs rivals; with one player, use 'score'")
    return code
