"""Afterstate values by TD(lambda) self-play, under the round search.

Each batch plays whole games with frozen weights, then fits the network to their returns. The
search knows each roll's value less the mean, so that luck is taken out of the returns.
The cost of a random move counts as bad luck, so the values stay those of play without such moves.
"""

from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field

from ...agents.contracts import Task
from ...agents.search.agent import value_agent
from ...evaluation.match import Moves, margins, play_games, win_shares
from ...formats.errors import InputError
from ...formats.schema import Model, Whole
from ...game.arrays import Floats, Ints, Numbers
from ...game.compiled import kernel
from ...game.setup import GameSetup
from ...game.state import OVER, STATE, States
from ...networks.torch_scope import seeded
from ...networks.value.graph.network import GeneralNetwork
from ...networks.value.learnt import MAX_WIDTH, PER_POINT, PER_WIN
from ...networks.value.network import Afterstates, ValueNetwork
from .common import settings as types
from .common.exploration import Explorer
from .common.learner import Learner, Metrics
from .td_sheets import random_sheets

_MAX_NORM = 0.05  # of a gradient, so that a few odd sheets in a minibatch cannot swamp the rest
_AT_ONCE = 1024  # afterstates to value in one pass, which then stays in the cache


class TD(Learner):
    """TD learning of afterstate values. An afterstate is a sheet just after a round's marks."""

    class Settings(Model):
        """These are the keys under `settings` in a config of the algorithm `td`."""

        width: Whole = Field(
            128,
            ge=1,
            le=MAX_WIDTH,
            description="The network over patterns has one hidden layer of this width.",
        )
        games: Whole = Field(
            512, ge=1, le=8192, description="This many whole games are played between updates."
        )
        minibatch: types.Minibatch = 512
        epochs: types.Epochs = 1
        optimiser: types.Optimiser = "adam"
        learning_rate: types.LearningRate = 2.5e-3
        td_lambda: types.TdLambda = 0.25
        replays: Whole = Field(
            4,
            ge=1,
            le=256,
            description="With rivals, this many imagined rolls estimate the mean value of a roll.",
        )
        exploration: types.Share = Field(
            0.1, description="The share of random moves starts here, and falls linearly to zero."
        )
        inputs: Literal["patterns", "graph"] | None = Field(
            None,
            description="The network reads the `patterns` of one sheet, or the `graph` of any "
            "sheet. By default it does as `init` does, or else reads the graph only on a pool, on "
            "version 1 or with `random_sheets`.",
        )
        random_sheets: Whole = Field(
            0,
            ge=0,
            le=50_000,
            description="This many random sheets, of all sizes and rules, join the training pool.",
        )

    @classmethod
    def ignored_keys(cls, settings: Any, players: int, version: int) -> dict[str, str]:
        ignored = {
            "env.reward": "td has its own objective, which is the score in a solo game, and "
            "otherwise the chance to win plus a share of the margin"
        }
        if _reads_the_graph(settings, version):
            ignored["settings.width"] = "the network that reads a sheet's graph has a fixed size"
        if players == 1:
            ignored["settings.replays"] = "in a solo game, the mean value of a roll is exact"
        return ignored

    def __init__(self, task: Task) -> None:
        settings, setup = task.settings, GameSetup(task.sheet, task.players)
        is_graph = _reads_the_graph(settings, task.version)
        if is_graph and settings.inputs == "patterns":
            raise InputError(
                "settings.inputs: a network over patterns knows one sheet. A pool, env.version=1 "
                "and settings.random_sheets need 'graph', which init=general has"
            )
        if settings.random_sheets:
            more = random_sheets(settings.random_sheets, task.seed)
            setup = GameSetup([setup.source, *more], task.players)
        with seeded(task.seed):
            network = GeneralNetwork(setup) if is_graph else ValueNetwork(setup, settings.width)
        super().__init__(task, network, settings.optimiser)
        self.played = setup  # the task's sheets, and then the random ones
        self.max_norm = _MAX_NORM if is_graph else None

    def learn_batch(self) -> Metrics:
        agent = value_agent("learner", self.played, self.network.weights(), takes_safe_wins=False)
        seating, deals = self._seating(), self.rng.integers(2**63, size=self.settings.games)
        explorer = Explorer(agent, self.settings.exploration * (1 - self.progress), int(deals[0]))
        games = History(explorer, seating, self.settings.replays)
        agents = [explorer, *(rival.on(self.played) for rival in self.opponents.agents)]
        scores = play_games(agents, seating, deals, [games], self.task.threads)

        afterstates = games.afterstates()
        values = self._values(afterstates)
        returns = games.returns(values, _final_values(scores), self.settings.td_lambda)
        targets = torch.from_numpy(returns).to(self.task.device)
        for _ in range(self.settings.epochs):
            for batch in self.minibatches(len(targets), self.settings.minibatch):
                predicted, scale = self.network(afterstates.take(batch))
                self.descend(((predicted - targets[batch]) / scale).square().mean(), self.max_norm)
        return {
            "steps": games.steps.sum(),
            "value_error": np.sqrt(np.mean((values - returns) ** 2)),
            "training_score": scores[seating == 0].mean(),
            "rounds": games.rounds.mean(),
        }

    @torch.no_grad()
    def _values(self, afterstates: Afterstates) -> Floats:
        rows = np.arange(len(afterstates.states))
        parts = np.array_split(rows, 1 + len(rows) // _AT_ONCE)
        return torch.cat([self.network(afterstates.take(part))[0] for part in parts]).cpu().numpy()

    def _seating(self) -> Ints:
        """Who sits where: 0 is the learner, and the opponents follow."""
        games, players = self.settings.games, self.task.players
        seating = np.zeros((games, players), np.int64)
        against = np.arange(self.opponents.shared(games), games)
        if len(against):
            seating[against] = 1 + against[:, None] % len(self.opponents.agents)
            seating[against, self.rng.integers(players, size=len(against))] = 0
        return seating


def _reads_the_graph(settings: Any, version: int) -> bool:
    """Return whether to train the general network, and not the one over one sheet's patterns."""
    return settings.inputs == "graph" or version == 1 or settings.random_sheets > 0


def _final_values(scores: Ints) -> Numbers:
    if scores.shape[1] == 1:
        return scores
    return PER_WIN * win_shares(scores) + PER_POINT * margins(scores)


class History:
    """Watches a batch of games, and turns them into afterstates and their returns."""

    def __init__(self, explorer: Explorer, seating: Ints, replays: int) -> None:
        self.explorer, self.agent = explorer, explorer.agent
        self.seating, self.replays = seating, replays
        (games, players), limit = seating.shape, int(explorer.setup.sheet_rules["rounds"].max())
        self.starts = np.zeros((games, limit + 1), STATE)  # of each round, and then the end
        self.luck = np.zeros((games, limit + 1, players))
        self.rounds, self.steps = np.zeros(games, np.int64), np.zeros(games, np.int64)

    def __call__(self, moves: Moves) -> None:
        luck = self.agent.luck(moves.before, moves.actions, moves.deals, self.replays)
        costs = self.explorer.costs(moves.before, moves.actions)
        _note(moves, luck, costs, self.seating, self.starts, self.luck, self.rounds, self.steps)

    def afterstates(self) -> Afterstates:
        """One for each round of each of the learner's seats, game by game."""
        played = np.arange(self.luck.shape[1]) < self.rounds[:, None, None]
        games, seats, rounds = np.nonzero((self.seating == 0)[:, :, None] & played)
        marks = self.starts["marks"]
        fresh = marks[games, rounds + 1, seats] & ~marks[games, rounds, seats]
        states = self.starts.take(games * self.starts.shape[1] + rounds)
        return Afterstates(states, seats.copy(), fresh)

    def returns(self, values: Floats, final: Numbers, td_lambda: float) -> Floats:
        """The target for each of `afterstates`, given their `values` and each seat's result."""
        returns = np.empty_like(values)
        rivals = self.agent.rivals.weight * (self.luck.sum(axis=2, keepdims=True) - self.luck)
        history = self.seating, self.rounds, self.luck, rivals
        _returns(*history, values, final.astype(np.float64), td_lambda, returns)
        return returns


@kernel
def _note(
    moves: Moves,
    new_luck: Floats,
    costs: Floats,
    seating: Ints,
    starts: States,
    luck: Floats,
    rounds: Ints,
    steps: Ints,
) -> None:
    for index, game in enumerate(moves.games):
        before, after = moves.before[index], moves.after[index]
        if not rounds[game]:
            starts[game, 0].sheet = before.sheet
        if seating[game, before.seat] == 0:
            steps[game] += 1
            luck[game, before.round, before.seat] -= costs[index]
        for seat in range(seating.shape[1]):
            luck[game, before.round, seat] += new_luck[index, seat]
        if after.round != before.round or after.phase == OVER:
            rounds[game] += 1
            starts[game, rounds[game]] = after


@kernel
def _returns(
    seating: Ints,
    rounds: Ints,
    luck: Floats,
    rivals_luck: Floats,
    values: Floats,
    final: Floats,
    td_lambda: float,
    returns: Floats,
) -> None:
    """After an afterstate come the rivals' marks of its round, and then the seat's next roll."""
    first = 0
    for game, seat in np.ndindex(seating.shape):
        if seating[game, seat] == 0:
            following = final[game, seat]
            for round_ in range(rounds[game] - 1, -1, -1):
                target = returns[first + round_] = following + rivals_luck[game, round_, seat]
                blend = td_lambda * target + (1 - td_lambda) * values[first + round_]
                following = blend - luck[game, round_, seat]
            first += int(rounds[game])
