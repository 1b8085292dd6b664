"""A game's stage: how near its end is. A value network has a last layer for each stage."""

from ...game.compiled import inline
from ...game.compiled_sheets import Rules
from ...game.rules import ends_game
from ...game.scoring import sets_among
from ...game.state import State

ROUNDS_LEFT = 20  # The most rounds left that the networks tell apart.
MOST_SETS_TO_GO = 3  # The cap on the count of sets that a player still needs.
STAGES = ROUNDS_LEFT + MOST_SETS_TO_GO**2
LAST_STAGE = 0  # The game ends with the current round.


@inline
def sets_to_go(rules: Rules, goals: int) -> int:
    """Return how many more sets a player with these completed goals needs to end the game."""
    return min(rules.sets_to_end - sets_among(rules, goals), MOST_SETS_TO_GO)


@inline
def rivals_sets_to_go(rules: Rules, state: State, seat: int) -> int:
    """Return the lowest `sets_to_go` among the rivals of `seat`."""
    fewest = MOST_SETS_TO_GO
    for other in range(rules.players):
        if other != seat:
            fewest = min(fewest, sets_to_go(rules, state.goals[other]))
    return fewest


@inline
def stage_of(rules: Rules, state: State, goals: int, rivals_to_go: int) -> int:
    """Return the stage for a seat that has completed `goals` by the end of this round.

    Near the round limit, the stage is the number of rounds left. Before that, it depends on how
    many sets the seat and its nearest rival still need.
    """
    if ends_game(rules, state, goals):
        return LAST_STAGE
    rounds_left = rules.rounds - state.round - 1
    if rounds_left < ROUNDS_LEFT:
        return rounds_left
    return ROUNDS_LEFT + MOST_SETS_TO_GO * (sets_to_go(rules, goals) - 1) + rivals_to_go - 1
