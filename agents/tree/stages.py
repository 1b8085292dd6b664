"""The three stages of a simulation: `simulate`, `expand` and `backward`."""

from ...game.arrays import Ints, Records
from ...game.compiled import count, inline, local, mix
from ...game.compiled_sheets import Rules, seats_of
from ...game.deals import IMAGINED, dealt_faces
from ...game.rules import dice_left, hide_from, legal_actions, play, roll, seats_that_can_mark
from ...game.scoring import earned
from ...game.state import DICE, EXTRA, MARK, NOTHING, OVER, SEATS, State, States
from .nodes import (
    CHANCE,
    DECISION,
    ROOT,
    SECRET,
    TERMINAL,
    Edges,
    Node,
    Options,
    Root,
    Trees,
    action_at,
    child_at,
    hash_of,
    prefetch,
    q_value,
)
from .selection import (
    best_root_edge,
    drawn_edge,
    gather_edges,
    improve_policy,
    interior_edge,
    softmax_priors,
    update_edge,
)

_EDGES, _NODE = Edges.dtype, Node.dtype


@inline
def simulate(
    rules: Rules,
    trees: Trees,
    game: int,
    start: int,
    options: Options,
    schedule: Ints,
    view: States,
) -> int:
    """Walk down from `start`, and return a terminal node or a new node that needs the evaluator.

    The new node's state, as its mover knows it, is written to `view[0]`. The k-th simulations of
    all the root's actions get the same imagined dice, so luck cancels when those are compared.
    """
    nodes, states, root = trees.nodes[game], trees.states[game], trees.roots[game]
    visits = schedule[min(nodes[ROOT].edges, len(schedule) - 1), nodes[ROOT].visits - 1]
    parent, index, label, deal = ROOT, start, NOTHING, mix(root.key, visits)
    if start == ROOT:
        label = best_root_edge(nodes[ROOT], root, options, trees.root_edges[game], visits)
        index = root.children[label]
    while True:
        if index == NOTHING:
            index = root.size
            root.size += 1
            expand(rules, nodes, states, parent, label, index, options.reward)
            if parent == ROOT:
                root.children[label] = index
            if _needs_evaluator(rules, nodes, states, root, index, view):
                return index
        node, state = nodes[index], states[index]
        prefetch(node, 2)
        prefetch(state, 3)
        if node.kind == TERMINAL:
            return index
        if node.kind == CHANCE:
            label = _due_faces(rules, state, dealt_faces(deal, state.round, state.throw))
        elif node.kind == SECRET:
            label = drawn_edge(node, mix(mix(deal, IMAGINED), node.view_hash))
        else:
            if node.next_edge == NOTHING:  # Most leaves are never passed, and need no priors.
                softmax_priors(node)
            label = node.next_edge
        parent, index = index, child_at(nodes, node, label)


@inline
def expand(
    rules: Rules, nodes: Records, states: States, parent: int, label: int, index: int, reward: int
) -> None:
    """Add the child that the edge or the faces `label` lead to from `parent`, at `index`."""
    states[index] = states[parent]
    above, node, state = nodes[parent], nodes[index], states[index]
    if above.kind == CHANCE:
        roll(rules, state, label)
    else:
        play(rules, state, action_at(above, label))
    describe(rules, state, node)
    node.parent, node.label, node.next_sibling = parent, label, above.first_child
    above.first_child = index
    if state.round != states[parent].round or state.phase == OVER:  # Only a round's end pays.
        for seat in seats_of(rules):
            before = earned(rules, states[parent], seat, reward)
            node.reward[seat] = earned(rules, state, seat, reward) - before


@inline
def backward(trees: Trees, game: int, leaf: int, options: Options) -> None:
    """Count a visit to each node from `leaf` up to the root, and update the values between them."""
    nodes, edges = trees.nodes[game], local(_EDGES)
    node = nodes[leaf]
    node.visits += 1
    while node.parent > ROOT:
        node = nodes[node.parent]
        node.visits += 1
        if node.kind == DECISION:
            gather_edges(nodes, node, options.gamma, edges)
            improve_policy(node, options, edges)
            node.next_edge = interior_edge(node, edges)
        _average_children(nodes, node, options.gamma, edges)
    nodes[ROOT].visits += 1
    update_edge(nodes[ROOT], node, options.gamma, trees.root_edges[game])


@inline
def _average_children(nodes: Records, node: Node, gamma: float, edges: Edges) -> None:
    """Set a node's value to a weighted mean of its children's values.

    A decision weighs its children by the improved policy in `edges`, so trying a poor move costs it
    nothing. Its untried edges count with the evaluator's value. Other nodes weigh their children by
    visits, which follow the probabilities of the dice or of the prior.
    """
    own, index = local(_NODE), node.first_child  # A local copy stays in the CPU's registers.
    for seat in range(SEATS):
        own.value[seat] = own.raw_value[seat] = node.raw_value[seat] if node.kind == DECISION else 0
    while index >= 0:
        child = nodes[index]
        weight = edges.policy[child.label] if node.kind == DECISION else child.visits / node.visits
        for seat in range(SEATS):
            own.value[seat] += weight * (q_value(child, seat, gamma) - own.raw_value[seat])
        index = child.next_sibling
    for seat in range(SEATS):
        node.value[seat] = own.value[seat]


@inline
def describe(rules: Rules, state: State, node: Node) -> None:
    """Make `node` an unvisited node for `state`, with no parent, children or priors yet."""
    node.kind, node.mover = _kind_of(rules, state), NOTHING
    node.parent = node.first_child = node.next_sibling = node.next_edge = NOTHING
    node.visits = node.edges = 0
    for seat in range(SEATS):
        node.reward[seat] = node.raw_value[seat] = node.value[seat] = 0
    if node.kind == DECISION or node.kind == SECRET:
        node.first_action, node.legal = legal_actions(rules, state)
        node.mover, node.edges = state.seat, count(node.legal)


@inline
def _kind_of(rules: Rules, state: State) -> int:
    if state.phase == OVER:
        return TERMINAL
    if state.throw != NOTHING:
        return CHANCE
    marking = state.phase == MARK or state.phase == EXTRA
    return SECRET if marking and seats_that_can_mark(rules, state) & ~state.waiting else DECISION


@inline
def _needs_evaluator(
    rules: Rules, nodes: Records, states: States, root: Root, index: int, view: States
) -> bool:
    """Return whether a new node needs the evaluator, and if so put its view in `view[0]`.

    A `SECRET` node needs only priors, so it copies those of an earlier node with the same view if
    there is one.
    """
    node = nodes[index]
    if node.mover == NOTHING:
        return False
    view[0] = states[index]
    hide_from(rules, view[0], node.mover)
    if node.kind == SECRET:
        node.view_hash, older = hash_of(view, 0), root.newest_secret
        while older >= 0:
            twin = nodes[older]
            if twin.view_hash == node.view_hash:
                for edge in range(node.edges):
                    node.priors[edge] = twin.priors[edge]
                return False
            older = twin.older_secret
        node.older_secret, root.newest_secret = root.newest_secret, index
    return True


@inline
def _due_faces(rules: Rules, state: State, faces: int) -> int:
    """Return `faces` with 0 for each die that is not thrown, so that equal throws share a child."""
    due, kept, digit = dice_left(rules, state), 0, 1
    for slot in range(DICE):
        kept += ((due >> slot) & 1) * (faces % 6) * digit
        faces, digit = faces // 6, digit * 6
    return kept
