"""Which edge a simulation takes from a decision, and the policy that the visits lead to."""

import math
from functools import lru_cache

import numpy as np

from ...game.arrays import Floats, Ints, Records, Struct, field
from ...game.compiled import inline, kernel
from ...game.state import NOTHING
from .nodes import MAX_EDGES, Node, Options, q_value

C_VISIT = 50.0  # as in the paper


class Edges(Struct):
    """Scratch space for one node: an entry for each of its edges."""

    visits: Ints = field(np.int64, MAX_EDGES)
    q_values: Floats = field(np.float64, MAX_EDGES)
    policy: Floats = field(np.float64, MAX_EDGES)
    most_visits: int = field(np.int64)


EDGES = Edges.dtype


@lru_cache(maxsize=16)
def halving_schedule(considered: int, simulations: int) -> Ints:
    """Sequential halving as a table: (considered + 1, simulations).

    Among `m` actions, simulation `s` goes to the best one that has `table[m, s]` visits so far.
    Each phase shares an equal part of the budget among the better half of the phase before.
    """
    table = np.zeros((considered + 1, simulations), np.int64)
    for actions in range(1, considered + 1):
        phases, left, visits = max(math.ceil(math.log2(actions)), 1), actions, 0
        row: list[int] = []
        while len(row) < simulations:
            each = max(simulations // (phases * left), 1)
            row += np.arange(visits, visits + each).repeat(left).tolist()
            visits, left = visits + each, max(left // 2, min(actions, 2))
        table[actions] = row[:simulations]
    return table


@kernel
def gather_edges(nodes: Records, node: Node, gamma: float, edges: Edges) -> None:
    """Fill in the visits, and each edge's value to the mover: until it is tried, the node's own."""
    for edge in range(node.edges):
        edges.visits[edge], edges.q_values[edge] = 0, node.raw_value[node.mover]
    edges.most_visits, index = 0, node.first_child
    while index != NOTHING:
        child = nodes[index]
        if child.visits:
            edges.visits[child.label] = child.visits
            edges.q_values[child.label] = q_value(child, node.mover, gamma)
            edges.most_visits = max(edges.most_visits, child.visits)
        index = child.next_sibling


@inline
def complete_q_values(root: Node, edges: Edges) -> None:
    """Give the untried edges the paper's mixed value: the raw one, moved towards the tried edges'.

    An error in the raw value then does not set all the untried edges above or below the others.
    """
    mass = weighted = 0.0
    for edge in range(root.edges):
        if edges.visits[edge]:
            mass += root.priors[edge]
            weighted += root.priors[edge] * edges.q_values[edge]
    for edge in range(root.edges):
        if not edges.visits[edge]:
            edges.q_values[edge] += (weighted / mass - edges.q_values[edge]) * (1 - 1 / root.visits)


@inline
def sigma(edges: Edges, options: Options, value: float) -> float:
    """A value in logits. Values are not rescaled to the node's range, which would amplify luck."""
    return (C_VISIT + edges.most_visits) * options.c_scale * value


@kernel
def improve_policy(node: Node, options: Options, edges: Edges) -> None:
    """Fill in the policy: the softmax of the prior's logits plus sigma of the completed values."""
    best, total = -np.inf, 0.0
    for edge in range(node.edges):
        best = max(best, edges.q_values[edge])
    value, odds = np.nan, 0.0
    for edge in range(node.edges):
        if edges.q_values[edge] != value:  # untried edges share a value, and so one exp
            value = edges.q_values[edge]
            odds = math.exp(sigma(edges, options, value - best))
        edges.policy[edge] = node.priors[edge] * odds
        total += edges.policy[edge]
    for edge in range(node.edges):
        edges.policy[edge] /= total


@kernel
def best_root_edge(root: Node, options: Options, gumbel: Floats, edges: Edges, visits: int) -> int:
    """Of the edges with this many visits, the one with the most Gumbel + logit + sigma."""
    chosen, best = 0, -np.inf
    for edge in range(root.edges):
        if edges.visits[edge] == visits:
            logit = math.log(root.priors[edge])
            score = gumbel[edge] + logit + sigma(edges, options, edges.q_values[edge])
            if score > best:
                chosen, best = edge, score
    return chosen


@inline
def interior_edge(node: Node, edges: Edges) -> int:
    """The edge whose share of the visits is furthest below the improved policy."""
    chosen, best = 0, -np.inf
    for edge in range(node.edges):
        shortfall = edges.policy[edge] - edges.visits[edge] / node.visits
        if shortfall > best:
            chosen, best = edge, shortfall
    return chosen


@inline
def drawn_edge(node: Node, key: int) -> int:
    """An edge drawn from the prior, by a random 63-bit `key`."""
    left = key / 2.0**63
    for edge in range(node.edges - 1):
        left -= node.priors[edge]
        if left < 0:
            return edge
    return node.edges - 1
