"""A simulation in one game's tree has three stages: `simulate`, `expand` and `backward`."""

import math

import numpy as np

from ...game.arrays import Floats, Ints, Records
from ...game.compiled import count, inline, kernel, local, lowest, mix
from ...game.compiled_sheets import Rules
from ...game.deals import IMAGINED, dealt_faces
from ...game.rules import dice_left, hide_from, legal_actions, play, roll, seats_that_can_mark
from ...game.scoring import earned
from ...game.state import DICE, EXTRA, MARK, NOTHING, OVER, SEATS, State
from .nodes import (
    CHANCE,
    DECISION,
    ROOT,
    SECRET,
    TERMINAL,
    Node,
    Options,
    Tree,
    child_at,
    hash_of,
    q_value,
)
from .selection import (
    EDGES,
    Edges,
    best_root_edge,
    drawn_edge,
    gather_edges,
    improve_policy,
    interior_edge,
)

LEAST_PRIOR = 1e-30  # This floor keeps logarithms finite and sums above zero.


@kernel
def simulate(rules: Rules, tree: Tree, game: int, options: Options, schedule: Ints) -> int:
    """Walk down from the root, and return a terminal node or a new node that needs the evaluator.

    Until `backward` counts a visit, another call takes the same path. The k-th simulations of all
    the root's actions get the same imagined dice, so luck cancels when those actions are compared.
    """
    nodes, edges = tree.nodes[game], local(EDGES)
    root = nodes[ROOT]
    visits = schedule[min(root.edges, len(schedule) - 1), root.visits - 1]
    gather_edges(nodes, root, options.gamma, edges)
    label = best_root_edge(root, options, tree.gumbel[game], edges, visits)
    index, deal = ROOT, mix(tree.keys[game], visits)
    while True:
        parent, index = index, child_at(nodes, nodes[index], label)
        if index == NOTHING:
            index = expand(rules, tree, game, parent, label, options.reward)
            if _needs_evaluator(rules, tree, game, index):
                return index
        node, state = nodes[index], tree.states[game, index]
        if node.kind == TERMINAL:
            return index
        if node.kind == CHANCE:
            label = _due_faces(rules, state, dealt_faces(deal, state.round, state.throw))
        elif node.kind == SECRET:
            label = drawn_edge(node, mix(mix(deal, IMAGINED), node.view_hash))
        else:
            label = node.next_edge


@kernel
def expand(rules: Rules, tree: Tree, game: int, parent: int, label: int, reward: int) -> int:
    """Add the child that the edge or the faces `label` lead to from `parent`; return its index."""
    nodes, states, index = tree.nodes[game], tree.states[game], tree.sizes[game]
    tree.sizes[game] += 1
    states[index] = states[parent]
    above, node, state = nodes[parent], nodes[index], states[index]
    if above.kind == CHANCE:
        roll(rules, state, label)
    else:
        play(rules, state, above.actions[label])
    describe(rules, state, node)
    node.parent, node.label, node.next_sibling = parent, label, above.first_child
    above.first_child = index
    for seat in range(rules.players):
        before = earned(rules, states[parent], seat, reward)
        node.reward[seat] = earned(rules, state, seat, reward) - before
    return index


@kernel
def backward(nodes: Records, leaf: int, players: int, options: Options) -> None:
    """Count a visit to each node from `leaf` up to the root, and recompute those nodes' values."""
    index, edges = leaf, local(EDGES)
    while index != NOTHING:
        node = nodes[index]
        node.visits += 1
        if node.kind == DECISION:
            gather_edges(nodes, node, options.gamma, edges)
            improve_policy(node, options, edges)
            node.next_edge = interior_edge(node, edges)
        _average_children(nodes, node, players, options.gamma, edges)
        index = node.parent


@kernel
def _average_children(nodes: Records, node: Node, players: int, gamma: float, edges: Edges) -> None:
    """Set a node's value to a weighted mean of its children's values.

    A decision weighs its children by the improved policy in `edges`, so trying a poor move costs it
    nothing. Its untried edges count with the evaluator's value. Other nodes weigh their children by
    visits, which follow the probabilities of the dice or of the prior.
    """
    for seat in range(players):
        node.value[seat] = node.raw_value[seat]
    index = node.first_child
    while index != NOTHING:
        child = nodes[index]
        weight = edges.policy[child.label] if node.kind == DECISION else child.visits / node.visits
        for seat in range(players):
            node.value[seat] += weight * (q_value(child, seat, gamma) - node.raw_value[seat])
        index = child.next_sibling


@kernel
def describe(rules: Rules, state: State, node: Node) -> None:
    """Make `node` an unvisited node for `state`, with no parent, children or priors yet."""
    node.kind, node.mover = _kind_of(rules, state), NOTHING
    node.parent = node.first_child = node.next_sibling = NOTHING
    node.visits = node.edges = 0
    for seat in range(SEATS):
        node.reward[seat] = node.raw_value[seat] = node.value[seat] = 0
    if node.kind == DECISION or node.kind == SECRET:
        first, bits = legal_actions(rules, state)
        node.mover, node.edges = state.seat, count(bits)
        for edge in range(node.edges):
            node.actions[edge] = first + lowest(bits)
            bits &= bits - 1


@kernel
def set_priors(node: Node, logits: Floats) -> None:
    """Set the node's priors to the softmax of its legal actions' entries in the 88 `logits`."""
    highest, total = -np.inf, 0.0
    for edge in range(node.edges):
        highest = max(highest, logits[node.actions[edge]])
    for edge in range(node.edges):
        node.priors[edge] = math.exp(logits[node.actions[edge]] - highest)
        total += node.priors[edge]
    for edge in range(node.edges):
        node.priors[edge] = max(LEAST_PRIOR, node.priors[edge] / total)


@inline
def _kind_of(rules: Rules, state: State) -> int:
    if state.phase == OVER:
        return TERMINAL
    if state.throw != NOTHING:
        return CHANCE
    marking = state.phase == MARK or state.phase == EXTRA
    return SECRET if marking and seats_that_can_mark(rules, state) & ~state.waiting else DECISION


@kernel
def _needs_evaluator(rules: Rules, tree: Tree, game: int, index: int) -> bool:
    """Return whether a new node needs the evaluator, and if so put its view in `tree.views`.

    A `SECRET` node needs only priors, so it copies those of an earlier node with the same view if
    there is one.
    """
    nodes = tree.nodes[game]
    node = nodes[index]
    if node.mover == NOTHING:
        return False
    tree.views[game] = tree.states[game, index]
    hide_from(rules, tree.views[game], node.mover)
    if node.kind == SECRET:
        node.view_hash = hash_of(tree.views, game)
        for earlier in range(index):
            twin = nodes[earlier]
            if twin.kind == SECRET and twin.view_hash == node.view_hash:
                for edge in range(node.edges):
                    node.priors[edge] = twin.priors[edge]
                return False
    return True


@inline
def _due_faces(rules: Rules, state: State, faces: int) -> int:
    """Return `faces` with 0 for each die that is not thrown, so that equal throws share a child."""
    due, kept, digit = dice_left(rules, state), 0, 1
    for slot in range(DICE):
        kept += ((due >> slot) & 1) * (faces % 6) * digit
        faces, digit = faces // 6, digit * 6
    return kept
