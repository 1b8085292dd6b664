"""The kernel of the value network for one sheet, which `best` and `td` play with."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...formats.errors import InputError
from ...game.arrays import Floats, Ints, Numbers, Records, Struct, field
from ...game.compiled import inline, local, lowest, spliced, vectorised
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, outcome, side_after
from ...game.scoring import best_other
from ...game.setup import GameSetup
from ...game.sheets.geometry import SIDE
from ...game.state import MAX_MARKS, NOTHING, State
from .objective import NO_SAFE_LEAD, prefer_safe_wins, safe_lead, value_of_margin
from .patterns import (
    MAX_FEATURES,
    MAX_GROUPS,
    OWN,
    PatternTables,
    lacking,
    list_features,
    pattern_tables,
    shape_group,
)
from .stages import LAST_STAGE, STAGES, rivals_sets_to_go, stage_of

MAX_WIDTH = 1024
POINT_SCALE = 10.0  # The network reads and writes points divided by 10.


class Learnt(NamedTuple):
    """The weights of a `ValueNetwork` as a `ValueFunction`. All its arrays hold float32."""

    identity: int
    tables: Records  # One `PatternTables`.
    rows: Floats  # (features, width): the first layer.
    lead: Floats  # (width,): the first layer's row for the lead in points.
    heads: Floats  # (stages, 2, width + 1): the last layers and their biases.
    safe_lead: int = NO_SAFE_LEAD  # The least lead at which the agent ends the game if it can.

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        _forward(rules, self, state, seat, afterstates, out)


def learnt_values(
    setup: GameSetup, arrays: Mapping[str, Numbers], takes_safe_wins: bool, source: str
) -> Learnt:
    """Check a `ValueNetwork`'s arrays, which the kernel trusts, and return its value function."""
    width, tables = np.size(arrays.get("lead", ())), pattern_tables(setup)
    head = 2, width + 1
    shapes = {
        "rows": (tables["size"][0], width),
        "lead": (width,),
        "head": head,
        "stage_heads": (STAGES, *head),
    }
    if shapes != {name: array.shape for name, array in arrays.items()} or width > MAX_WIDTH:
        raise InputError(f"{source}: its weights do not fit a value network for {setup}")
    rows, lead, shared, by_stage = (np.ascontiguousarray(arrays[n], np.float32) for n in shapes)
    safe = safe_lead(setup.rules) if takes_safe_wins and setup.players > 1 else NO_SAFE_LEAD
    return Learnt(secrets.randbits(62), tables, rows, lead, shared + by_stage, safe)


class _Path(Struct):
    """The afterstates that lead to the current one mark by mark, starting with no mark at all.

    One more mark changes few features, so each hidden layer is its parent's plus a few rows.
    """

    hidden: Floats = field(np.float32, MAX_MARKS + 1, MAX_WIDTH)
    fresh: Ints = field(np.int64, MAX_MARKS + 1)
    features: Ints = field(np.int32, MAX_MARKS + 1, MAX_FEATURES + 1)
    lacks: Ints = field(np.int8, MAX_MARKS + 1, MAX_GROUPS)  # The marks that each shape lacks.


_PATH = _Path.dtype


@vectorised
def _forward(
    rules: Rules, net: Learnt, state: State, seat: int, afterstates: Ints, out: Floats
) -> None:
    """Compute what `ValueNetwork` does, fastest if each board extends a recent one."""
    path = local(_PATH)
    tables, taken, marks = net.tables[0], claimed(state), state.marks[seat]
    to_beat, to_go = best_other(rules, state, seat), rivals_sets_to_go(rules, state, seat)
    side, depth, safe_win = NOTHING, 0, np.inf
    for index, fresh in enumerate(afterstates):
        if side != side_after(rules, state.sides[seat], fresh):
            side, depth = side_after(rules, state.sides[seat], fresh), 0
            _start_path(rules, tables, net.rows, path, state, seat, side)
        while path.fresh[depth] & ~fresh:
            depth -= 1
        while path.fresh[depth] != fresh:
            space = lowest(fresh & ~path.fresh[depth])
            _extend_path(rules, tables, net.rows, path, depth, marks, space)
            depth += 1
        goals, _, points = outcome(rules, state, seat, fresh, taken)
        stage = stage_of(rules, state, goals, to_go)
        out[index] = _output(rules, net, path.hidden[depth], points - to_beat, stage)
        if stage == LAST_STAGE and points - to_beat >= net.safe_lead:
            safe_win = min(safe_win, out[index])
    if safe_win < np.inf:
        prefer_safe_wins(rules, state, seat, afterstates, out, net.safe_lead, safe_win)


@inline
def sum_rows(rows: Floats, features: Ints, hidden: Floats) -> None:
    """Write the sum of the features' rows into `hidden`."""
    for unit in range(rows.shape[1]):
        hidden[unit] = 0
    for feature in features:
        for unit in range(rows.shape[1]):
            hidden[unit] += rows[feature, unit]


@spliced
def _start_path(
    rules: Rules,
    tables: PatternTables,
    rows: Floats,
    path: _Path,
    state: State,
    seat: int,
    side: int,
) -> None:
    list_features(rules, tables, state, seat, 0, side, path.features[0])
    sum_rows(rows, path.features[0, : tables.active], path.hidden[0])
    path.fresh[0] = 0
    for goal in range(rules.sets, rules.goals):
        for face in range(2):
            group = shape_group(rules, tables, OWN, goal, face)
            path.lacks[0, group] = lacking(rules, goal, face, state.marks[seat])


@inline
def _extend_path(
    rules: Rules,
    tables: PatternTables,
    rows: Floats,
    path: _Path,
    depth: int,
    marks: int,
    space: int,
) -> None:
    """Fill in step `depth + 1` of the path, which is step `depth` with a mark on `space`."""
    path.fresh[depth + 1] = path.fresh[depth] | (1 << space)
    features, hidden = path.features[depth + 1], path.hidden[depth + 1]
    for group in range(MAX_GROUPS):
        features[group] = path.features[depth, group]
        path.lacks[depth + 1, group] = path.lacks[depth, group]
    groups, digits = tables.groups_of[OWN, space], tables.digits[OWN, space]
    row, column = features[groups[0]], features[groups[1]]  # Every space has these two groups.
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
        group = shape_group(rules, tables, OWN, goal, space // SIDE)
        before = path.lacks[depth, group]
        if before:
            lacks = lacking(rules, goal, space // SIDE, marks | path.fresh[depth + 1])
            if lacks != before:
                path.lacks[depth + 1, group] = lacks
                _shift(rows, hidden, features, group, lacks - before)


@inline
def _shift(rows: Floats, hidden: Floats, features: Ints, group: int, by: int) -> None:
    """Move a group's feature by `by`, and exchange its row in the sum `hidden`."""
    old, new = features[group], features[group] + by
    features[group] = new
    for unit in range(rows.shape[1]):
        hidden[unit] += rows[new, unit] - rows[old, unit]


@inline
def _output(rules: Rules, net: Learnt, hidden: Floats, lead: int, stage: int) -> float:
    """Return an afterstate's value, given the sum of its features' rows."""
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
