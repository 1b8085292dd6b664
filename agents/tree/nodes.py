"""This module defines the records and arrays that make up a search tree."""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints, Records, Struct, field
from ...game.compiled import inline, mix, overlay
from ...game.state import KEEP, MAX_MARKS, NOTHING, SEATS, STATE, States

ROOT = 0
MAX_EDGES = KEEP  # The most actions are legal when every die may go on every line.

# These are the kinds of node. At a DECISION, the search chooses for the mover. A SECRET node is a
# mark that follows a rival's secret mark. Its action is drawn from the prior, which cannot see the
# secret, whereas the search's values could.
DECISION = 0
SECRET = 1
CHANCE = 2
TERMINAL = 3

_WORDS = np.dtype([("words", np.int64, (STATE.itemsize // 8,))])


class Node(Struct):
    """This record holds one node of a tree. An *edge* of a node is an index into its `actions`.

    Attributes:
        kind: `DECISION`, `SECRET`, `CHANCE` or `TERMINAL`.
        mover: The seat that moves here, or NOTHING.
        edges: The number of legal actions.
        next_edge: The edge that the next simulation takes from a `DECISION` node.
        parent: The index of the parent, or NOTHING.
        first_child: The index of the newest child, or NOTHING.
        next_sibling: The index of the parent's next older child, or NOTHING.
        label: The parent's edge that leads here, or the faces that were thrown at the parent.
        visits: The number of simulations that have passed through this node.
        view_hash: In a `SECRET` node, a hash of what the mover knows.
        reward: Each seat's reward on the step from the parent.
        raw_value: Each seat's value according to the evaluator.
        value: Each seat's value according to the search so far.
        actions: The legal actions.
        priors: The probability that the evaluator's policy gives each legal action.
    """

    kind: int = field(np.int8)
    mover: int = field(np.int8)
    edges: int = field(np.int8)
    next_edge: int = field(np.int8)
    parent: int = field(np.int32)
    first_child: int = field(np.int32)
    next_sibling: int = field(np.int32)
    label: int = field(np.int32)
    visits: int = field(np.int32)
    view_hash: int = field(np.int64)
    reward: Floats = field(np.float32, SEATS)
    raw_value: Floats = field(np.float32, SEATS)
    value: Floats = field(np.float32, SEATS)
    actions: Ints = field(np.int8, MAX_EDGES)
    priors: Floats = field(np.float32, MAX_EDGES)


class Tree(NamedTuple):
    """This class holds one tree for each of B games. The root of each is its node 0.

    Attributes:
        nodes: The `Node` records, of shape (B, N).
        states: Each node's state with every seat's marks, of shape (B, N).
        sizes: The number of nodes in use in each tree.
        leaves: Each tree's node that awaits the evaluator, or NOTHING once its search is done.
        views: The state of that node as its mover knows it.
        keys: The random key from which each tree's imagined dice are drawn.
        gumbel: The noise that is added to each root's logits, of shape (B, MAX_EDGES).
    """

    nodes: Records
    states: States
    sizes: Ints
    leaves: Ints
    views: States
    keys: Ints
    gumbel: Floats


class Options(NamedTuple):
    """This class says how to search, and which return to maximise.

    Attributes:
        simulations: The number of simulations for each move.
        considered: The largest number of actions that the root tries.
        c_scale: One unit of return is worth `(50 + most visits) * c_scale` logits.
        reward: The kind of reward, as a code from `scoring.reward_code`.
        gamma: The factor by which each of a seat's own later decisions discounts its return.
    """

    simulations: int
    considered: int
    c_scale: float
    reward: int
    gamma: float = 1.0


def capacity(simulations: int, players: int) -> int:
    """Return the most nodes that a tree can need.

    A simulation adds a leaf, up to two throws, and up to `MAX_MARKS` marks for each rival.
    """
    return 1 + (1 + 2 + MAX_MARKS * (players - 1)) * simulations


def empty_tree(views: States, nodes: int, gumbel: Floats) -> Tree:
    """Return trees with room for `nodes` nodes each, whose roots will hold `views`."""
    games = len(views)
    sizes, leaves, keys = np.zeros((3, games), np.int64)
    room = (np.empty((games, nodes), dtype) for dtype in (Node.dtype, STATE))
    return Tree(next(room), next(room), sizes, leaves, views.copy(), keys, gumbel)


@inline
def child_at(nodes: Records, node: Node, label: int) -> int:
    """Return the index of the child with this label, or NOTHING. `nodes` is one game's tree."""
    child = node.first_child
    while child != NOTHING and nodes[child].label != label:
        child = nodes[child].next_sibling
    return child


@inline
def q_value(child: Node, seat: int, gamma: float) -> float:
    """Return what the step to `child` is worth to `seat`: its reward plus the value after it."""
    return child.reward[seat] + child.value[seat] * (gamma if seat == child.mover else 1.0)


@inline
def hash_of(states: States, index: int) -> int:
    """Return a hash of all bytes of `states[index]`."""
    digest = 0
    for word in overlay(states[index:], _WORDS).words:
        digest = mix(digest, word)
    return digest
