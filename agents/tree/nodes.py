"""What a tree is made of."""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints, Records, Struct, field
from ...game.compiled import inline, mix, overlay
from ...game.state import KEEP, NOTHING, SEATS, STATE, States

ROOT = 0
MAX_EDGES = KEEP  # legal actions at once: every die on every line

# The kinds of node.
DECISION = 0  # the search chooses for the mover
SECRET = 1  # a mark after a rival's secret one. It is drawn from the prior, which cannot see that
CHANCE = 2
TERMINAL = 3

_WORDS = np.dtype([("words", np.int64, (STATE.itemsize // 8,))])


class Node(Struct):
    """Values and rewards have an entry for each seat. An *edge* is an index into `actions`."""

    kind: int = field(np.int8)
    mover: int = field(np.int8)  # a seat, or NOTHING
    edges: int = field(np.int8)  # how many actions are legal
    next_edge: int = field(np.int8)  # where the next simulation goes from a DECISION
    parent: int = field(np.int32)  # a node's index or NOTHING, like the next two
    first_child: int = field(np.int32)
    next_sibling: int = field(np.int32)
    label: int = field(np.int32)  # the parent's edge that leads here, or the faces that it threw
    visits: int = field(np.int32)
    view_hash: int = field(np.int64)  # of what the mover knows; only for a SECRET node
    reward: Floats = field(np.float32, SEATS)  # on the way from the parent
    raw_value: Floats = field(np.float32, SEATS)  # the evaluator's
    value: Floats = field(np.float32, SEATS)  # by the search so far
    actions: Ints = field(np.int8, MAX_EDGES)
    priors: Floats = field(np.float32, MAX_EDGES)  # probabilities


class Tree(NamedTuple):
    """A tree for each game, whose root is node 0."""

    nodes: Records  # (B, N) of `Node.dtype`
    states: States  # (B, N) with every seat's marks
    sizes: Ints  # (B,) the nodes in use
    leaves: Ints  # (B,) the node that awaits the evaluator, or NOTHING once the search is done
    views: States  # (B,) that node's state, as its mover knows it
    keys: Ints  # (B,) where the imagined dice come from
    gumbel: Floats  # (B, MAX_EDGES) the noise on the root's logits


class Options(NamedTuple):
    """How to search, and for which return."""

    simulations: int
    considered: int  # the most actions that the root tries
    c_scale: float  # a unit of return is worth `(50 + most visits) * c_scale` logits
    reward: int  # a code from `scoring.reward_code`
    gamma: float = 1.0  # a seat's return is discounted at each of its own later decisions


def capacity(simulations: int, players: int) -> int:
    """A simulation adds a leaf, up to two throws, and up to three marks for each rival."""
    return 1 + 3 * players * simulations


def empty_tree(views: States, nodes: int, gumbel: Floats) -> Tree:
    games = len(views)
    sizes, leaves, keys = np.zeros((3, games), np.int64)
    room = (np.empty((games, nodes), dtype) for dtype in (Node.dtype, STATE))
    return Tree(next(room), next(room), sizes, leaves, views.copy(), keys, gumbel)


@inline
def child_at(nodes: Records, node: Node, label: int) -> int:
    """The index of the child with this label, or NOTHING. `nodes` are one game's: (N,)."""
    child = node.first_child
    while child != NOTHING and nodes[child].label != label:
        child = nodes[child].next_sibling
    return child


@inline
def q_value(child: Node, seat: int, gamma: float) -> float:
    """What the step to this child is worth to a seat."""
    return child.reward[seat] + child.value[seat] * (gamma if seat == child.mover else 1.0)


@inline
def hash_of(states: States, index: int) -> int:
    digest = 0
    for word in overlay(states[index:], _WORDS).words:
        digest = mix(digest, word)
    return digest
