"""Sheets, games and actions as text."""

from collections.abc import Sequence

from ..game.compiled_sheets import face_text
from ..game.setup import GameSetup
from ..game.sheets import geometry
from ..game.sheets.geometry import LINES, WIDTH
from ..game.sheets.model import Sheet
from ..game.state import (
    EXTRA,
    FIRST_MARK,
    KEEP,
    NOTHING,
    OVER,
    PASS,
    PHASE_NAMES,
    ROLL_AGAIN,
    State,
)
from .standing import pencil_of, slots_on_table

SIDE_NAMES = ("front", "back")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def line_text(sheet: Sheet, side: int, line: int) -> str:
    """A line by its printed number, such as "row 3"."""
    axis, index = divmod(int(line), WIDTH)
    return f"{('row', 'column')[axis]} {sheet.sides[side].numbers(axis)[index]}"


def space_text(sheet: Sheet, space: int) -> str:
    side, row, column = geometry.position_of(int(space))
    return f"{line_text(sheet, side, row)}, {line_text(sheet, side, WIDTH + column)}"


def action_text(sheet: Sheet, state: State, action: int) -> str:
    """What a legal action does, such as "put 3x on row 3"."""
    side = int(state["sides"][state["seat"]])
    if action < KEEP:
        slot, line = divmod(action, LINES)
        return f"put {face_text(state['dice'][slot])} on {line_text(sheet, side, line)}"
    fixed = {KEEP: "keep the dice", ROLL_AGAIN: "re-roll", PASS: "pass"}
    space = geometry.SIDE * side + action - FIRST_MARK
    return fixed.get(action) or f"mark {space_text(sheet, space)}"


def sheet_text(sheet: Sheet) -> str:
    """Both sides, what lies behind each bubble, and the points."""
    lines = [sheet.name, "", *_grids(sheet, sheet.tokens), "", "Behind the bubbles:"]
    for space in geometry.spaces_in(sheet.board("(")):
        other = geometry.behind(space, sheet.size)
        lines.append("  " + " -> ".join(_described(sheet, each) for each in (space, other)))
    lines += ["", "Goals (large / small bonus):"]
    for goal in sheet.goals:
        what = f"({goal.key}) x {goal.boards[0].bit_count()}" if goal.key else "shape"
        lines.append(f"  {goal.name}, {what}: {goal.large} / {goal.small}")
        if not goal.key:
            lines += ["    " + " ".join(row) for row in sheet.shapes[goal.name].grid]
    lines += ["", "Dice:", *("  " + " ".join(die) for die in sheet.dice), ""]
    lines.append(
        f"A star scores {sheet.star}, a beehive {sheet.hive}. Extra marks: {sheet.extras}."
    )
    return "\n".join([*lines, ending_text(sheet)])


def ending_text(sheet: Sheet) -> str:
    return (
        f"The game ends at {counted(sheet.sets_to_end, 'set')}, or after "
        f"{counted(sheet.round_limit, 'round')} ({sheet.solo_rounds} solo)."
    )


def game_text(setup: GameSetup, state: State) -> str:
    """The whole table. X is a mark, x a mark made in this round, and # a blocked beehive."""
    sheet, seats = setup.sheet, range(setup.players)
    lines = [f"{sheet.name}: round {state['round'] + 1}, {prompt_text(state)}"]
    if state["phase"] != OVER and state["throw"] == NOTHING:
        left = slots_on_table(setup, state)
        lines.append("Dice: " + "  ".join(f"[{s}] {face_text(state['dice'][s])}" for s in left))
    for seat in seats:
        tokens, pencil = dict(sheet.tokens), pencil_of(setup, state, seat)
        for sign, board in {"#": pencil.blocked, "X": pencil.marks, "x": pencil.fresh}.items():
            tokens.update(dict.fromkeys(geometry.spaces_in(board), sign))
        lines += ["", _heading(sheet, state, seat), *_grids(sheet, tokens)]
    return "\n".join(lines)


def prompt_text(state: State) -> str:
    if state["phase"] == OVER:
        return "game over"
    if state["throw"] != NOTHING:
        return "dice to roll"
    left = f" ({state['xs']} left)" if state["phase"] == EXTRA else ""
    return f"player_{state['seat']} to move: {PHASE_NAMES[state['phase']]}{left}"


def _heading(sheet: Sheet, state: State, seat: int) -> str:
    side, slot = int(state["sides"][seat]), state["slots"][seat]
    facts = [f"{state['scores'][seat]} points", f"on the {SIDE_NAMES[side]}"]
    if slot != NOTHING:
        line = line_text(sheet, side, state["lines"][seat])
        facts.append(f"{face_text(state['dice'][slot])} on {line}")
    for index, goal in enumerate(sheet.goals):
        if (state["goals"][seat] >> index) & 1:
            bonus = goal.large if (state["firsts"][seat] >> index) & 1 else goal.small
            facts.append(f"{goal.name} +{bonus}")
    return f"player_{seat}: {', '.join(facts)}"


def _described(sheet: Sheet, space: int) -> str:
    return f"{SIDE_NAMES[space // geometry.SIDE]} {space_text(sheet, space)} {sheet.tokens[space]}"


def _grids(sheet: Sheet, tokens: dict[int, str]) -> list[str]:
    """The front and the back, side by side, under their printed numbers."""
    width = max(3, *map(len, sheet.tokens.values()))
    blocks = []
    for side, printed in enumerate(sheet.sides):
        rows = [[" ", *map(str, printed.numbers(1))]]
        for r, number in enumerate(printed.numbers(0)):
            spaces = (geometry.space_at(side, r, c) for c in range(sheet.size))
            rows.append([str(number), *(tokens[space] for space in spaces)])
        blocks.append([SIDE_NAMES[side], *(" ".join(t.center(width) for t in r) for r in rows)])
    column = (width + 1) * (sheet.size + 2)
    return [f"{front:{column}}{back}".rstrip() for front, back in zip(*blocks, strict=True)]
