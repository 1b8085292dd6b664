"""This module chooses the edge that a simulation takes, and improves a node's policy."""

import math
from functools import lru_cache

import numpy as np

from ...game.arrays import Floats, Ints, Records, Struct, field
from ...game.compiled import inline, kernel
from ...game.state import NOTHING
from .nodes import MAX_EDGES, Node, Options, q_value

C_VISIT = 50.0  # This is the value in the paper by Danihelka et al.


class Edges(Struct):
    """This record holds scratch space for one node, with an entry for each of its edges."""

    visits: Ints = field(np.int64, MAX_EDGES)
    q_values: Floats = field(np.float64, MAX_EDGES)
    policy: Floats = field(np.float64, MAX_EDGES)
    most_visits: int = field(np.int64)


EDGES = Edges.dtype


@lru_cache(maxsize=16)
def halving_schedule(considered: int, simulations: int) -> Ints:
    """Return sequential halving as a table of shape (considered + 1, simulations).

    Among `m` actions, simulation `s` goes to the best action that has had `table[m, s]` visits so
    far. Each phase shares an equal part of the budget among the better half of the actions of the
    phase before.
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
    """Write each edge's visits and its value for the mover to `edges`.

    An edge that has not been tried gets the evaluator's value of the node itself.
    """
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
    """Give untried edges the paper's mixed value, between the raw value and the tried edges' mean.

    An error in the raw value then does not put all untried edges above or below the others.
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
    """Convert a value to logits. Rescaling it to the node's range would amplify luck."""
    return (C_VISIT + edges.most_visits) * options.c_scale * value


@kernel
def improve_policy(node: Node, options: Options, edges: Edges) -> None:
    """Write the improved policy to `edges`: a softmax of the logits plus `sigma` of the values."""
    best, total = -np.inf, 0.0
    for edge in range(node.edges):
        best = max(best, edges.q_values[edge])
    value, odds = np.nan, 0.0
    for edge in range(node.edges):
        if edges.q_values[edge] != value:  # Untried edges share a value, which saves on exp.
            value = edges.q_values[edge]
            odds = math.exp(sigma(edges, options, value - best))
        edges.policy[edge] = node.priors[edge] * odds
        total += edges.policy[edge]
    for edge in range(node.edges):
        edges.policy[edge] /= total


@kernel
def best_root_edge(root: Node, options: Options, gumbel: Floats, edges: Edges, visits: int) -> int:
    """Return the best edge of those with exactly `visits` visits, by noise + logit + `sigma`."""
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
    """Return the edge whose share of the visits is furthest below the improved policy's."""
    chosen, best = 0, -np.inf
    for edge in range(node.edges):
        shortfall = edges.policy[edge] - edges.visits[edge] / node.visits
        if shortfall > best:
            chosen, best = edge, shortfall
    return chosen


@inline
def drawn_edge(node: Node, key: int) -> int:
    """Return an edge drawn from the node's prior, using the random 63-bit number `key`."""
    left = key / 2.0**63
    for edge in range(node.edges - 1):
        left -= node.priors[edge]
        if left < 0:
            return edge
    return node.edges - 1
