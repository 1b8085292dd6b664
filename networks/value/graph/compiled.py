"""The kernel of the value network for any sheet, which the round search plays with."""

from typing import Any

import numpy as np

from ....game.arrays import Floats, Ints, Struct, field
from ....game.compiled import inline, kernel, local, lowest
from ....game.compiled.vectors import LANES, Vector, dot, load, relu, store, zeros
from ....game.compiled_sheets import Rules
from ....game.rules import outcome, side_after
from ....game.scoring import best_other
from ....game.sheets.geometry import SPACES
from ....game.state import NOTHING, State
from ..objective import NO_SAFE_LEAD, prefer_safe_wins, safe_lead, value_of_margin
from ..stages import LAST_STAGE, STAGES, rivals_sets_to_go, stage_of
from .features import (
    CONTEXT,
    CONTEXT_RECORD,
    GROUP,
    HEAD,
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
from .groups import MAX_GROUPS, group_count, list_missing, side_board, stranded

HALVES = 2  # The width of the head's hidden layer, in vectors.
SUM_SCALE = 0.2  # Brings the three sums that the head reads to a size near 1.
OUTPUT_SCALE = 2.0  # An output of 1, in multiples of `Reading.unit` points.
# The context has a table for the groups, one for the spaces, and one for each half of the head.
FOR_GROUPS, FOR_SPACES, FOR_HEAD = range(3)

_BEND = 0.1  # A larger value makes the corners of `bounded` rounder.
_MEMO = 256


class Parameters(Struct):
    """The network's weights. Each matrix is indexed by its input, and then by its output.

    The last layer predicts the points to come and their spread. It is the sum of `output` and of
    the part of `stage_outputs` for the game's stage, which says how near the end of the game is.
    """

    context: Floats = field(np.float32, FOR_HEAD + HALVES, CONTEXT.rows, LANES)
    group: Floats = field(np.float32, GROUP.rows, LANES)
    message: Floats = field(np.float32, LANES, LANES)
    space: Floats = field(np.float32, SPACE.rows, LANES)
    head: Floats = field(np.float32, HALVES, HEAD.rows, LANES)
    sums: Floats = field(np.float32, HALVES, 3 * LANES, LANES)
    output: Floats = field(np.float32, 2, HALVES, LANES)
    stage_outputs: Floats = field(np.float32, STAGES, 2, HALVES, LANES)
    stage_biases: Floats = field(np.float32, STAGES, 2)


SHAPES = {name: Parameters.dtype[name].shape for name in Parameters.dtype.names or ()}


class _Graph(Struct):
    """The network's activations for the latest afterstate. The next one changes only a few groups.

    Attributes:
        rivals: What the rivals add to the head's hidden layer.
        inboxes: The sum of each space's own terms and the messages that it received.
        sums: The sums over the current side's spaces, the other side's spaces, and the messages.
        hidden: The hidden layer of the group whose message is being computed.
        memo: Recent messages, found by a hash of their entry in `memo_keys`.
    """

    context: Floats = field(np.float32, FOR_HEAD + HALVES, LANES)
    rivals: Floats = field(np.float32, HALVES, LANES)
    inboxes: Floats = field(np.float32, SPACES, LANES)
    messages: Floats = field(np.float32, MAX_GROUPS, LANES)
    sums: Floats = field(np.float32, 3, LANES)
    hidden: Floats = field(np.float32, 1, LANES)
    memo: Floats = field(np.float32, _MEMO, LANES)
    memo_keys: Ints = field(np.int64, _MEMO)
    memo_recipients: Ints = field(np.int64, _MEMO)
    missing: Ints = field(np.int64, MAX_GROUPS)
    recipients: Ints = field(np.int64, MAX_GROUPS)
    weights: Floats = field(np.float32, MAX_GROUPS)


_GRAPH = _Graph.dtype


@kernel
def forward(
    rules: Rules,
    net: Parameters,
    takes_safe_wins: bool,
    state: State,
    seat: int,
    afterstates: Ints,
    out: Floats,
) -> None:
    """Compute what `GeneralNetwork` does, fastest if each board resembles the last."""
    graph, reading, terms = local(_GRAPH), local(READING), local(TERMS)
    read_round(rules, state, seat, reading, terms)
    for half in range(HALVES):
        store(graph.rivals, half, _sum_terms(net.head[half], terms))
    to_beat, rivals_to_go = best_other(rules, state, seat), rivals_sets_to_go(rules, state, seat)
    safe, safe_win = safe_lead(rules) if takes_safe_wins else NO_SAFE_LEAD, np.inf
    context, started = local(CONTEXT_RECORD), NOTHING
    for index, fresh in enumerate(afterstates):
        goals, _, points = outcome(rules, state, seat, fresh, reading.taken)
        lead, stage = points - to_beat, stage_of(rules, state, goals, rivals_to_go)
        if rules.players == 1 and stage == LAST_STAGE:
            out[index] = lead
            continue
        free, side = reading.free & ~fresh, side_after(rules, state.sides[seat], fresh)
        key = read_context(rules, state, free, goals, side, context)
        if key != started:
            started = key
            list_context(rules, state, seat, reading, context, terms)
            _start_graph(rules, net, reading, side, terms, graph)
        _update_groups(rules, net, reading, free, goals, context, graph)
        _sum_spaces(rules, net, free & ~stranded(rules, free, side), side, graph)
        list_head(rules, free, goals, side, lead / reading.unit, terms)
        to_come, spread = _head(net, graph, terms, stage)
        most = points if stage == LAST_STAGE else ceiling(rules, state, seat, reading, fresh, side)
        scale, least = OUTPUT_SCALE * reading.unit, to_beat - reading.rivals_ceiling
        margin = out[index] = lead + scale * _bounded(
            to_come, least / scale, (most - points) / scale
        )
        if rules.players > 1:
            out[index] = value_of_margin(margin, scale * spread)
            if stage == LAST_STAGE and lead >= safe:
                safe_win = min(safe_win, out[index])
    if safe_win < np.inf:
        prefer_safe_wins(rules, state, seat, afterstates, out, safe, safe_win)


def bounded(value: Any, low: Any, high: Any) -> Any:
    """Clamp a number or a tensor smoothly, so that values beyond the bounds keep their order."""
    above_low, above_high = value - low, value - high
    return (low + high + (above_low**2 + _BEND) ** 0.5 - (above_high**2 + _BEND) ** 0.5) / 2


_bounded = inline(bounded)


@inline
def _sum_terms(table: Floats, terms: Terms) -> Vector:
    total = zeros()
    for term in range(terms.count):
        total = total + terms.weights[term] * load(table, terms.rows[term])
    return total


@inline
def _times(inputs: Floats, matrix: Floats) -> Vector:
    """Multiply `inputs`, read as one row, by a matrix. Four sums keep the processor busy."""
    a = b = c = d = zeros()
    for vector in range(len(inputs)):
        for lane in range(0, LANES, 4):
            row = LANES * vector + lane
            a = a + inputs[vector, lane] * load(matrix, row)
            b = b + inputs[vector, lane + 1] * load(matrix, row + 1)
            c = c + inputs[vector, lane + 2] * load(matrix, row + 2)
            d = d + inputs[vector, lane + 3] * load(matrix, row + 3)
    return (a + b) + (c + d)


@kernel
def _start_graph(
    rules: Rules, net: Parameters, reading: Reading, side: int, context: Terms, graph: _Graph
) -> None:
    """Reset the activations for a new context, as they are before any group sends a message."""
    for table in range(FOR_HEAD + HALVES):
        store(graph.context, table, _sum_terms(net.context[table], context))
    spaces, terms = reading.free, local(TERMS)
    while spaces:
        space, spaces = lowest(spaces), spaces & (spaces - 1)
        list_space(rules, reading, side, space, terms)
        store(graph.inboxes, space, load(graph.context, FOR_SPACES) + _sum_terms(net.space, terms))
    store(graph.sums, 2, zeros())
    graph.missing[:] = graph.memo_keys[:] = 0


@kernel
def _update_groups(
    rules: Rules,
    net: Parameters,
    reading: Reading,
    free: int,
    goals: int,
    context: Context,
    graph: _Graph,
) -> None:
    """Replace the message of each group that has changed."""
    missing, changed = local(MISSING).boards, 0
    list_missing(rules, free, reading.blocked, goals, context.side, missing)
    for group in range(group_count(rules)):
        changed |= (missing[group] != graph.missing[group]) << group
    while changed:
        group, changed = lowest(changed), changed & (changed - 1)
        if graph.missing[group]:
            _send(graph, group, zeros() - load(graph.messages, group))
        board = graph.missing[group] = missing[group]
        if board:
            slot = _remember(rules, net, reading, context, group, board, graph)
            graph.recipients[group] = graph.memo_recipients[slot] & reading.free
            graph.weights[group] = group_weight(rules, reading, group, board)
            store(graph.messages, group, load(graph.memo, slot))
            _send(graph, group, load(graph.memo, slot))


@inline
def _remember(
    rules: Rules,
    net: Parameters,
    reading: Reading,
    context: Context,
    group: int,
    missing: int,
    graph: _Graph,
) -> int:
    """Return the memo's slot for a group's message, and compute the message if it is not there."""
    key = (group << SPACES) | missing
    slot = ((key * 0x2545F4914F6CDD1D) >> 56) & (_MEMO - 1)
    if graph.memo_keys[slot] != key:
        terms, graph.memo_keys[slot] = local(TERMS), key
        graph.memo_recipients[slot] = list_group(rules, reading, context, group, missing, terms)
        store(graph.hidden, 0, relu(load(graph.context, FOR_GROUPS) + _sum_terms(net.group, terms)))
        store(graph.memo, slot, _times(graph.hidden, net.message))
    return slot


@inline
def _send(graph: _Graph, group: int, message: Vector) -> None:
    store(graph.sums, 2, load(graph.sums, 2) + graph.weights[group] * message)
    spaces = graph.recipients[group]
    while spaces:
        space, spaces = lowest(spaces), spaces & (spaces - 1)
        store(graph.inboxes, space, load(graph.inboxes, space) + message)


@inline
def _sum_spaces(rules: Rules, net: Parameters, free: int, side: int, graph: _Graph) -> None:
    for there in range(2):
        total, spaces = zeros(), free & side_board(side ^ there)
        while spaces:
            space, spaces = lowest(spaces), spaces & (spaces - 1)
            neighbours = load(net.space, neighbours_row(rules, free, side, space))
            total = total + relu(load(graph.inboxes, space) + neighbours)
        store(graph.sums, there, total)


@inline
def _head(net: Parameters, graph: _Graph, terms: Terms, stage: int) -> tuple[float, float]:
    to_come, spread = net.stage_biases[stage, 0], net.stage_biases[stage, 1]
    shared, own = net.output, net.stage_outputs[stage]
    for half in range(HALVES):
        known = load(graph.context, FOR_HEAD + half) + load(graph.rivals, half)
        sums = SUM_SCALE * _times(graph.sums, net.sums[half])
        hidden = relu(known + _sum_terms(net.head[half], terms) + sums)
        to_come += dot(hidden, load(shared[0], half) + load(own[0], half))
        spread += dot(hidden, load(shared[1], half) + load(own[1], half))
    return to_come, spread
