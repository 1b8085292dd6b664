"""Start, step and observe games that JAX holds as rows of 32-bit words.

A *request* is one row: a game's `State`, an action or a command, the observer, and a random key.
"""



from ...game.arrays import Bits, Floats, Ints
from ...game.compiled import copied, inline, kernel, mix, overlay
from ...game.compiled_sheets import Rules, SheetRules, seats_of
from ...game.deals import NO_SCRIPT, dealt_faces
from ...game.forfeit import forfeit
from ...game.games import step_game
from ...game.observations.encoding import encode
from ...game.rules import is_legal, roll, start
from ...game.scoring import SCORE, earned
from ...game.state import FIRST_THROW, NOTHING, OVER, STATE, State

WORDS = STATE.itemsize // 4
ACTION, OBSERVER, REWARD, KEY = range(WORDS, WORDS + 4)  # Columns of a request.
START, STAY = -2, -3  # Commands, given in place of an action.
MOVER = NOTHING  # The observer is whoever moves next.


@kernel
def serve(
    sheet_rules: SheetRules,
    blanks: Bits,
    requests: Ints,
    games: Ints,
    observations: Bits,
    masks: Bits,
    rewards: Floats,
    turns: Ints,
) -> None:
    """Answer each request in a row of the last five arrays. A turn is (mover, is over)."""
    for row in range(len(requests)):
        request, game, observation = requests[row], games[row], observations[row]
        for word in range(WORDS):
            game[word] = request[word]
        for seat in range(rewards.shape[1]):
            rewards[row, seat] = 0
        state, action, deal = overlay(game, STATE), request[ACTION], deal_of(request[KEY:])
        # A restored state may come from a larger pool, and nothing else checks this index.
        state.sheet = (deal if action == START else state.sheet) % len(sheet_rules)
        rules = sheet_rules[state.sheet]
        if action == START:
            start(rules, state)
            roll(rules, state, dealt_faces(deal, 0, FIRST_THROW))
        elif action != STAY and state.phase != OVER:
            _step(rules, state, action, deal, request[REWARD], rewards[row])
        blank = blanks[state.sheet]
        for index in range(len(observation)):
            observation[index] = blank[index]
        observer = state.seat if request[OBSERVER] == MOVER else request[OBSERVER]
        encode(rules, state, observer, observation, masks[row])
        turns[row, 0], turns[row, 1] = state.seat, state.phase == OVER


@inline
def deal_of(key: Ints) -> int:
    """Hash the words of a JAX key to the seed of the dice that one request may throw."""
    deal = 0
    for word in key:
        deal = mix(deal, word)
    return deal


@inline
def _step(rules: Rules, state: State, action: int, deal: int, reward: int, paid: Floats) -> None:
    if not is_legal(rules, state, action):
        loser, penalty = state.seat, forfeit(rules, state, reward)
        gain = 0.0 if reward == SCORE else -penalty / (rules.players - 1)
        for seat in seats_of(rules):
            paid[seat] = penalty if seat == loser else gain
        return
    before = copied(state)
    step_game(rules, state, action, deal, NO_SCRIPT)
    if state.round != before.round or state.phase == OVER:
        for seat in seats_of(rules):
            paid[seat] = earned(rules, state, seat, reward) - earned(rules, before, seat, reward)
