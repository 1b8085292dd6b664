"""Write a game as text for one player, a person or a language model.

The source of prompts, `render("ansi")` and OpenSpiel's strings. The text uses none of the names in
a sheet file, because an observation does not hold them: sets and shapes are labelled in the order
of `Sheet.goals`. Rules that cannot apply to the game are left out.
"""

from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase

from ..game.compiled_sheets import face_text
from ..game.rules import active_seat, legal_actions
from ..game.setup import GameSetup
from ..game.sheets import geometry
from ..game.sheets.geometry import LINES, SIDE, WIDTH
from ..game.sheets.model import EMPTY_BUBBLE, HIVE, Goal, Sheet
from ..game.state import (
    ACTIONS,
    DRAFT,
    EXTRA,
    FIRST_MARK,
    KEEP,
    MARK,
    NOTHING,
    OVER,
    PASS,
    REROLL,
    ROLL_AGAIN,
    State,
)
from .standing import pencil_of, slots_on_table, tallies
from .text import SIDE_NAMES, counted, grid_lines, line_text, listed, space_text

ANSWER_REQUEST = 'Choose one legal move. End your reply with a line of the form "Answer: MOVE".'

_FIXED_NAMES = {KEEP: "keep", ROLL_AGAIN: "re-roll", PASS: "pass"}
_DECISIONS = {
    DRAFT: "draft a die",
    REROLL: "keep or re-roll the common dice",
    MARK: "mark a space or pass",
    EXTRA: "make an extra mark or pass",
}


def move_name(sheet: Sheet, side: int, action: int) -> str:
    """Return the name of an action for a player whose sheet has `side` facing up."""
    if action < KEEP:
        slot, line = divmod(action, LINES)
        return f"die {slot + 1} on {line_text(sheet, side, line)}"
    if action in _FIXED_NAMES:
        return _FIXED_NAMES[action]
    return f"mark {space_text(sheet, SIDE * side + action - FIRST_MARK)}"


def named_moves(setup: GameSetup, state: State, seat: int) -> dict[str, int]:
    """Return the legal actions of `seat` by name. There are none unless it is the seat's turn."""
    if seat != state["seat"] or state["throw"] != NOTHING:
        return {}
    first, bits = legal_actions(setup.rules, state)
    sheet, side = setup.sheet, int(state["sides"][seat])
    actions = (action for action in range(first, ACTIONS) if (bits >> (action - first)) & 1)
    return {move_name(sheet, side, action): action for action in actions}


def prompt(setup: GameSetup, view: State, seat: int, moves: dict[str, int] | None = None) -> str:
    """Return the rules and `game_text`, followed by a request to answer with a legal move."""
    moves = named_moves(setup, view, seat) if moves is None else moves
    request = [ANSWER_REQUEST] if moves else []
    return "\n\n".join([_rules_text(setup), game_text(setup, view, seat, moves), *request])


def game_text(setup: GameSetup, view: State, seat: int, moves: dict[str, int] | None = None) -> str:
    """Return the sheet, the position and the legal moves, addressed to the player in `seat`.

    `setup` must have one sheet. Every mark in `view` is shown, so the caller must first remove the
    other players' secret marks. `moves` replaces the moves that `named_moves` would list.
    """
    moves = named_moves(setup, view, seat) if moves is None else moves
    sections = [_sheet_text(setup), "\n".join(_position_lines(setup, view, seat))]
    return "\n\n".join([*sections, "\n".join(["LEGAL MOVES", *moves])] if moves else sections)


