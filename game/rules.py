"""The rules of docs/rules.md. No other code moves a game forward.

`play` applies a legal action. When dice must be thrown, it sets `state.throw`, and the caller
supplies their faces with `roll`. A state therefore never holds the results of future throws.
`state.py` explains the words *board*, *slot*, *line*, *fresh* and *view*.
"""

from .compiled import inline, kernel, lowest
from .compiled_sheets import Rules, seats_of, slots_of
from .scoring import completed, score, sets_among
from .sheets.geometry import LINES, SIDE
from .state import (
    DICE,
    DRAFT,
    EXTRA,
    FIRST_MARK,
    FIRST_THROW,
    KEEP,
    MARK,
    NOTHING,
    OVER,
    PASS,
    REROLL,
    ROLL_AGAIN,
    SEATS,
    SECOND_THROW,
    WITH_X,
    State,
)

# What a player may do


@inline
def active_seat(rules: Rules, state: State) -> int:
    """Return the seat that drafts first in this round and decides on the re-roll."""
    return state.round % rules.players


@inline
def opens_round(rules: Rules, state: State) -> bool:
    """Return True if the next move is the first draft of a round."""
    return state.phase == DRAFT and state.seat == active_seat(rules, state)


@inline
def next_seat(rules: Rules, seat: int) -> int:
    return seat + 1 if seat + 1 < rules.players else 0


@inline
def number_on(face: int) -> int:
    """Return the number that a face shows, without its X. The joker's number is 0."""
    return face - WITH_X if face >= WITH_X else face


@inline
def dice_left(rules: Rules, state: State) -> int:
    """Return a bit for each die that nobody has drafted. After the draft, two dice are left."""
    taken = 0
    for seat in range(SEATS):
        taken |= 1 << (state.slots[seat] + 1)  # Adding 1 makes NOTHING (-1) a valid shift.
    return ((1 << (rules.players + 2)) - 1) & ~(taken >> 1)


@inline
def lines_for(rules: Rules, state: State, seat: int, slot: int) -> int:
    """Return a bit for each row or column on which `seat` may put the die in `slot`."""
    return rules.lines_for[state.sides[seat], number_on(state.dice[slot])]


@inline
def blocked(rules: Rules, state: State, seat: int) -> int:
    """Return the beehives that other seats marked in earlier rounds and `seat` did not."""
    anyone = 0
    for other in range(SEATS):
        anyone |= state.marks[other]
    return anyone & rules.hives & ~state.marks[seat]


@inline
def open_spaces(rules: Rules, state: State, seat: int) -> int:
    """Return the spaces of both sides that `seat` had not marked or lost when the round began."""
    return rules.spaces & ~state.marks[seat] & ~blocked(rules, state, seat)


@inline
def crossed(rules: Rules, state: State, seat: int, only_x: bool) -> int:
    """Return the open spaces that `seat` can mark with one of the dice that nobody drafted.

    Such a space lies where the line of the seat's own die crosses a line that carries the other
    die's number. If `only_x` is True, only dice that show an X count.
    """
    board, left = 0, dice_left(rules, state)
    while left:
        face = state.dice[lowest(left)]
        crossing = rules.crossings[state.sides[seat], state.lines[seat], number_on(face)]
        board |= crossing if face >= WITH_X or not only_x else 0
        left &= left - 1
    return board & open_spaces(rules, state, seat)


@inline
def xs_for(rules: Rules, state: State, seat: int, space: int) -> int:
    """Return how many extra marks `seat` earns if its first mark is on `space`.

    An X on the seat's own die earns one, and an X on a common die that reaches the space earns one.
    """
    own = state.dice[state.slots[seat]] >= WITH_X
    return own + ((crossed(rules, state, seat, True) >> space) & 1)


@inline
def marked_with(rules: Rules, space: int) -> int:
    """Return the spaces that choosing `space` marks. A bubble also marks the space behind it."""
    return (1 << space) | (rules.behind[space] if (rules.bubbles >> space) & 1 else 0)


