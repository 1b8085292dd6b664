"""The tree search. Kernels walk the trees, and an evaluator values the leaves."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.compiled import inline, kernel, mix
from ...game.compiled_sheets import SheetRules
from ...game.setup import GameSetup
from ...game.state import ACTIONS, NOTHING, States
from .nodes import (
    DECISION,
    MAX_EDGES,
    ROOT,
    SECRET,
    TERMINAL,
    Options,
    Trees,
    action_at,
    capacity,
    hash_of,
    new_trees,
    prefetch,
)
from .selection import (
    best_root_edge,
    clear_edges,
    complete_q_values,
    halving_schedule,
    improve_policy,
    keep_logits,
    softmax_priors,
)
from .stages import backward, describe, simulate

MAX_SIMULATIONS = 10_000
MAX_NODES = 1 << 19  # Nodes in the trees of one batch, which take 280 MB.
_PREFETCHED = 64  # How many of a tree's newest nodes are prefetched.

# An evaluator takes n views that await a move. It returns the movers' logits, of shape (n, 88),
# and each seat's return from there on, of shape (n, P), with seat 0 first. The search overwrites
# the views afterwards.
Evaluator = Callable[[GameSetup, States], tuple[Floats, Floats]]


class SearchResult(NamedTuple):
    """What the search found at the root of each of B games.

    Attributes:
        actions: The chosen actions, as int64 of shape (B,).
        policies: The policies that the search has improved, as float32 of shape (B, 88).
        raw_values: Each seat's return by the evaluator alone, as float32 of shape (B, P).
    """

    actions: Ints
    policies: Floats
    raw_values: Floats


def search_tree(
    setup: GameSetup,
    views: States,
    evaluate: Evaluator,
    options: Options,
    key: int,
    explore: np.random.Generator | None = None,
) -> SearchResult:
    """Search from each view, and return the chosen actions and the improved policies.

    The imagined dice depend only on `key` and the view. If a generator `explore` is given, Gumbel
    noise from it makes each action a random draw from the improved policy.
    """
    games, nodes = len(views), capacity(options.simulations, setup.players)
    result = SearchResult(
        np.empty(games, np.int64),
        np.zeros((games, ACTIONS), np.float32),
        np.zeros((games, setup.players), np.float32),
    )
    together = MAX_NODES // nodes
    for part in (slice(first, first + together) for first in range(0, games, together)):
        trees = new_trees(views[part], nodes, explore)
        grow(setup, trees, evaluate, options, key)
        out = SearchResult(result.actions[part], result.policies[part], result.raw_values[part])
        _read_roots(trees, options, out)
    return result


def grow(setup: GameSetup, trees: Trees, evaluate: Evaluator, options: Options, key: int) -> None:
    """Run all simulations in `trees`, which must be new."""
    considered = min(options.considered, options.simulations, MAX_EDGES)
    schedule = halving_schedule(considered, options.simulations)
    games, views = np.arange(len(trees.roots)), trees.states[:, ROOT].copy()
    _plant_roots(setup.sheet_rules, trees, views, key)
    while len(views):
        logits, values = evaluate(setup, views)
        found = np.ascontiguousarray(logits, np.float32), np.ascontiguousarray(values, np.float32)
        views = views[: _advance(setup.sheet_rules, trees, options, schedule, *found, games, views)]


@kernel
def _plant_roots(sheet_rules: SheetRules, trees: Trees, views: States, key: int) -> None:
    for game in range(len(trees.roots)):
        root, view = trees.roots[game], views[game]
        describe(sheet_rules[view.sheet], view, trees.nodes[game, ROOT])
        root.key = mix(key, hash_of(views, game))
        root.sheet = view.sheet
        root.size, root.leaf, root.newest_secret = 1, ROOT, NOTHING


@kernel
def _advance(
    sheet_rules: SheetRules,
    trees: Trees,
    options: Options,
    schedule: Ints,
    logits: Floats,
    values: Floats,
    games: Ints,
    views: States,
) -> int:
    """Give the waiting leaves their `logits` and `values`, and walk on to each tree's next leaf.

    `games` starts with the games that wait, one for each of `views`. Both are overwritten with
    those that wait afterwards, and their number is returned.

    The value of a `SECRET` leaf ignores the secret marks before it. So it is not backed up, and the
    same simulation goes on from there.
    """
    waiting = 0
    for row in range(len(views)):
        if row + 2 < len(views):
            prefetch(trees.roots[games[row + 2]], 6)
            _prefetch_tree(trees, games[row + 1])
        game = games[row]
        nodes, leaf = trees.nodes[game], trees.roots[game].leaf
        rules = sheet_rules[trees.roots[game].sheet]
        node = nodes[leaf]
        keep_logits(node, logits[row])
        if node.kind == DECISION:
            for seat in range(rules.players):
                node.value[seat] = node.raw_value[seat] = values[row, seat]
        else:
            softmax_priors(node)
        if leaf == ROOT:
            _open_root(trees, game)
        while True:
            if leaf != ROOT and nodes[leaf].kind != SECRET:
                backward(trees, game, leaf, options)
                leaf = ROOT
            if nodes[ROOT].visits > options.simulations:
                break
            leaf = simulate(rules, trees, game, leaf, options, schedule, views[waiting:])
            if nodes[leaf].kind != TERMINAL:
                games[waiting], trees.roots[game].leaf = game, leaf
                waiting += 1
                break
    return waiting


@inline
def _prefetch_tree(trees: Trees, game: int) -> None:
    """Start loading what the next simulation is likely to need, while another tree is walked."""
    nodes, states, root = trees.nodes[game], trees.states[game], trees.roots[game]
    prefetch(nodes[ROOT], 2)
    prefetch(trees.root_edges[game], 6)
    prefetch(nodes[root.leaf], 3)
    prefetch(states[ROOT], 3)
    prefetch(nodes[min(root.size, len(nodes) - 1)], 2)
    prefetch(states[min(root.size, len(nodes) - 1)], 3)
    for index in range(max(root.size - _PREFETCHED, 1), root.size):
        prefetch(nodes[index], 1)


@inline
def _open_root(trees: Trees, game: int) -> None:
    """Prepare the edges of a root that has just been evaluated, which counts as one visit."""
    node, root = trees.nodes[game, ROOT], trees.roots[game]
    softmax_priors(node)
    clear_edges(node, trees.root_edges[game])
    node.visits = 1
    for edge in range(node.edges):
        root.children[edge] = NOTHING
        uniform = root.logits[edge]
        gumbel = 0.0 if uniform == NOTHING else -math.log(-math.log(1 - uniform))
        root.logits[edge] = gumbel + math.log(node.priors[edge])


@kernel
def _read_roots(trees: Trees, options: Options, result: SearchResult) -> None:
    for game in range(len(result.actions)):
        node, edges = trees.nodes[game, ROOT], trees.root_edges[game]
        complete_q_values(node, edges)
        best = best_root_edge(node, trees.roots[game], options, edges, edges.most_visits)
        result.actions[game] = action_at(node, best)
        improve_policy(node, options, edges)
        for edge in range(node.edges):
            result.policies[game, action_at(node, edge)] = edges.policy[edge]
        for seat in range(result.raw_values.shape[1]):
            result.raw_values[game, seat] = node.raw_value[seat]
