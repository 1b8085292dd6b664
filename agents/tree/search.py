"""This module runs the tree search. Kernels walk the trees, and an evaluator values the leaves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.compiled import kernel, local, mix
from ...game.compiled_sheets import SheetRules
from ...game.setup import GameSetup
from ...game.state import ACTIONS, NOTHING, States
from .nodes import DECISION, MAX_EDGES, ROOT, TERMINAL, Options, Tree, capacity, empty_tree, hash_of
from .selection import (
    EDGES,
    best_root_edge,
    complete_q_values,
    gather_edges,
    halving_schedule,
    improve_policy,
)
from .stages import backward, describe, set_priors, simulate

MAX_SIMULATIONS = 10_000
MAX_NODES = 1 << 19  # The trees of one batch have room for this many nodes, which is 280 MB.

# An evaluator takes n views that await a move. It returns the movers' logits, of shape (n, 88),
# and each seat's return from there on, of shape (n, P), with seat 0 first.
Evaluator = Callable[[GameSetup, States], tuple[Floats, Floats]]


class SearchResult(NamedTuple):
    """This class holds what the search found at the root of each of B games.

    Attributes:
        actions: The chosen actions, as int64 of shape (B,).
        policies: The policies that the search has improved, as float32 of shape (B, 88).
        raw_values: Each seat's return by the evaluator alone, as float32 of shape (B, P).
    """

    actions: Ints
    policies: Floats
    raw_values: Floats


def search(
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
    shape = games, MAX_EDGES
    gumbel = np.zeros(shape) if explore is None else explore.gumbel(size=shape)
    result = SearchResult(
        np.empty(games, np.int64),
        np.zeros((games, ACTIONS), np.float32),
        np.zeros((games, setup.players), np.float32),
    )
    together = MAX_NODES // nodes
    for part in (slice(first, first + together) for first in range(0, games, together)):
        tree = empty_tree(views[part], nodes, gumbel[part])
        grow(setup, tree, evaluate, options, key)
        out = SearchResult(result.actions[part], result.policies[part], result.raw_values[part])
        _read_roots(tree, options, out)
    return result


def grow(setup: GameSetup, tree: Tree, evaluate: Evaluator, options: Options, key: int) -> None:
    """Run all simulations in `tree`, which must be empty."""
    considered = min(options.considered, options.simulations, MAX_EDGES)
    schedule = halving_schedule(considered, options.simulations)
    _plant_roots(setup.sheet_rules, tree, key)
    while len(games := np.flatnonzero(tree.leaves != NOTHING)):
        found = evaluate(setup, tree.views.take(games))
        logits, values = (np.ascontiguousarray(array, np.float32) for array in found)
        _advance(setup.sheet_rules, tree, options, schedule, games, logits, values)


@kernel
def _plant_roots(sheet_rules: SheetRules, tree: Tree, key: int) -> None:
    """Make each game's view the root of its tree, and the first leaf that awaits the evaluator."""
    for game in range(len(tree.views)):
        view = tree.views[game]
        tree.states[game, ROOT] = view
        describe(sheet_rules[view.sheet], view, tree.nodes[game, ROOT])
        tree.sizes[game], tree.leaves[game] = 1, ROOT
        tree.keys[game] = mix(key, hash_of(tree.views, game))


@kernel
def _advance(
    sheet_rules: SheetRules,
    tree: Tree,
    options: Options,
    schedule: Ints,
    games: Ints,
    logits: Floats,
    values: Floats,
) -> None:
    """Give the leaves of `games` their `logits` and `values`, and walk on to each tree's next leaf.

    The value of a `SECRET` leaf ignores the secret marks before it. So it is not backed up, and the
    same simulation goes on from there.
    """
    for row, game in enumerate(games):
        nodes, leaf = tree.nodes[game], tree.leaves[game]
        rules = sheet_rules[tree.states[game, ROOT].sheet]
        set_priors(nodes[leaf], logits[row])
        if nodes[leaf].kind == DECISION:
            for seat in range(rules.players):
                nodes[leaf].raw_value[seat] = values[row, seat]
            backward(nodes, leaf, rules.players, options)
        tree.leaves[game] = NOTHING
        while nodes[ROOT].visits <= options.simulations:  # The root's evaluation was one visit.
            leaf = simulate(rules, tree, game, options, schedule)
            if nodes[leaf].kind != TERMINAL:
                tree.leaves[game] = leaf
                break
            backward(nodes, leaf, rules.players, options)


@kernel
def _read_roots(tree: Tree, options: Options, result: SearchResult) -> None:
    """Write each root's chosen action, improved policy and raw values to `result`."""
    edges = local(EDGES)
    for game in range(len(result.actions)):
        nodes = tree.nodes[game]
        root = nodes[ROOT]
        gather_edges(nodes, root, options.gamma, edges)
        complete_q_values(root, edges)
        best = best_root_edge(root, options, tree.gumbel[game], edges, edges.most_visits)
        result.actions[game] = root.actions[best]
        improve_policy(root, options, edges)
        for edge in range(root.edges):
            result.policies[game, root.actions[edge]] = edges.policy[edge]
        for seat in range(result.raw_values.shape[1]):
            result.raw_values[game, seat] = root.raw_value[seat]