@inline
def reach_after(rules: Rules, reach: int, space: int, is_first: bool) -> int:
    """Return the spaces where extra marks may go after `space` is marked.

    `reach` holds the spaces allowed before this mark. The caller must still remove the
    spaces that are not open.
    """
    if (rules.bubbles >> space) & 1:
        return 0
    return reach | (rules.neighbours[space] if is_first or rules.chain else 0)


@inline
def side_after(rules: Rules, side: int, fresh: int) -> int:
    """Return the side that faces up after the `fresh` marks. Popping a bubble turns it once."""
    return side ^ ((fresh & rules.bubbles) != 0)


@kernel
def legal_actions(rules: Rules, state: State) -> tuple[int, int]:
    """Return the mover's legal actions as `(first, bits)`: set bit `i` allows `first + i`."""
    seat = state.seat
    if state.phase == DRAFT:
        bits, left = 0, dice_left(rules, state)
        for slot in slots_of(rules):
            bits |= (((left >> slot) & 1) * lines_for(rules, state, seat, slot)) << (LINES * slot)
        return 0, bits
    if state.phase == REROLL:
        return KEEP, 0b11
    if state.phase == OVER:
        return 0, 0
    board = crossed(rules, state, seat, False) if state.phase == MARK else state.reach
    return FIRST_MARK, (board >> (SIDE * state.sides[seat])) | (1 << SIDE)


@inline
def is_legal(rules: Rules, state: State, action: int) -> bool:
    first, bits = legal_actions(rules, state)
    return is_among(first, bits, action)


@inline
def is_among(first: int, bits: int, action: int) -> bool:
    """Return True if `action` is among the actions that `legal_actions` returned."""
    return first <= action < first + KEEP and ((bits >> (action - first)) & 1) != 0


# Moving the game forward


@kernel
def start(rules: Rules, state: State) -> None:
    """Reset a state to the start of a game, before the first throw. Its `sheet` is kept."""
    for seat in range(SEATS):
        state.marks[seat] = state.fresh[seat] = state.sides[seat] = 0
        state.scores[seat] = state.goals[seat] = state.firsts[seat] = 0
    state.round = state.reach = state.xs = state.waiting = 0
    begin_round(rules, state)


@inline
def clear_dice(state: State) -> None:
    for seat in range(SEATS):
        state.slots[seat] = state.lines[seat] = NOTHING
    for slot in range(DICE):
        state.dice[slot] = 0


@inline
def begin_round(rules: Rules, state: State) -> None:
    clear_dice(state)
    state.phase, state.seat, state.throw = DRAFT, active_seat(rules, state), FIRST_THROW


@kernel
def roll(rules: Rules, state: State, faces: int) -> None:
    """Set the faces of the dice that nobody has drafted.

    `faces` is a number in base 6. Its digit for each slot says which of that die's faces comes up.
    """
    left = dice_left(rules, state)
    for slot in slots_of(rules):
        if (left >> slot) & 1:
            state.dice[slot] = rules.faces[slot, faces % 6]
        faces //= 6
    state.throw = NOTHING
    if state.phase == REROLL:
        begin_marking(rules, state)


