"""The points for goals and stars, the scores, and the three rewards."""

from ..formats.errors import InputError, one_of
from .compiled import count, inline
from .compiled_sheets import Rules, seats_of
from .sheets.geometry import SIDE, WIDTH
from .state import OVER, State

REWARDS = ("win", "margin", "score")
WIN, MARGIN, SCORE = range(3)


@inline
def completed(rules: Rules, marks: int, known: int) -> int:
    """Return a bit for each goal that `marks` complete. The goals in `known` count as complete."""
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
    """Return how many of `goals` are sets of icons, as opposed to shapes."""
    return count(goals & ((1 << rules.sets) - 1))


@inline
def stars(rules: Rules, marks: int) -> int:
    """Return how many rows and columns are fully marked, on both sides together."""
    filled = marks | ~rules.spaces
    rows, columns = rules.row_starts, rules.column_starts
    for step in range(WIDTH):
        rows &= filled >> step
        columns &= filled >> (WIDTH * step)
    return count(rows) + count(columns)


@inline
def goal_points(rules: Rules, goal: int, marks: int, goals: int, firsts: int) -> int:
    """Return a goal's bonus if it is complete, and otherwise a point for each marked icon."""
    if (goals >> goal) & 1:
        return rules.large[goal] if (firsts >> goal) & 1 else rules.small[goal]
    return count(marks & rules.set_boards[goal]) if goal < rules.sets else 0


@inline
def score(rules: Rules, marks: int, goals: int, firsts: int) -> int:
    """Return a player's score. `firsts` has a bit for each of `goals` that won the large bonus."""
    points = rules.star * stars(rules, marks) + rules.hive * count(marks & rules.hives)
    for goal in range(rules.goals):
        points += goal_points(rules, goal, marks, goals, firsts)
    return points


@inline
def best_other(rules: Rules, state: State, seat: int) -> int:
    """Return the highest score among the other seats, or 0 in a solo game."""
    best = 0
    for other in seats_of(rules):
        if other != seat:
            best = max(best, state.scores[other])
    return best


@inline
def win_share(rules: Rules, state: State, seat: int) -> float:
    """Return the seat's share of the win. Seats that tie for the highest score share it equally."""
    if state.scores[seat] < best_other(rules, state, seat):
        return 0.0
    winners = 0
    for other in seats_of(rules):
        winners += state.scores[other] == state.scores[seat]
    return 1.0 / winners


@inline
def earned(rules: Rules, state: State, seat: int, reward: int) -> float:
    """Return the sum of the seat's rewards so far. A step's reward is the change in this sum."""
    if reward == SCORE:
        return float(state.scores[seat])
    if reward == MARGIN:
        return float(state.scores[seat] - best_other(rules, state, seat))
    if state.phase != OVER:
        return 0.0
    return (rules.players * win_share(rules, state, seat) - 1) / (rules.players - 1)


def reward_code(reward: str | None, players: int) -> int:
    """Return the number of the named reward. The default is `score` solo, and otherwise `win`."""
    if reward is None:
        return SCORE if players == 1 else WIN
    code = REWARDS.index(one_of("reward", reward, REWARDS))
    if players == 1 and code != SCORE:
        raise InputError(f"the reward '{reward}' needs rivals; with one player, use 'score'")
    return code
