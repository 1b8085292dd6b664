"""Write sheets, spaces and actions as text for people."""

from collections.abc import Sequence

from ..game.compiled_sheets import face_text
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

SIDE_NAMES = ("front", "back")


def counted(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or plural, such as "2 points"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    """Return items as an English list, such as "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def line_text(sheet: Sheet, side: int, line: int) -> str:
    """Return the name of a row or column by its printed number, such as "row 3".

    A line that a small sheet lacks is numbered by its position, so that every action has a name.
    """
    axis, index = divmod(int(line), WIDTH)
    number = sheet.sides[side].numbers(axis)[index] if index < sheet.size else index + 1
    return f"{('row', 'column')[axis]} {number}"


def space_text(sheet: Sheet, space: int) -> str:
    """Return the name of a space by its printed numbers, such as "row 3, column 1"."""
    side, row, column = geometry.position_of(int(space))
    return f"{line_text(sheet, side, row)}, {line_text(sheet, side, WIDTH + column)}"


def action_text(sheet: Sheet, state: State, action: int) -> str:
    """Return what a legal action does, as the browser game says it: "put 3x on row 3"."""
    side = int(state["sides"][state["seat"]])
    if action < KEEP:
        slot, line = divmod(action, LINES)
        return f"put {face_text(state['dice'][slot])} on {line_text(sheet, side, line)}"
    fixed = {KEEP: "keep the dice", ROLL_AGAIN: "re-roll", PASS: "pass"}
    space = geometry.SIDE * side + action - FIRST_MARK
    return fixed.get(action) or f"mark {space_text(sheet, space)}"


def sheet_text(sheet: Sheet) -> str:
    """Return what the `sheet` command prints: both sides, the points and the dice."""
    front, back = (grid_lines(sheet, sheet.tokens, side) for side in range(2))
    width = max(map(len, front))
    grids = (f"{left:{width}}   {right}" for left, right in zip(front, back, strict=True))
    lines = [sheet.name, "", *grids, "", "Behind the bubbles:"]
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
    """Return a sentence that says when a game on this sheet ends."""
    return (
        f"The game ends at {counted(sheet.sets_to_end, 'set')}, or after "
        f"{counted(sheet.round_limit, 'round')} ({sheet.solo_rounds} solo)."
    )


def prompt_text(state: State) -> str:
    """Return a few words that say who moves next, for the heading of a picture."""
    if state["phase"] == OVER:
        return "game over"
    if state["throw"] != NOTHING:
        return "dice to roll"
    left = f" ({state['xs']} left)" if state["phase"] == EXTRA else ""
    return f"player_{state['seat']} to move: {PHASE_NAMES[state['phase']]}{left}"


def _described(sheet: Sheet, space: int) -> str:
    return f"{SIDE_NAMES[space // geometry.SIDE]} {space_text(sheet, space)} {sheet.tokens[space]}"


def grid_lines(sheet: Sheet, tokens: dict[int, str], side: int) -> list[str]:
    """Return one side of a sheet as lines of text, with `tokens` on its spaces."""
    width, printed = max(3, *map(len, tokens.values())), sheet.sides[side]
    rows = {f"{SIDE_NAMES[side]} columns": list(map(str, printed.numbers(1)))}
    for row, number in enumerate(printed.numbers(0)):
        spaces = (geometry.space_at(side, row, column) for column in range(sheet.size))
        rows[f"row {number}"] = [tokens[space] for space in spaces]
    return [
        f"{label:>13} {' '.join(cell.center(width) for cell in cells)}".rstrip()
        for label, cells in rows.items()
    ]
