"""Join a batch of afterstates into one graph for `GeneralNetwork`."""

from typing import NamedTuple

import numpy as np

from ....game.arrays import Floats, Ints, Records, Struct, field
from ....game.compiled import count, inline, kernel, local
from ....game.compiled_sheets import Rules, SheetRules
from ....game.rules import outcome, side_after
from ....game.scoring import best_other
from ....game.sheets.geometry import SPACES
from ....game.state import State, States
from ..stages import LAST_STAGE, rivals_sets_to_go, stage_of
from .features import (
    CONTEXT_RECORD,
    GROUP,
    MISSING,
    READING,
    SPACE,
    TERMS,
    Context,
    Reading,
    Terms,
    ceiling,
    group_weight,
    list_context,
    list_group,
    list_head,
    list_space,
    neighbours_row,
    read_context,
    read_round,
)
from .groups import group_count, list_missing, side_board, stranded

# A batch has one list of links for each sum that the network computes. The sources of a group or a
# space are the rows of its table, followed by each afterstate's context. A space's sources end
# with the groups' messages.
INTO_CONTEXT, INTO_GROUPS, INTO_SPACES, INTO_HEAD, SUM_OF_GROUPS, SUM_OF_SPACES = range(6)
LISTS = 6
MAX_LINKS = 1400  # One afterstate adds at most 1,100 messages, and 5 terms a space, to a list.

_GROUP_ROWS, _SPACE_ROWS = GROUP.rows, SPACE.rows


class Link(Struct):
    """An edge that adds `weight` times row `source` of one array to row `target` of another."""

    target: int = field(np.int32)
    source: int = field(np.int32)
    weight: float = field(np.float32)


class Graphs(NamedTuple):
    """A batch of afterstates as one graph.

    Attributes:
        links: The lists of `Link`s, of shape (LISTS, room).
        lengths: The length of each list. The last two are also the numbers of groups and spaces.
        leads: Each afterstate's lead in points.
        units: Each afterstate's `Reading.unit`.
        stages: Each afterstate's stage.
        bounds: The least and the most by which each lead can still change, as (2, afterstates).
    """

    links: Records
    lengths: Ints
    leads: Floats
    units: Floats
    stages: Ints
    bounds: Floats


@kernel
def fill_graphs(
    sheet_rules: SheetRules, states: States, seats: Ints, fresh: Ints, out: Graphs
) -> None:
    """Write the graph of these afterstates into `out`."""
    reading, terms = local(READING), local(TERMS)
    out.lengths[:] = 0
    for sample in range(len(states)):
        state, seat = states[sample], seats[sample]
        rules = sheet_rules[state.sheet]
        read_round(rules, state, seat, reading, terms)
        _link_terms(out, INTO_HEAD, sample, terms)
        _add_afterstate(rules, state, seat, fresh[sample], reading, sample, out)


@inline
def _add_afterstate(
    rules: Rules, state: State, seat: int, fresh: int, reading: Reading, sample: int, out: Graphs
) -> None:
    goals, _, points = outcome(rules, state, seat, fresh, reading.taken)
    free, side = reading.free & ~fresh, side_after(rules, state.sides[seat], fresh)
    to_beat, terms, context = best_other(rules, state, seat), local(TERMS), local(CONTEXT_RECORD)
    lead, stage = (
        points - to_beat,
        stage_of(rules, state, goals, rivals_sets_to_go(rules, state, seat)),
    )
    most = points if stage == LAST_STAGE else ceiling(rules, state, seat, reading, fresh, side)
    out.leads[sample], out.units[sample], out.stages[sample] = lead, reading.unit, stage
    out.bounds[0, sample], out.bounds[1, sample] = to_beat - reading.rivals_ceiling, most - points
    read_context(rules, state, free, goals, side, context)
    list_context(rules, state, seat, reading, context, terms)
    _link_terms(out, INTO_CONTEXT, sample, terms)
    list_head(rules, free, goals, side, lead / reading.unit, terms)
    _link_terms(out, INTO_HEAD, sample, terms)
    _add_groups(rules, reading, free, goals, context, sample, out)
    free &= ~stranded(rules, free, side)
    for space in range(SPACES):
        if (free >> space) & 1:
            node, there = out.lengths[SUM_OF_SPACES], (~side_board(side) >> space) & 1
            list_space(rules, reading, side, space, terms)
            _link_terms(out, INTO_SPACES, node, terms)
            _link(out, INTO_SPACES, node, neighbours_row(rules, free, side, space), 1.0)
            _link(out, INTO_SPACES, node, _SPACE_ROWS + sample, 1.0)
            _link(out, SUM_OF_SPACES, 2 * sample + there, node, 1.0)


@inline
def _add_groups(
    rules: Rules,
    reading: Reading,
    free: int,
    goals: int,
    context: Context,
    sample: int,
    out: Graphs,
) -> None:
    """Add an afterstate's groups. Its spaces must be added next, in the order of their numbers."""
    missing, terms = local(MISSING).boards, local(TERMS)
    first_space, first_message = out.lengths[SUM_OF_SPACES], _SPACE_ROWS + len(out.leads)
    list_missing(rules, free, reading.blocked, goals, context.side, missing)
    free &= ~stranded(rules, free, context.side)
    for group in range(group_count(rules)):
        board = missing[group]
        if board:
            node = out.lengths[SUM_OF_GROUPS]
            recipients = list_group(rules, reading, context, group, board, terms) & free
            _link_terms(out, INTO_GROUPS, node, terms)
            _link(out, INTO_GROUPS, node, _GROUP_ROWS + sample, 1.0)
            _link(out, SUM_OF_GROUPS, sample, node, group_weight(rules, reading, group, board))
            while recipients:
                earlier = count(free & ((recipients & -recipients) - 1))
                _link(out, INTO_SPACES, first_space + earlier, first_message + node, 1.0)
                recipients &= recipients - 1


@inline
def _link(out: Graphs, which: int, target: int, source: int, weight: float) -> None:
    link = out.links[which, out.lengths[which]]
    link.target, link.source, link.weight = target, source, weight
    out.lengths[which] += 1


@inline
def _link_terms(out: Graphs, which: int, target: int, terms: Terms) -> None:
    for term in range(terms.count):
        _link(out, which, target, terms.rows[term], terms.weights[term])