@lru_cache(maxsize=1024)
def _rules_text(setup: GameSetup) -> str:
    sheet = setup.sheet
    if setup.players == 1:
        aim = "You play alone, and want the highest score."
        draft = "Take one and put"
        reroll = "Keep them, or roll both again once."
        settle = "Your marks are scored."
    else:
        aim = f"Each of {setup.players} players has a copy of the sheet. The highest score wins."
        draft = "In seat order, starting with the active player, each player takes one and puts"
        reroll = "The active player keeps them, or rolls both again once."
        settle = (
            "Marks are secret until everyone has finished, and are then scored. "
            "The next player becomes active."
        )
        if sheet.board(HIVE):
            settle += " A marked beehive is now blocked for everyone who has not marked it."
    near = {
        "around": "touches this round's first mark, even diagonally",
        "chain": "shares an edge with any of this round's marks",
    }
    return "\n".join(
        [
            "RULES",
            f"You are playing the dice game Echt Spitze. {aim} The sheet has a front and a back, "
            "and you play on the side that faces up. A die shows a number or the joker ?, which "
            "stands for any number. Some faces also have an x. A round has these steps:",
            f"1. Draft. {setup.players + 2} dice are rolled. {draft} it on a row or a column with "
            "its number.",
            f"2. Re-roll. The two dice left are the common dice. {reroll}",
            "3. Mark. You may mark one free space of the row or column with your die. One common "
            "die must give the space's other number: its column if your die is on a row, and its "
            "row if your die is on a column. If no such space is free, this step is skipped.",
            "- Marking a bubble also marks the space behind it, and turns your sheet over. You "
            "collect the icons on both spaces.",
            "- Marking any other space leaves the other side alone. It earns an extra mark if your "
            "die has an x, and another if a common die that gives this space has an x. You may put "
            f"each on a free space that is not a bubble and {near[sheet.extras]}.",
            f"4. Score. {settle}",
        ]
    )


@lru_cache(maxsize=1024)
def _sheet_text(setup: GameSetup) -> str:
    sheet, (front, back) = setup.sheet, setup.sheet.sides
    tokens = _labelled_tokens(sheet)
    legend = [". is a plain space", "(a) is a bubble with the icon a"]
    legend += ["() is an empty bubble"] * (EMPTY_BUBBLE in tokens.values())
    legend += ["H is a beehive"] * (HIVE in tokens.values())
    who = "you have" if setup.players == 1 else "a player has"
    lines = [
        "SHEET",
        f"In the grids, {listed(legend)}.",
        *grid_lines(sheet, tokens, 0),
        *grid_lines(sheet, tokens, 1),
        f"Behind front rows {_numbers(front.numbers(0))} lie back rows {_numbers(back.numbers(0))}."
        f" Behind front columns {_numbers(front.numbers(1))} lie back columns "
        f"{_numbers(back.numbers(1)[::-1])}.",
        *_points_lines(setup),
        "The dice have these faces:",
        *(f"- die {n + 1}: {' '.join(sheet.dice[n])}" for n in range(setup.players + 2)),
        f"The game ends after round {setup.rules['rounds']}, or after a round in which {who} "
        f"{counted(sheet.sets_to_end, 'complete set')}.",
    ]
    return "\n".join(lines)


def _points_lines(setup: GameSetup) -> Iterator[str]:
    sheet, solo = setup.sheet, setup.players == 1
    yield "A set is complete when all bubbles with its icon, on both sides, are marked."
    if sheet.shapes:
        yield (
            "A shape is complete when the marks of one side cover it, in any rotation or "
            "reflection. Shapes may overlap, and each scores once."
        )
    if not solo:
        yield (
            "The first players to complete one of these get its higher points, even if they "
            "tie in one round. Later players get its lower points."
        )
    yield "You score these points:"
    for label, goal in zip(_goal_labels(sheet), sheet.goals, strict=True):
        points = f"{goal.large}" if solo else f"{goal.large} or {goal.small}"
        if goal.key:
            yield f"- {label}, with {counted(goal.boards[0].bit_count(), 'icon')}: {points}"
        else:
            yield f"- {label}, drawn below in X: {points}"
            yield from _shape_lines(goal)
    yield "- each collected icon of an incomplete set: 1"
    yield f"- each fully marked row or column of either side: {sheet.star}"
    if sheet.board(HIVE):
        yield f"- each marked beehive: {sheet.hive}"


