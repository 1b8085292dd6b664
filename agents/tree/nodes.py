"""The records and arrays that make up a search tree."""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from ...game.arrays import Floats, Ints, Records, Struct, field
from ...game.compiled import inline, mix, nth, overlay
from ...game.state import KEEP, MAX_MARKS, NOTHING, SEATS, STATE, States

ROOT = 0
MAX_EDGES = KEEP  # The most actions are legal when every die may go on every line.

# The kinds of node. At a DECISION, the search chooses for the mover. A SECRET node is a mark that
# follows a rival's secret mark. Its action is drawn from the prior, which cannot see the secret,
# whereas the search's values could.
DECISION = 0
SECRET = 1
CHANCE = 2
TERMINAL = 3

_LINE = 64  # Bytes in a cache line.
_WORDS = np.dtype([("words", np.int64, (STATE.itemsize // 8,))])


class Node(Struct):
    """One node of a tree. Its *edges* are its legal actions, numbered from 0.

    The search waits mostly for memory. So the fields up to `value`, which a parent reads of each
    child, fill one cache line.

    Attributes:
        kind: `DECISION`, `SECRET`, `CHANCE` or `TERMINAL`.
        mover: The seat that moves here, or NOTHING.
        edges: The number of legal actions.
        next_edge: The edge that the next simulation takes from a `DECISION` node. It is NOTHING
            until a simulation first passes through, and until then `priors` holds logits.
        parent: The index of the parent, or NOTHING.
        first_child: The index of the newest child, or NOTHING.
        next_sibling: The index of the parent's next older child, or NOTHING.
        label: The parent's edge that leads here, or the faces that were thrown at the parent.
        visits: The number of simulations that have passed through this node.
        older_secret: In a `SECRET` node, the tree's previous one with another view, or NOTHING.
        view_hash: In a `SECRET` node, a hash of what the mover knows.
        reward: Each seat's reward on the step from the parent.
        raw_value: Each seat's value according to the evaluator.
        value: Each seat's value according to the search so far.
        first_action, legal: The legal actions, as `legal_actions` returns them.
        priors: The probability that the evaluator's policy gives each legal action.
    """

    kind: int = field(np.int8)
    mover: int = field(np.int8)
    edges: int = field(np.int8)
    next_edge: int = field(np.int8)
    first_action: int = field(np.int8)
    parent: int = field(np.int32)
    first_child: int = field(np.int32)
    next_sibling: int = field(np.int32)
    label: int = field(np.int32)
    visits: int = field(np.int32)
    reward: Floats = field(np.float32, SEATS)
    value: Floats = field(np.float32, SEATS)
    older_secret: int = field(np.int32)
    view_hash: int = field(np.int64)
    legal: int = field(np.int64)
    raw_value: Floats = field(np.float32, SEATS)
    priors: Floats = field(np.float32, MAX_EDGES)
    padding: Ints = field(np.int8, 48)  # Rounds the record up to six cache lines.


class Edges(Struct):
    """The visits of each edge of one node, its value for the mover, and its improved policy."""

    most_visits: int = field(np.int64)
    visits: Ints = field(np.int32, MAX_EDGES)
    q_values: Floats = field(np.float64, MAX_EDGES)
    policy: Floats = field(np.float64, MAX_EDGES)


class Root(Struct):
    """What the search of one game keeps beside its nodes.

    Attributes:
        key: The random key from which the imagined dice are drawn.
        sheet: The index of the game's sheet in the pool.
        size: The number of nodes in use.
        leaf: The node that awaits the evaluator.
        newest_secret: The newest `SECRET` node that went to the evaluator, or NOTHING.
        children: The node behind each edge of the root, or NOTHING.
        logits: Each edge's logit plus its Gumbel noise. It starts as the uniform number from which
            that noise is made, or as NOTHING for no noise.
    """

    key: int = field(np.int64)
    sheet: int = field(np.int32)
    size: int = field(np.int32)
    leaf: int = field(np.int32)
    newest_secret: int = field(np.int32)
    children: Ints = field(np.int32, MAX_EDGES)
    logits: Floats = field(np.float64, MAX_EDGES)


class Trees(NamedTuple):
    """A tree for each of B games. The root of each is its node 0.

    Attributes:
        nodes: The `Node` records, of shape (B, N).
        states: Each node's state with every seat's marks, of shape (B, N).
        roots: Each game's `Root`.
        root_edges: The `Edges` of each game's root, which every simulation reads.
    """

    nodes: Records
    states: States
    roots: Records
    root_edges: Records


class Options(NamedTuple):
    """How to search, and which return to maximise.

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


def new_trees(views: States, nodes: int, explore: np.random.Generator | None = None) -> Trees:
    """Return a tree with room for `nodes` nodes for each view. `explore` draws the noise."""
    games, length = len(views), len(views) * nodes * Node.dtype.itemsize
    memory = np.empty(length + _LINE, np.uint8)
    aligned = memory[-memory.ctypes.data % _LINE :][:length].view(Node.dtype)
    trees = Trees(
        aligned.reshape(games, nodes),
        np.empty((games, nodes), STATE),
        np.empty(games, Root.dtype),
        np.empty(games, Edges.dtype),
    )
    trees.states[:, ROOT] = views
    trees.roots["logits"] = NOTHING if explore is None else explore.random((games, MAX_EDGES))
    return trees


@intrinsic(prefer_literal=True)
def prefetch(_: Any, record: Any, lines: Any) -> Any:
    """Start loading the first `lines` cache lines of a record, without waiting for them."""

    def build(_: Any, builder: Any, signature: Any, args: Any) -> None:
        word, start = ir.IntType(32), builder.bitcast(args[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        load = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for line in range(lines.literal_value):
            builder.call(load, [builder.gep(start, [word(_LINE * line)]), *map(word, (0, 3, 1))])

    return numba.void(record, lines), build


@inline
def action_at(node: Node, edge: int) -> int:
    return node.first_action + nth(node.legal, edge)


@inline
def child_at(nodes: Records, node: Node, label: int) -> int:
    """Return the index of the child with this label, or NOTHING. `nodes` is one game's tree."""
    child = node.first_child
    while child >= 0 and nodes[child].label != label:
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
