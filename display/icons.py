"""Draw the icons in a sheet's bubbles.

Each drawing fits a circle of radius 50 around the origin. The shapes all differ, so players can
tell the icons apart without seeing their colours.
"""

# ruff: noqa: E501 (a path reads best on one line)

from ..game.sheets.model import Sheet
from .drawing import INK, Group, Outline, Parts, around, box, circle, polygon, star

RED, WINE, PINK, ORANGE = "#e5484d", "#b3234a", "#f58fb4", "#f59a3c"
YELLOW, LIME, GREEN, TEAL = "#ffd84d", "#bcd94e", "#4caf62", "#3cc2b0"
BLUE, ICE, PURPLE, WHITE = "#4a7fe8", "#dff4ff", "#9a6ad6", "#ffffff"


def _shine(path: str) -> Outline:
    """Return a white stroke that looks like reflected light."""
    return Outline(path, None, WHITE, 5, 0.8)


def _facets(path: str) -> Outline:
    """Return thin lines for the details inside a drawing."""
    return Outline(path, width=2.5)


_GRAPES = ((0, 35), (-12, 16), (12, 16), (-23, -4), (23, -4), (0, -4), (-12, -22), (12, -22))

BY_NAME: dict[str, Parts] = {
    "apple": (
        Outline("M0 -22C-22 -38 -44 -22 -40 6C-37 30 -18 48 0 39C18 48 37 30 40 6C44 -22 22 -38 0 -22Z", RED),
        Outline("M3 -31C6 -44 18 -48 28 -44C25 -33 14 -28 3 -31Z", GREEN),
        Outline("M0 -20Q0 -34 -7 -42", width=5),
        _shine("M-28 2Q-29 -12 -19 -16"),
    ),
    "banana": (
        Outline("M20 -42L30 -42L30 -30C52 10 14 56 -42 28L-44 18C-6 22 22 2 20 -30Z", YELLOW),
        _facets("M27 -18C30 14 2 34 -30 26"),
    ),
    "cherry": (
        Outline("M-21 6Q-12 -24 8 -42Q8 -14 22 10", width=4.5),
        Outline("M8 -42C22 -46 34 -38 37 -26C24 -23 13 -30 8 -42Z", GREEN),
        Outline(circle(-22, 19, 18), WINE),
        Outline(circle(21, 24, 18), WINE),
        _shine("M-31 18Q-30 11 -24 10M12 23Q13 16 19 15"),
    ),
    "grape": (
        Outline("M0 -24Q0 -40 9 -47", width=5),
        *(Outline(circle(x, y, 12.5), PURPLE, width=3.5) for x, y in _GRAPES),
    ),
    "pear": (
        Outline("M0 -30Q0 -42 8 -48", width=5),
        Outline("M0 -34C-18 -34 -12 -14 -24 0C-42 22 -26 46 0 46C26 46 42 22 24 0C12 -14 18 -34 0 -34Z", LIME),
        _shine("M-19 24Q-21 15 -15 7"),
    ),
    "daisy": (
        *around(10, Outline("M0 -8C-15 -28 -9 -47 0 -47C9 -47 15 -28 0 -8Z", WHITE, width=3)),
        Outline(circle(0, 0, 14), YELLOW),
    ),
    "lily": (
        *around(3, Outline("M0 0Q-22 -22 0 -49Q22 -22 0 0Z", ORANGE, width=3.5), first=60),
        *around(3, Outline("M0 0Q-22 -22 0 -49Q22 -22 0 0Z", "#ffc078", width=3.5)),
        *around(3, _facets("M0 0L0 -24"), Outline(circle(0, -24, 3.5), INK, None)),
    ),
    "poppy": (
        *around(4, Outline("M0 0C-52 -26 -20 -47 0 -43C20 -47 52 -26 0 0Z", RED), first=45),
        Outline(circle(0, 0, 12), INK),
        *around(8, Outline(circle(0, -20, 2.5), INK, None)),
    ),
    "rose": (
        *around(5, Outline(circle(0, -24, 21), PINK)),
        Outline(circle(0, 0, 28), "#f9b4cd"),
        Outline("M0 1C7 -1 5 -10 -2 -10C-14 -9 -15 8 -3 13C14 18 24 -4 12 -24", width=3.5),
    ),
    "tulip": (
        Outline("M0 47C-4 30 -16 22 -31 22C-28 38 -16 46 0 47C16 46 28 38 31 22C16 22 4 30 0 47Z", GREEN),
        Outline("M0 10L0 46", width=5),
        Outline("M-27 -38L-12 -25L0 -45L12 -25L27 -38C33 -4 20 14 0 14C-20 14 -33 -4 -27 -38Z", PURPLE),
        _shine("M-18 -18Q-18 -4 -11 1"),
    ),
    "amber": (
        Outline("M0 -47C10 -26 32 -10 32 14C32 34 17 46 0 46C-17 46 -32 34 -32 14C-32 -10 -10 -26 0 -47Z", ORANGE),
        Outline("M0 -14C6 -3 15 5 15 15C15 34 -15 34 -15 15C-15 5 -6 -3 0 -14Z", YELLOW, width=2.5),
    ),
    "diamond": (
        Outline(polygon(-25, -32, 25, -32, 45, -9, 0, 44, -45, -9), ICE),
        _facets("M-45 -9L45 -9M-25 -32L-16 -9L0 -32L16 -9L25 -32M-16 -9L0 44L16 -9"),
    ),
    "emerald": (
        Outline(polygon(-17, -42, 17, -42, 30, -29, 30, 29, 17, 42, -17, 42, -30, 29, -30, -29), GREEN),
        Outline(polygon(-14, -24, 14, -24, 14, 24, -14, 24), "#a5e3b0", width=2.5),
        *around(2, _facets("M-17 -42L-14 -24L-30 -29M17 -42L14 -24L30 -29")),
    ),
    "ruby": (
        Group((Outline(star(3, 49, 29), RED), Outline(star(3, 22, 11), "#ffa3a6", width=2.5),
               *around(3, _facets("M0 -49L0 -22"))), y=5),
    ),
    "sapphire": (
        Outline(star(4, 44, 44), BLUE),
        Outline(star(4, 23, 23), "#a9c6ff", width=2.5),
        *around(8, _facets("M0 -44L0 -23")),
    ),
}  # fmt: skip