@kernel
def play(rules: Rules, state: State, action: int) -> None:
    """Apply the mover's action, which must be legal."""
    if action < KEEP:
        draft(rules, state, action // LINES, action % LINES)
    elif action == KEEP:
        begin_marking(rules, state)
    elif action == ROLL_AGAIN:
        state.throw = SECOND_THROW
    elif action == PASS:
        finish_turn(rules, state)
    else:
        mark(rules, state, SIDE * state.sides[state.seat] + action - FIRST_MARK)


@inline
def draft(rules: Rules, state: State, slot: int, line: int) -> None:
    state.slots[state.seat], state.lines[state.seat] = slot, line
    state.seat = next_seat(rules, state.seat)
    if state.seat == active_seat(rules, state):
        state.phase = REROLL


@inline
def seats_that_can_mark(rules: Rules, state: State) -> int:
    """Return a bit for each seat that can reach an open space with the common dice."""
    seats = 0
    for seat in seats_of(rules):
        seats |= (crossed(rules, state, seat, False) != 0) << seat
    return seats


@kernel
def begin_marking(rules: Rules, state: State) -> None:
    state.waiting = seats_that_can_mark(rules, state)
    ask_next(rules, state)


@kernel
def ask_next(rules: Rules, state: State) -> None:
    """Give the move to the next seat that has yet to mark, or settle the round if none is left."""
    if not state.waiting:
        settle(rules, state)
        return
    seat = active_seat(rules, state)
    while not ((state.waiting >> seat) & 1):
        seat = next_seat(rules, seat)
    state.phase, state.seat = MARK, seat


@inline
def mark(rules: Rules, state: State, space: int) -> None:
    seat, is_first = state.seat, state.phase == MARK
    state.xs = xs_for(rules, state, seat, space) if is_first else state.xs - 1
    state.fresh[seat] |= marked_with(rules, space) & ~state.marks[seat]
    still_open = open_spaces(rules, state, seat) & ~state.fresh[seat]
    state.reach = reach_after(rules, state.reach, space, is_first) & still_open
    if state.xs and state.reach:
        state.phase = EXTRA
    else:
        finish_turn(rules, state)


@inline
def finish_turn(rules: Rules, state: State) -> None:
    state.reach = state.xs = 0
    state.waiting &= ~(1 << state.seat)
    ask_next(rules, state)


@inline
def claimed(state: State) -> int:
    """Return a bit for each goal whose large bonus was won in an earlier round."""
    goals = 0
    for seat in range(SEATS):
        goals |= state.goals[seat]
    return goals


@inline
def outcome(rules: Rules, state: State, seat: int, fresh: int, taken: int) -> tuple[int, int, int]:
    """Return the goals, the large bonuses and the score of `seat` after its `fresh` marks.

    `taken` has a bit for each goal whose large bonus is already won, as `claimed` returns it.
    """
    marks = state.marks[seat] | fresh
    goals = completed(rules, marks, state.goals[seat])
    firsts = state.firsts[seat] | (goals & ~taken)
    return goals, firsts, score(rules, marks, goals, firsts)


@inline
def ends_game(rules: Rules, state: State, goals: int) -> bool:
    """Return True if the game ends with this round when a player has completed `goals`."""
    return sets_among(rules, goals) >= rules.sets_to_end or state.round + 1 >= rules.rounds


@kernel
def settle(rules: Rules, state: State) -> None:
    """Score every seat's fresh marks, and then begin the next round or end the game."""
    taken, over = claimed(state), False
    for seat in seats_of(rules):
        fresh = state.fresh[seat]
        if fresh:
            goals, firsts, points = outcome(rules, state, seat, fresh, taken)
            state.goals[seat], state.firsts[seat], state.scores[seat] = goals, firsts, points
            state.sides[seat] = side_after(rules, state.sides[seat], fresh)
            state.marks[seat] |= fresh
            state.fresh[seat] = 0
        over |= ends_game(rules, state, state.goals[seat])
    if over:
        clear_dice(state)
        state.phase, state.seat = OVER, 0
    else:
        state.round += 1
        begin_round(rules, state)


@inline
def hide_from(rules: Rules, state: State, seat: int) -> None:
    """Remove from a state, in place, everything that `seat` cannot know. The result is a *view*.

    The other seats' marks of this round are erased, so the view shows those seats as not having
    marked yet.
    """
    if state.phase != MARK and state.phase != EXTRA:
        return
    for other in range(SEATS):
        if other != seat:
            state.fresh[other] = 0
    own = 1 << seat
    state.waiting = (seats_that_can_mark(rules, state) & ~own) | (state.waiting & own)
    if state.seat != seat:
        state.reach = state.xs = 0
        ask_next(rules, state)
