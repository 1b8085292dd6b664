"""Generate sheets with random sizes, dice and endings, more varied than the families."""

import numpy as np

from ...game.deals import Stream, draw_keys
from ...game.sheets import geometry
from ...game.sheets.model import (
    DICE,
    EMPTY_BUBBLE,
    FACES,
    HIVE,
    JOKER,
    MAX_ICONS,
    MAX_SHAPES,
    PLAIN,
    Icon,
    Shape,
    Sheet,
    Side,
)

Generator = np.random.Generator


def random_sheets(count: int, seed: int) -> list[Sheet]:
    """Return `count` random sheets. They are valid by construction, and so are not checked."""
    rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1, first=1))
    return [_sheet(rng, f"random {number}") for number in range(count)]


def _sheet(rng: Generator, name: str) -> Sheet:
    size = int(rng.choice([2, 3, 4, 5], p=[0.2, 0.27, 0.26, 0.27]))
    sets = min(int(rng.integers(1, rng.choice([3, MAX_ICONS]) + 1)), size**2)
    tokens = _tokens(rng, size, sets)
    scale = np.exp(rng.normal(0, 0.6))  # Scales all bonuses of the sheet.
    icons = {}
    for key in map(str, range(sets)):
        large, small = _bonuses(rng, 3 * scale * list(tokens.values()).count(f"({key})"))
        icons[key] = Icon.model_construct(name=key, large=large, small=small)
    shapes = rng.integers(1, MAX_SHAPES + 1) if rng.random() < 0.3 else 0
    usual_rounds = 2 + 0.65 * size**2  # Marking most of a sheet takes about this long.
    return Sheet.model_construct(
        name=name,
        icons=icons,
        front=_side(rng, tokens, 0, size),
        back=_side(rng, tokens, 1, size),
        shapes={str(number): _shape(rng, size, scale) for number in range(shapes)},
        dice=_dice(rng, size),
        star=_points(rng, size * scale) if rng.random() < 0.95 else 0,
        hive=_points(rng, 2 * scale) if rng.random() < 0.5 else 0,
        extras="chain" if rng.random() < 0.35 else "around",
        sets_to_end=int(rng.integers(1, sets + 1)) if rng.random() < 0.6 else min(sets, 3),
        round_limit=int(np.clip(rng.lognormal(np.log(1.7 * usual_rounds), 0.7), 1, 100)),
        solo_rounds=int(np.clip(rng.lognormal(np.log(usual_rounds), 0.7), 1, 100)),
    )


def _tokens(rng: Generator, size: int, sets: int) -> dict[int, str]:
    """Return each space's token, as in a sheet file. A bubble may lie behind another bubble."""
    front = [geometry.space_at(0, *divmod(int(cell), size)) for cell in rng.permutation(size**2)]
    back = [geometry.behind(space, size) for space in front]
    if rng.random() < 0.4:
        spots = [pair[turn % 2] for turn, pair in enumerate(zip(front, back, strict=True))]
    else:
        spots = rng.permutation(front + back).tolist()
    icons = min(max(round(size**2 * rng.uniform(0.1, 1.2)), sets), len(spots))
    keys = [*range(sets), *rng.choice(sets, icons - sets, p=rng.dirichlet([4] * sets))]
    empty = rng.integers(1, size + 2) if rng.random() < 0.35 else 0
    bubbles = dict(zip(spots, [f"({key})" for key in keys] + [EMPTY_BUBBLE] * empty, strict=False))
    tokens = dict.fromkeys(front + back, PLAIN) | bubbles
    hive_share = rng.uniform(0.1, 0.6) if rng.random() < 0.35 else 0
    for space in tokens:
        if not {space, geometry.behind(space, size)} & bubbles.keys() and rng.random() < hive_share:
            tokens[space] = HIVE
    return tokens


def _side(rng: Generator, tokens: dict[int, str], side: int, size: int) -> Side:
    rows = ((geometry.space_at(side, r, c) for c in range(size)) for r in range(size))
    numbers = (tuple((1 + rng.permutation(size)).tolist()) for _ in range(2))
    grid = tuple(tuple(tokens[space] for space in row) for row in rows)
    return Side.model_construct(grid=grid, rows=next(numbers), columns=next(numbers))


def _dice(rng: Generator, size: int) -> tuple[tuple[str, ...], ...]:
    """Return the dice. On half of the sheets they show the numbers evenly, with one joker each."""
    numbers = [str(number) for number in range(1, size + 1)]
    if rng.random() < 0.5:
        faces = [[*np.resize(rng.permutation(numbers), FACES - 1), JOKER] for _ in range(DICE)]
    else:
        chances = rng.dirichlet([3] * size + [2])
        faces = rng.choice([*numbers, JOKER], (DICE, FACES), p=chances).tolist()
    with_xs, share = rng.choice([3, 3, int(rng.integers(DICE + 1))]), rng.uniform(0.15, 1)
    return tuple(
        tuple(f"{face}{'x' * bool(slot < with_xs and rng.random() < share)}" for face in die)
        for slot, die in enumerate(faces)
    )


def _shape(rng: Generator, size: int, scale: float) -> Shape:
    """Return a shape of random size, grown cell by cell."""
    grid = set(np.ndindex(size, size))
    cells: set[geometry.Cell] = {(size // 2, size // 2)}
    for _ in range(rng.integers(size - 1, 2 * size - 1) - (size > 3)):
        edge = sorted({n for cell in cells for n in geometry.adjacent(cell, False)} & grid - cells)
        cells.add(edge[rng.integers(len(edge))])
    rows = tuple(tuple(".#"[(r, c) in cells] for c in range(size)) for r in range(size))
    large, small = _bonuses(rng, scale * len(cells))
    return Shape.model_construct(grid=rows, large=large, small=small)


def _points(rng: Generator, usual: float) -> int:
    return min(round(usual * rng.lognormal(0, 0.6)), 100)


def _bonuses(rng: Generator, usual: float) -> tuple[int, int]:
    large = _points(rng, usual)
    return large, round(large * rng.beta(2, 2))
