"""What an afterstate is worth: its points, its exact value, or what a network has learnt.

The round search asks only `judge_all`, so the three agents that use it differ only here.
"""

import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...envs.compiled import count, inline, kernel, lowest, spliced, vectorised
from ...envs.game.rules import claimed, ends_game, outcome, side_after
from ...envs.game.scoring import best_other
from ...envs.game.setting import Setting
from ...envs.game.state import NOTHING, Array, Rules, State
from ...envs.sheets.geometry import SIDE, WIDTH
from ...formats.errors import InputError
from .patterns import (
    LAST_STAGE,
    MAX_FEATURES,
    MAX_GROUPS,
    OWN,
    STAGES,
    Layout,
    lacking,
    layout_for,
    list_features,
    rivals_sets_to_go,
    shape_group,
    stage_of,
)

POINTS, EXACT, LEARNT = range(3)
PER_MARK = 1e-5  # breaks ties; three of them are less than any gap between expected points
MAX_WIDTH = 1024

# Against rivals, a learnt value is the chance to win in percent, plus a little for the margin.
PER_WIN = 100.0
PER_POINT = 0.5
POINT_SCALE = 10.0  # the network reads and writes points in tens
DRAGGING = 5.0  # the least that it costs to pass up a safe win
NEVER = 1 << 30

# Hidden layers for the afterstates on one path of marks. Each is its parent's plus a few rows.
PATH = np.dtype(
    [
        ("hidden", np.float32, (4, MAX_WIDTH)),
        ("fresh", np.int64, 4),
        ("features", np.int32, (4, MAX_FEATURES + 1)),
        ("lacks", np.int8, (4, MAX_GROUPS)),
    ],
    align=True,
)
Path = Any


class Judge(NamedTuple):
    kind: int
    identity: int  # tells this judge's remembered values from any other's
    exact: Array  # float64, by `exact_index`
    layout: Array
    rows: Array  # float32 (features, width): the first layer
    lead: Array  # float32 (width,): its row for the lead in points
    heads: Array  # float32 (stages, 2, width + 1): the last layer and its bias
    safe_lead: int = NEVER  # it ends the game when it can do so this far ahead


def points_judge(setting: Setting) -> Judge:
    rows, lead, heads = (np.zeros((0,) * dimensions, np.float32) for dimensions in (2, 1, 3))
    return Judge(POINTS, secrets.randbits(62), np.zeros(0), layout_for(setting), rows, lead, heads)


def exact_judge(setting: Setting, values: Array) -> Judge:
    return points_judge(setting)._replace(kind=EXACT, exact=values)


def learnt_judge(setting: Setting, arrays: Mapping[str, Array], source: str) -> Judge:
    """A judge with the weights of a `ValueNetwork`. Kernels check no bounds, so this does."""
    width, features = np.size(arrays.get("lead", ())), layout_for(setting)["size"][0]
    head = 2, width + 1
    shapes = {
        "rows": (features, width),
        "lead": (width,),
        "head": head,
        "stage_heads": (STAGES, *head),
    }
    if shapes != {name: array.shape for name, array in arrays.items()} or width > MAX_WIDTH:
        raise InputError(f"{source}: its weights do not fit a value network for {setting}")
    rows, lead, shared, by_stage = (np.ascontiguousarray(arrays[n], np.float32) for n in shapes)
    return points_judge(setting)._replace(
        kind=LEARNT, rows=rows, lead=lead, heads=shared + by_stage
    )