def _shape_lines(goal: Goal) -> Iterator[str]:
    """Draw a shape's first placement, which lies in the top left corner of the front."""
    cells = {divmod(space, WIDTH) for space in geometry.spaces_in(goal.boards[0])}
    height, width = (max(axis) + 1 for axis in zip(*cells, strict=True))
    for row in range(height):
        yield "    " + " ".join(".X"[(row, column) in cells] for column in range(width))


def _position_lines(setup: GameSetup, view: State, seat: int) -> Iterator[str]:
    yield "POSITION"
    now = f"This is round {view['round'] + 1} of at most {setup.rules['rounds']}."
    if setup.players > 1:
        now += f" You are player_{seat}, and player_{active_seat(setup.rules, view)} is active."
    yield now
    legend = ["X is a mark of an earlier round", "* is a mark of this round"]
    legend += ["# is a blocked beehive"] * bool(setup.players > 1 and setup.sheet.board(HIVE))
    yield f"In the grids, {listed(legend)}."
    for other in range(setup.players):
        yield from _player_lines(setup, view, other, other == seat)
    if view["phase"] != OVER and view["throw"] == NOTHING:
        slots = slots_on_table(setup, view)
        dice = [f"die {slot + 1} shows {face_text(view['dice'][slot])}" for slot in slots]
        which = "On the table" if view["phase"] == DRAFT else "Of the common dice"
        yield f"{which}, {listed(dice)}."
    yield _turn_text(view, seat)


def _player_lines(setup: GameSetup, view: State, seat: int, is_reader: bool) -> Iterator[str]:
    sheet, pencil = setup.sheet, pencil_of(setup, view, seat)
    who, has = ("You", "have") if is_reader else (f"player_{seat}", "has")
    facts = [counted(view["scores"][seat], "point"), f"the {SIDE_NAMES[pencil.side]} facing up"]
    if pencil.line != NOTHING:
        die = f"die {view['slots'][seat] + 1} ({face_text(pencil.face)})"
        facts.append(f"{die} on {line_text(sheet, pencil.side, pencil.line)}")
    yield f"{who} {has} {listed(facts)}."
    goals = zip(_goal_labels(sheet), tallies(setup, view, seat), strict=False)
    if done := [f"{label} for {tally.points}" for label, tally in goals if tally.bonus]:
        yield f"{who} {has} completed {listed(done)}."
    tokens = _labelled_tokens(sheet)
    for sign, board in {"#": pencil.blocked, "X": pencil.marks, "*": pencil.fresh}.items():
        tokens.update(dict.fromkeys(geometry.spaces_in(board), sign))
    for side in range(2):
        yield from grid_lines(sheet, tokens, side)


def _turn_text(view: State, seat: int) -> str:
    """Say who decides what, without revealing how far the others are in their marking."""
    phase = int(view["phase"])
    if phase == OVER:
        return "The game is over."
    if view["throw"] != NOTHING:
        return f"The {'dice' if phase == DRAFT else 'common dice'} are being rolled."
    if seat == view["seat"]:
        left = f" You have {counted(view['xs'], 'extra mark')} left." if phase == EXTRA else ""
        return f"You must now {_DECISIONS[phase]}.{left}"
    if phase in (DRAFT, REROLL):
        return f"player_{view['seat']} must now {_DECISIONS[phase]}."
    if (view["waiting"] >> seat) & 1:
        return "Other players are marking, and your turn to mark will follow."
    return "You have nothing more to decide in this round."


def _goal_labels(sheet: Sheet) -> list[str]:
    sets = [f"set ({letter})" for letter in ascii_lowercase[: len(sheet.icons)]]
    return sets + [f"shape {number + 1}" for number in range(len(sheet.shapes))]


def _labelled_tokens(sheet: Sheet) -> dict[int, str]:
    """Return what is printed on each space, with the icons renamed to a, b, c and so on."""
    sets = zip(sheet.goals[: len(sheet.icons)], ascii_lowercase, strict=False)
    labels = {f"({goal.key})": f"({letter})" for goal, letter in sets}
    return {space: labels.get(token, token) for space, token in sheet.tokens.items()}


def _numbers(numbers: tuple[int, ...]) -> str:
    return ", ".join(map(str, numbers))
