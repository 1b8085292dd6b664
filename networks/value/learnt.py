"""The value function of `td` and `best`: the network of `network.py`, as compiled code."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...formats.errors import InputError
from ...game.arrays import Floats, Ints, Numbers, Records, Struct, field
from ...game.compiled import inline, kernel, local, lowest, spliced, vectorised
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, ends_game, outcome, side_after
from ...game.scoring import best_other
from ...game.setup import GameSetup
from ...game.sheets.geometry import SIDE
from ...game.state import NOTHING, State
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

MAX_WIDTH = 1024

# Against rivals, a value is the chance to win in percent, plus a little for the margin.
PER_WIN = 100.0
PER_POINT = 0.5
POINT_SCALE = 10.0  # the network reads and writes points in tens
SAFE_WIN_GAP = 5.0  # passing up a safe win costs at least this much
NO_SAFE_LEAD = 1 << 30


class Learnt(NamedTuple):
    identity: int
    layout: Records  # one `Layout`
    rows: Floats  # float32 (features, width): the first layer
    lead: Floats  # float32 (width,): its row for the lead in points
    heads: Floats  # float32 (stages, 2, width + 1): the last layer and its bias
    safe_lead: int = NO_SAFE_LEAD  # it ends the game when it can do so this far ahead

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        _forward(rules, self, state, seat, afterstates, out)


def learnt_values(setup: GameSetup, arrays: Mapping[str, Numbers], source: str) -> Learnt:
    """From the weights of a `ValueNetwork`. Kernels check no bounds, so this does."""
    width, layout = np.size(arrays.get("lead", ())), layout_for(setup)
    head = 2, width + 1
    shapes = {
        "rows": (layout["size"][0], width),
        "lead": (width,),
        "head": head,
        "stage_heads": (STAGES, *head),
    }
    if shapes != {name: array.shape for name, array in arrays.items()} or width > MAX_WIDTH:
        raise InputError(f"{source}: its weights do not fit a value network for {setup}")
    rows, lead, shared, by_stage = (np.ascontiguousarray(arrays[n], np.float32) for n in shapes)
    return Learnt(secrets.randbits(62), layout, rows, lead, shared + by_stage)


class _Path(Struct):
    """The afterstates with 0 to 3 marks that lead to the current one.

    One more mark changes few features, so each hidden layer is its parent's plus a few rows.
    """

    hidden: Floats = field(np.float32, 4, MAX_WIDTH)
    fresh: Ints = field(np.int64, 4)
    features: Ints = field(np.int32, 4, MAX_FEATURES + 1)
    lacks: Ints = field(np.int8, 4, MAX_GROUPS)  # how many marks each shape lacks


_PATH = _Path.dtype


@vectorised
def _forward(
    rules: Rules, net: Learnt, state: State, seat: int, afterstates: Ints, out: Floats
) -> None:
    """`ValueNetwork.forward`, mark by mark. It is fastest if each board extends a recent one."""
    path = local(_PATH)
    layout, taken, marks = net.layout[0], claimed(state), state.marks[seat]
    to_beat, to_go = best_other(rules, state, seat), rivals_sets_to_go(rules, state, seat)
    side, depth, safe_win = NOTHING, 0, np.inf
    for index, fresh in enumerate(afterstates):
        if side != side_after(rules, state.sides[seat], fresh):
            side, depth = side_after(rules, state.sides[seat], fresh), 0
            _start_path(rules, layout, net.rows, path, state, seat, side)
        while path.fresh[depth] & ~fresh:
            depth -= 1
        while path.fresh[depth] != fresh:
            space = lowest(fresh & ~path.fresh[depth])
            _extend_path(rules, layout, net.rows, path, depth, marks, space)
            depth += 1
        goals, _, points = outcome(rules, state, seat, fresh, taken)
        stage = stage_of(rules, state, goals, to_go)
        out[index] = _output(rules, net, path.hidden[depth], points - to_beat, stage)
        if stage == LAST_STAGE and points - to_beat >= net.safe_lead:
            safe_win = min(safe_win, out[index])
    if safe_win < np.inf:
        prefer_safe_wins(rules, state, seat, afterstates, out, net.safe_lead, safe_win)


@inline
def safe_lead(rules: Rules) -> int:
    """More than a rival would gain from the largest bonus and two stars."""
    largest = 0
    for goal in range(rules.goals):
        largest = max(largest, rules.large[goal])
    return largest + 2 * rules.star + 1


@kernel
def prefer_safe_wins(
    rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats, lead: int, least: float
) -> None:
    """Move all other afterstates below the `least` value of a safe win, keeping their order.

    A safe win ends the game at least `lead` points ahead. Left to its values, an agent would drag
    a won game out to the round limit for the margin.
    """
    needed, top = best_other(rules, state, seat) + lead, -np.inf
    for index, fresh in enumerate(afterstates):
        if not _ends_with(rules, state, seat, fresh, needed):
            top = max(top, out[index])
    for index, fresh in enumerate(afterstates):
        if not _ends_with(rules, state, seat, fresh, needed):
            out[index] -= max(top - least + SAFE_WIN_GAP, 0.0)


@inline
def _ends_with(rules: Rules, state: State, seat: int, fresh: int, needed: int) -> bool:
    """Whether these marks end the game with at least `needed` points."""
    goals, _, points = outcome(rules, state, seat, fresh, claimed(state))
    return points >= needed and ends_game(rules, state, goals)


@inline
def sum_rows(rows: Floats, features: Ints, hidden: Floats) -> None:
    for unit in range(rows.shape[1]):
        hidden[unit] = 0
    for feature in features:
        for unit in range(rows.shape[1]):
            hidden[unit] += rows[feature, unit]


@spliced
def _start_path(
    rules: Rules, layout: Layout, rows: Floats, path: _Path, state: State, seat: int, side: int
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
    rules: Rules, layout: Layout, rows: Floats, path: _Path, depth: int, marks: int, space: int
) -> None:
    """Fill in step `depth + 1` of the path: step `depth` with one more mark."""
    path.fresh[depth + 1] = path.fresh[depth] | (1 << space)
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
def _shift(rows: Floats, hidden: Floats, features: Ints, group: int, by: int) -> None:
    old, new = features[group], features[group] + by
    features[group] = new
    for unit in range(rows.shape[1]):
        hidden[unit] += rows[new, unit] - rows[old, unit]


@inline
def _output(rules: Rules, net: Learnt, hidden: Floats, lead: int, stage: int) -> float:
    """The rest of the network, from the sum of an afterstate's rows."""
    solo, width = rules.players == 1, len(net.lead)
    if solo and stage == LAST_STAGE:
        return float(lead)
    head, zero = net.heads[stage], np.float32(0)
    tens = zero if solo else np.float32(lead / POINT_SCALE)
    to_come, spread = head[0, width], head[1, width]
    for unit in range(width):
        active = max(hidden[unit] + tens * net.lead[unit], zero)
        to_come += active * head[0, unit]
        spread += active * head[1, unit]
    margin = lead + POINT_SCALE * to_come
    return margin if solo else value_of_margin(margin, POINT_SCALE * spread)


@inline
def value_of_margin(margin: float, spread: float) -> float:
    """The value against rivals, from the expected final margin and how far off that may be."""
    chance = 0.5 + 0.5 * margin / np.sqrt(margin**2 + spread**2 + 1.0)
    return PER_WIN * chance + PER_POINT * margin
