"""Choose the edge that a simulation takes, and improve a node's policy."""

import math
from functools import lru_cache

import numpy as np

from ...game.arrays import Floats, Ints, Records
from ...game.compiled import inline, kernel, lowest
from .nodes import Edges, Node, Options, Root, q_value

C_VISIT = 50.0  # From Danihelka et al.
LEAST_PRIOR = 1e-30  # Keeps logarithms finite and sums above zero.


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


@inline
def keep_logits(node: Node, logits: Floats) -> None:
    """Copy the legal actions' entries of the 88 `logits` to the node's `priors`."""
    legal = node.legal
    for edge in range(node.edges):
        node.priors[edge] = logits[node.first_action + lowest(legal)]
        legal &= legal - 1


@kernel
def softmax_priors(node: Node) -> None:
    """Turn the logits in the node's `priors` into probabilities, and make the likeliest next."""
    highest, total = -np.inf, 0.0
    for edge in range(node.edges):
        highest = max(highest, node.priors[edge])
    for edge in range(node.edges):
        node.priors[edge] = math.exp(node.priors[edge] - highest)
        total += node.priors[edge]
    for edge in range(node.edges):
        node.priors[edge] = max(LEAST_PRIOR, node.priors[edge] / total)
    chosen, best = 0, -np.inf
    for edge in range(node.edges):
        if node.priors[edge] > best:
            chosen, best = edge, node.priors[edge]
    node.next_edge = chosen


@inline
def clear_edges(node: Node, edges: Edges) -> None:
    """Mark every edge as untried. Such an edge has the evaluator's value of the node itself."""
    edges.most_visits, raw_value = 0, node.raw_value[node.mover]
    for edge in range(node.edges):
        edges.visits[edge], edges.q_values[edge] = 0, raw_value


@inline
def update_edge(node: Node, child: Node, gamma: float, edges: Edges) -> None:
    """Write the visits and the value of a visited child to its edge."""
    edges.visits[child.label] = child.visits
    edges.q_values[child.label] = q_value(child, node.mover, gamma)
    edges.most_visits = max(edges.most_visits, child.visits)


@inline
def gather_edges(nodes: Records, node: Node, gamma: float, edges: Edges) -> None:
    """Write each edge's visits and its value for the mover to `edges`."""
    clear_edges(node, edges)
    index = node.first_child
    while index >= 0:
        if nodes[index].visits:
            update_edge(node, nodes[index], gamma, edges)
        index = nodes[index].next_sibling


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


@inline
def best_root_edge(node: Node, root: Root, options: Options, edges: Edges, visits: int) -> int:
    """Return the best edge of those with exactly `visits` visits, by noise + logit + `sigma`."""
    chosen, best = 0, -np.inf
    for edge in range(node.edges):
        score = root.logits[edge] + sigma(edges, options, edges.q_values[edge])
        if (edges.visits[edge] == visits) & (score > best):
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