@inline
def exact_index(round_: int, side: int, marks: int) -> int:
    """Numbers the positions of a solo game on a sheet of up to 3 x 3, at the start of a round."""
    index = 2 * round_ + side
    for row in range(6):
        index = index << 3 | marks >> SIDE * (row // 3) + WIDTH * (row % 3) & 0b111
    return index


@spliced
def judge_all(
    rules: Rules, judge: Judge, path: Path, state: State, seat: int, freshes: Array, out: Array
) -> None:
    """The worth to `seat` of ending this round with each board of `freshes`."""
    if judge.kind == LEARNT:
        _judge_by_network(rules, judge, path, state, seat, freshes, out)
        return
    taken = claimed(state)
    for index, fresh in enumerate(freshes):
        goals, _, points = outcome(rules, state, seat, fresh, taken)
        if judge.kind == POINTS:
            out[index] = points + PER_MARK * count(fresh)
        elif ends_game(rules, state, goals):
            out[index] = points
        else:
            side = side_after(rules, state.sides[seat], fresh)
            out[index] = judge.exact[exact_index(state.round + 1, side, state.marks[seat] | fresh)]


@vectorised
def _judge_by_network(
    rules: Rules, judge: Judge, path: Path, state: State, seat: int, freshes: Array, out: Array
) -> None:
    """`ValueNetwork.forward`, mark by mark. It is fastest if each board extends a recent one."""
    layout, taken, marks = judge.layout[0], claimed(state), state.marks[seat]
    to_beat, to_go = best_other(rules, state, seat), rivals_sets_to_go(rules, state, seat)
    side, depth, safe_win = NOTHING, 0, np.inf
    for index, fresh in enumerate(freshes):
        if side != side_after(rules, state.sides[seat], fresh):
            side, depth = side_after(rules, state.sides[seat], fresh), 0
            _start_path(rules, layout, judge.rows, path, state, seat, side)
        while path.fresh[depth] & ~fresh:
            depth -= 1
        while path.fresh[depth] != fresh:
            space = lowest(fresh & ~path.fresh[depth])
            _extend_path(rules, layout, judge.rows, path, depth, marks, space)
            depth += 1
        goals, _, points = outcome(rules, state, seat, fresh, taken)
        stage = stage_of(rules, state, goals, to_go)
        out[index] = worth(rules, judge, path.hidden[depth], points - to_beat, stage)
        if stage == LAST_STAGE and points - to_beat >= judge.safe_lead:
            safe_win = min(safe_win, out[index])
    if safe_win < np.inf:
        _prefer_safe_wins(rules, judge, state, seat, freshes, out, safe_win)


@kernel
def _prefer_safe_wins(
    rules: Rules, judge: Judge, state: State, seat: int, freshes: Array, out: Array, least: float
) -> None:
    """Move all other afterstates below the `least` worth of a safe win, keeping their order.

    Left to its values, an agent would drag a won game out to the round limit for the margin.
    """
    needed, top = best_other(rules, state, seat) + judge.safe_lead, -np.inf
    for lowering in (False, True):
        for index, fresh in enumerate(freshes):
            goals, _, points = outcome(rules, state, seat, fresh, claimed(state))
            if points < needed or not ends_game(rules, state, goals):
                top = max(top, out[index])
                out[index] -= lowering * max(top - least + DRAGGING, 0.0)


@inline
def sum_rows(rows: Array, features: Array, hidden: Array) -> None:
    for unit in range(rows.shape[1]):
        hidden[unit] = 0
    for feature in features:
        for unit in range(rows.shape[1]):
            hidden[unit] += rows[feature, unit]


@spliced
def _start_path(
    rules: Rules, layout: Layout, rows: Array, path: Path, state: State, seat: int, side: int
) -> None:
    list_features(rules, layout, state, seat, 0, side, path.features[0])
    sum_rows(rows, path.features[0, : layout.active], path.hidden[0])
    path.fresh[0] = 0
    for goal in range(rules.sets, rules.goals):
        for face in range(2):
            group = shape_group(rules, layout, OWN, goal, face)
            path.lacks[0, group] = lacking(rules, goal, face, state.marks[seat])


@inline
def _extend_path(
    rules: Rules, layout: Layout, rows: Array, path: Path, depth: int, marks: int, space: int
) -> None:
    """Fill in step `depth + 1` of the path: step `depth` with one more mark."""
    path.fresh[depth + 1] = path.fresh[depth] | 1 << space
    features, hidden = path.features[depth + 1], path.hidden[depth + 1]
    for group in range(MAX_GROUPS):
        features[group] = path.features[depth, group]
        path.lacks[depth + 1, group] = path.lacks[depth, group]
    groups, digits = layout.groups_of[OWN, space], layout.digits[OWN, space]
    row, column = features[groups[0]], features[groups[1]]  # every space has these two
    new_row, new_column, parent = row + digits[0], column + digits[1], path.hidden[depth]
    features[groups[0]], features[groups[1]] = new_row, new_column
    for unit in range(rows.shape[1]):
        change = rows[new_row, unit] - rows[row, unit] + rows[new_column, unit] - rows[column, unit]
        hidden[unit] = parent[unit] + change
    entry = 2
    while groups[entry] != NOTHING:
        _shift(rows, hidden, features, groups[entry], digits[entry])
        entry += 1
    for goal in range(rules.sets, rules.goals):
        group = shape_group(rules, layout, OWN, goal, space // SIDE)
        before = path.lacks[depth, group]
        if before:
            lacks = lacking(rules, goal, space // SIDE, marks | path.fresh[depth + 1])
            if lacks != before:
                path.lacks[depth + 1, group] = lacks
                _shift(rows, hidden, features, group, lacks - before)


@inline
def _shift(rows: Array, hidden: Array, features: Array, group: int, by: int) -> None:
    old, new = features[group], features[group] + by
    features[group] = new
    for unit in range(rows.shape[1]):
        hidden[unit] += rows[new, unit] - rows[old, unit]


@inline
def worth(rules: Rules, judge: Judge, hidden: Array, lead: int, stage: int) -> float:
    """The rest of the network, from the sum of an afterstate's rows."""
    solo, width = rules.players == 1, len(judge.lead)
    if solo and stage == LAST_STAGE:
        return float(lead)
    head, zero = judge.heads[stage], np.float32(0)
    tens = zero if solo else np.float32(lead / POINT_SCALE)
    to_come, spread = head[0, width], head[1, width]
    for unit in range(width):
        active = max(hidden[unit] + tens * judge.lead[unit], zero)
        to_come += active * head[0, unit]
        spread += active * head[1, unit]
    margin = lead + POINT_SCALE * to_come
    if solo:
        return margin
    chance = 0.5 + 0.5 * margin / np.sqrt(margin**2 + (POINT_SCALE * spread) ** 2 + 1.0)
    return PER_WIN * chance + PER_POINT * margin
