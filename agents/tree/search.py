"""The search. Compiled code walks each game's tree, and an evaluator values the leaves together."""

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
MAX_NODES = 1 << 19  # of all the trees that are searched together; 280 MB if all were used

# From n views that await a move to the movers' logits (n, 88), and each seat's return from there
# on (n, P). Seats are in the order of the table.
Evaluator = Callable[[GameSetup, States], tuple[Floats, Floats]]


class Plan(NamedTuple):
    """What the search found at each root."""

    actions: Ints  # int64 (B,)
    policies: Floats  # float32 (B, 88): the improved policy
    raw_values: Floats  # float32 (B, P): each seat's return by the evaluator, without search


def search(
    setup: GameSetup,
    views: States,
    evaluate: Evaluator,
    options: Options,
    key: int,
    explore: np.random.Generator | None = None,
) -> Plan:
    """Search from each view, with dice imagined from `key` and the view.

    With `explore`, Gumbel noise makes the action a draw from an improved policy.
    """
    games, nodes = len(views), capacity(options.simulations, setup.players)
    shape = games, MAX_EDGES
    gumbel = np.zeros(shape) if explore is None else explore.gumbel(size=shape)
    plan = Plan(
        np.empty(games, np.int64),
        np.zeros((games, ACTIONS), np.float32),
        np.zeros((games, setup.players), np.float32),
    )
    together = MAX_NODES // nodes
    for part in (slice(first, first + together) for first in range(0, games, together)):
        tree = empty_tree(views[part], nodes, gumbel[part])
        grow(setup, tree, evaluate, options, key)
        out = Plan(plan.actions[part], plan.policies[part], plan.raw_values[part])
        _read_roots(tree, options, out)
    return plan


def grow(setup: GameSetup, tree: Tree, evaluate: Evaluator, options: Options, key: int) -> None:
    """Run all the simulations in an empty tree."""
    considered = min(options.considered, options.simulations, MAX_EDGES)
    schedule = halving_schedule(considered, options.simulations)
    _plant_roots(setup.sheet_rules, tree, key)
    while len(games := np.flatnonzero(tree.leaves != NOTHING)):
        found = evaluate(setup, tree.views.take(games))
        logits, values = (np.ascontiguousarray(array, np.float32) for array in found)
        _advance(setup.sheet_rules, tree, options, schedule, games, logits, values)


@kernel
def _plant_roots(sheet_rules: SheetRules, tree: Tree, key: int) -> None:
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
    """Give these games' leaves their `logits` (n, 88) and `values` (n, P), and find the next ones.

    A SECRET leaf's value knows nothing of the marks before it, so its simulation goes on instead.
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
        while nodes[ROOT].visits <= options.simulations:  # its first visit was its own evaluation
            leaf = simulate(rules, tree, game, options, schedule)
            if nodes[leaf].kind != TERMINAL:
                tree.leaves[game] = leaf
                break
            backward(nodes, leaf, rules.players, options)


@kernel
def _read_roots(tree: Tree, options: Options, plan: Plan) -> None:
    edges = local(EDGES)
    for game in range(len(plan.actions)):
        nodes = tree.nodes[game]
        root = nodes[ROOT]
        gather_edges(nodes, root, options.gamma, edges)
        complete_q_values(root, edges)
        best = best_root_edge(root, options, tree.gumbel[game], edges, edges.most_visits)
        plan.actions[game] = root.actions[best]
        improve_policy(root, options, edges)
        for edge in range(root.edges):
            plan.policies[game, root.actions[edge]] = edges.policy[edge]
        for seat in range(plan.raw_values.shape[1]):
            plan.raw_values[game, seat] = root.raw_value[seat]