# Plain drawings, which also stand in for icons whose names have no drawing.
SPARE: dict[str, Parts] = {
    "heart": (Outline("M0 42C-66 -2 -32 -56 0 -22C32 -56 66 -2 0 42Z", RED),),
    "moon": (Outline("M14 -42C-56 -44 -56 52 16 42Q30 38 38 26C-8 34 -22 -20 14 -42Z", YELLOW),),
    "triangle": (Outline(polygon(0, -43, 40, 29, -40, 29), GREEN),),
    "square": (Outline(box(-31, -31, 62, 62, 6), BLUE),),
    "bolt": (Outline(polygon(14, -46, -30, 8, -5, 8, -14, 46, 30, -10, 5, -10), ORANGE),),
    "ring": (Outline(circle(0, 0, 38), PURPLE), Outline(circle(0, 0, 17), WHITE)),
    "leaf": (
        Outline("M-32 32C-44 -16 -10 -38 34 -34C38 10 16 44 -32 32Z", LIME),
        _facets("M-32 32L14 -14"),
    ),
    "hourglass": (Outline(polygon(-29, -36, 29, -36, 6, 0, 29, 36, -29, 36, -6, 0), TEAL),),
}


def icons_for(sheet: Sheet) -> dict[str, Parts]:
    """Return a different drawing for each of the sheet's icons, by the icon's key.

    An icon gets the drawing of its name, or else an unused spare one.
    """
    unused = BY_NAME | SPARE
    named = {goal.key: unused.pop(goal.name.lower(), ()) for goal in sheet.goals if goal.key}
    spare = (unused[name] for name in SPARE if name in unused)
    return {key: drawing or next(spare) for key, drawing in named.items()}
