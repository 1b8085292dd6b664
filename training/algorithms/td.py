"""Afterstate values by TD(lambda) self-play, under the round search.

Each batch plays whole games with frozen weights, then fits the network to their returns. The
search knows each roll's value less the mean, so that luck is taken out of the returns.
The cost of a random move counts as bad luck, so the values stay those of play without such moves.
"""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from ...agents.plugins import Task
from ...agents.policy.agent import seeded
from ...agents.search.agent import value_agent
from ...agents.value.learnt import MAX_WIDTH, PER_POINT, PER_WIN, POINT_SCALE
from ...agents.value.network import ValueNetwork
from ...agents.value.patterns import Layout, describe, layout_for
from ...envs.arrays import Floats, Ints, Numbers
from ...envs.compiled import kernel
from ...envs.game.compiled_sheets import Rules
from ...envs.game.setting import Setting
from ...envs.game.state import OVER, STATE, States
from ...evaluation.match import Moves, margins, play_games, win_shares
from ...formats.schema import Model, Whole
from .common.exploration import Explorer
from .common.learner import Count, Learner, Positive, Share


class TD(Learner):
    class Settings(Model):
        width: Annotated[Whole, Field(ge=1, le=MAX_WIDTH)] = 128
        games: Annotated[Whole, Field(ge=1, le=8192)] = 512
        minibatch: Count = 512
        epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
        learning_rate: Positive = 2.5e-3
        td_lambda: Share = 0.25
        replays: Annotated[Whole, Field(ge=1, le=256)] = 4
        exploration: Share = 0.1

    def __init__(self, task: Task) -> None:
        with seeded(task.seed):
            network = ValueNetwork(Setting(task.sheet, task.players), task.settings.width)
        super().__init__(task, network)

    def learn(self, progress: float) -> dict[str, float]:
        self.begin_batch(progress)
        agent = value_agent("learner", self.setting, self.network.weights(), closes=False)
        seating, deals = self._seating(), self.rng.integers(2**63, size=self.settings.games)
        explorer = Explorer(agent, self.settings.exploration * (1 - progress), int(deals[0]))
        games = History(explorer, seating, self.settings.replays)
        agents = [explorer, *self.opponents.agents]
        scores = play_games(agents, seating, deals, [games], self.task.threads)

        inputs = [torch.from_numpy(part).to(self.task.device) for part in games.afterstates()]
        with torch.no_grad():
            values = self.network(*inputs).cpu().numpy()
        returns = games.returns(values, _final_values(scores), self.settings.td_lambda)
        targets = torch.from_numpy(returns).to(self.task.device)
        for _ in range(self.settings.epochs):
            for batch in self.minibatches(len(targets), self.settings.minibatch):
                errors = self.network(*(part[batch] for part in inputs)) - targets[batch]
                self.descend((errors / POINT_SCALE).square().mean())
        return {
            "steps": games.steps.sum(),
            "value_error": np.sqrt(np.mean((values - returns) ** 2)),
            "training_score": scores[seating == 0].mean(),
            "rounds": games.rounds.mean(),
        }

    def _seating(self) -> Ints:
        """Who sits where: 0 is the learner, and the opponents follow."""
        games, players = self.settings.games, self.task.players
        seating = np.zeros((games, players), np.int64)
        against = np.arange(self.opponents.shared(games), games)
        if len(against):
            seating[against] = 1 + against[:, None] % len(self.opponents.agents)
            seating[against, self.rng.integers(players, size=len(against))] = 0
        return seating


def _final_values(scores: Ints) -> Numbers:
    if scores.shape[1] == 1:
        return scores
    return PER_WIN * win_shares(scores) + PER_POINT * margins(scores)


class History:
    """Watches a batch of games, and turns them into afterstates and their returns."""

    def __init__(self, explorer: Explorer, seating: Ints, replays: int) -> None:
        self.explorer, self.agent = explorer, explorer.agent
        self.seating, self.replays = seating, replays
        (games, players), limit = seating.shape, explorer.setting.rules["rounds"]
        self.starts = np.zeros((games, limit + 1), STATE)  # of each round, and then the end
        self.luck = np.zeros((games, limit + 1, players))
        self.rounds, self.steps = np.zeros(games, np.int64), np.zeros(games, np.int64)

    def __call__(self, moves: Moves) -> None:
        luck = self.agent.luck(moves.before, moves.actions, moves.deals, self.replays)
        costs = self.explorer.costs(moves.before, moves.actions)
        _note(moves, luck, costs, self.seating, self.starts, self.luck, self.rounds, self.steps)

    def afterstates(self) -> tuple[Ints, Floats, Ints]:
        """The network's inputs for each round of each of the learner's seats, game by game."""
        setting = self.agent.setting
        layout, samples = layout_for(setting), self.rounds @ (self.seating == 0).sum(axis=1)
        features = np.empty((samples, layout["active"][0]), np.int32)
        inputs = features, np.empty(samples, np.float32), np.empty(samples, np.int64)
        _describe_all(setting.rules, layout[0], self.seating, self.starts, self.rounds, *inputs)
        return inputs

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
        if seating[game, before.seat] == 0:
            steps[game] += 1
            luck[game, before.round, before.seat] -= costs[index]
        for seat in range(seating.shape[1]):
            luck[game, before.round, seat] += new_luck[index, seat]
        if after.round != before.round or after.phase == OVER:
            rounds[game] += 1
            starts[game, rounds[game]] = after


@kernel
def _describe_all(
    rules: Rules,
    layout: Layout,
    seating: Ints,
    starts: States,
    rounds: Ints,
    features: Ints,
    leads: Floats,
    stages: Ints,
) -> None:
    sample = 0
    for game, seat in np.ndindex(seating.shape):
        for round_ in range(rounds[game] if seating[game, seat] == 0 else 0):
            state = starts[game, round_]
            fresh = starts[game, round_ + 1].marks[seat] & ~state.marks[seat]
            described = describe(rules, layout, state, seat, fresh, features[sample])
            leads[sample], stages[sample] = described
            sample += 1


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
