"""The algorithm `td`, which learns afterstate values by TD(lambda) and plays by the round search.

An afterstate is a position just after one seat has made its marks for a round. Each batch plays
whole games with frozen weights, and then fits the network to the returns of their afterstates.

The search knows by how much each roll was better than an average roll. That luck is subtracted from
the returns, which makes them far less noisy. The cost of an exploring move is subtracted in the
same way, so the network learns the values of play without such moves.
"""

import math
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
from ...networks.building import build_value_network
from ...networks.kinds import Kind, kind_for
from ...networks.value.learnt import MAX_WIDTH
from ...networks.value.network import Afterstates
from ...networks.value.objective import PER_POINT, PER_WIN
from . import settings as types
from .exploration import Explorer
from .learner import Learner
from .logs import Metrics
from .opponents import LEARNER
from .soap import Soap
from .td_sheets import random_sheets

# The gradient clip of the network for any sheet, so that a few unusual sheets cannot outweigh the
# rest of a minibatch.
_MAX_NORM = 0.05
_AT_ONCE = 1024  # Afterstates in one pass, few enough for the processor's cache.
_USUAL_ROUNDS = 20  # A rough length of a game, for judging the size of a batch.


class TD(Learner):
    """Train a value network on the games that the search plays with it."""

    class Settings(Model):
        """The keys under `settings`."""

        width: Whole = Field(
            128,
            ge=1,
            le=MAX_WIDTH,
            description="The width of the hidden layer of the network `patterns`.",
        )
        games: Whole = Field(512, ge=1, le=8192, description="Whole games between updates.")
        minibatch: types.Minibatch = 512
        epochs: types.Epochs = 1
        optimiser: types.Optimiser = "adam"
        learning_rate: types.LearningRate = 2.5e-3
        td_lambda: types.TdLambda = 0.25
        replays: Whole = Field(
            4,
            ge=1,
            le=256,
            description="Imagined rolls that estimate a roll's mean value, with rivals.",
        )
        exploration: types.Share = Field(
            0.1, description="The first share of random moves. It falls linearly to zero."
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
            description="Random sheets, of all sizes and rules, that join the training pool.",
        )

    size_settings = ("width",)
    played: GameSetup
    kind: Kind

    @classmethod
    def ignored_keys(cls, settings: Any, players: int, version: int) -> dict[str, str]:
        ignored = super().ignored_keys(settings, players, version)
        ignored["env.reward"] = (
            "td has its own objective, which is the score in a solo game, and otherwise the chance "
            "to win plus a share of the margin"
        )
        if players == 1:
            ignored["settings.replays"] = "in a solo game, the mean value of a roll is exact"
        if settings.random_sheets:
            ignored["regret"] = "most of settings.random_sheets are too large to solve"
        return ignored

    @classmethod
    def network_kind(cls, settings: Any, version: int) -> Kind:
        meets_many_sheets = version == 1 or settings.random_sheets > 0
        if meets_many_sheets and settings.inputs == "patterns":
            raise InputError(
                "settings.inputs: a network over patterns knows one sheet. A pool, env.version=1 "
                "and settings.random_sheets need 'graph', which init=general has"
            )
        return kind_for(settings.inputs or ("graph" if meets_many_sheets else "patterns"))

    def __init__(self, task: Task) -> None:
        self.played = GameSetup(task.sheet, task.players)  # With the random sheets, if any.
        if task.settings.random_sheets:
            more = random_sheets(task.settings.random_sheets, task.seed)
            self.played = GameSetup([self.played.source, *more], task.players)
        self.kind = self.network_kind(task.settings, task.version)
        super().__init__(task)

    def _new_network(self) -> Any:
        width, seed = self.settings.width, self.task.seed
        return build_value_network(self.kind.config_name, self.played, width, seed)

    def _new_optimiser(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "soap":
            return Soap(self.network.parameters(), stacks=True)
        return super()._new_optimiser()

    def _games_and_group(self) -> tuple[int, int]:
        return 0, 1  # No game stays in progress between two batches.

    def _positions_per_batch(self) -> float:
        return self.settings.games * self.task.players * _USUAL_ROUNDS * (1 + self.settings.epochs)

    def learn_batch(self) -> Metrics:
        agent = value_agent("learner", self.played, self.network.weights(), takes_safe_wins=False)
        seating, deals = self._seating(), self.rng.integers(2**63, size=self.settings.games)
        explorer = Explorer(agent, self.settings.exploration * (1 - self.progress), int(deals[0]))
        games, scores = self._play(explorer, seating, deals)
        if (allowed := self.task.fit_to_budget(int(games.steps.sum()))) < games.steps.sum():
            # Only playing tells how long games last, so the batch is played again without its end.
            kept = slice(np.searchsorted(games.steps.cumsum(), allowed) + 1)
            games, scores = self._play(explorer, seating := seating[kept], deals[kept])
        self._collector.count(int(games.steps.sum()))

        afterstates = games.afterstates()
        values = self._values(afterstates)
        returns = games.returns(values, _final_values(scores), self.settings.td_lambda)
        targets = self.to_device(returns)
        max_norm = _MAX_NORM if self.kind.any_sheet else math.inf
        for batch in self._shuffled(len(targets)):
            predicted, scale = self.network(afterstates.take(batch))
            self._descend(((predicted - targets[batch]) / scale).square().mean(), max_norm)
        return {
            "value_error": np.sqrt(np.mean((values - returns) ** 2)),
            "training_score": scores[seating == 0].mean(),
            "rounds": games.rounds.mean(),
        }

    def _play(self, explorer: Explorer, seating: Ints, deals: Ints) -> tuple["History", Ints]:
        """Play whole games, and return their history and final scores."""
        games, meter = History(explorer, seating, self.settings.replays), self._collector.meter
        if meter:
            meter.forget_moves()

        def watch(moves: Moves) -> None:
            self._abandon_if_stopped()
            if meter:
                meter.add(moves.games, moves.before, moves.actions, moves.after["phase"] == OVER)

        agents = [explorer, *(rival.on(self.played) for rival in self._collector.opponents)]
        return games, play_games(agents, seating, deals, [games, watch], self.task.threads)

    @torch.no_grad()
    def _values(self, afterstates: Afterstates) -> Floats:
        rows = np.arange(len(afterstates.states))
        parts = np.array_split(rows, 1 + len(rows) // _AT_ONCE)
        return torch.cat([self.network(afterstates.take(part))[0] for part in parts]).cpu().numpy()

    def _seating(self) -> Ints:
        """Return who has each seat of each game: 0 is the learner, and 1 the first opponent."""
        games, players = self.settings.games, self.task.players
        league, tables = self._collector.league, np.arange(games)
        apart = np.random.Generator(self.rng.bit_generator.jumped())  # type: ignore[attr-defined]
        rivals = league.agents_at(tables, games, league.draw(apart.integers(2**63, size=games)))
        seating = np.repeat(1 + rivals[:, None], players, axis=1)
        if len(against := tables[rivals != LEARNER]):
            seating[against, self.rng.integers(players, size=len(against))] = 0
        return seating


def _final_values(scores: Ints) -> Numbers:
    """Return what each finished game is worth to each seat, on the scale of the values."""
    if scores.shape[1] == 1:
        return scores
    return PER_WIN * win_shares(scores) + PER_POINT * margins(scores)


class History:
    """A watcher of a batch of games, which turns them into afterstates and returns."""

    def __init__(self, explorer: Explorer, seating: Ints, replays: int) -> None:
        self.explorer, self.agent = explorer, explorer.agent
        self.seating, self.replays = seating, replays
        (games, players), limit = seating.shape, int(explorer.setup.sheet_rules["rounds"].max())
        # The state at the start of each round, and then the final state.
        self.starts = np.zeros((games, limit + 1), STATE)
        self.luck = np.zeros((games, limit + 1, players))
        self.rounds, self.steps = np.zeros(games, np.int64), np.zeros(games, np.int64)

    def __call__(self, moves: Moves) -> None:
        luck = self.agent.luck(moves.before, moves.actions, moves.deals, self.replays)
        costs = self.explorer.costs(moves.before, moves.actions)
        _note(moves, luck, costs, self.seating, self.starts, self.luck, self.rounds, self.steps)

    def afterstates(self) -> Afterstates:
        """Return an afterstate for each round of each of the learner's seats, game by game."""
        played = np.arange(self.luck.shape[1]) < self.rounds[:, None, None]
        games, seats, rounds = np.nonzero((self.seating == 0)[:, :, None] & played)
        marks = self.starts["marks"]
        fresh = marks[games, rounds + 1, seats] & ~marks[games, rounds, seats]
        states = self.starts.take(games * self.starts.shape[1] + rounds)
        return Afterstates(states, seats.copy(), fresh)

    def returns(self, values: Floats, final: Numbers, td_lambda: float) -> Floats:
        """Return each afterstate's target, given its value and each seat's `final` result."""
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
    """Add one move in each of some games to the arrays `starts`, `luck`, `rounds` and `steps`."""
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
    """Fill in `returns`, going backwards through each game.

    An afterstate is followed by the rivals' marks of its round, and then by the next round's roll.
    The luck of both is taken out of its return.
    """
    first = 0
    for game, seat in np.ndindex(seating.shape):
        if seating[game, seat] == 0:
            following = final[game, seat]
            for round_ in range(rounds[game] - 1, -1, -1):
                target = returns[first + round_] = following + rivals_luck[game, round_, seat]
                blend = td_lambda * target + (1 - td_lambda) * values[first + round_]
                following = blend - luck[game, round_, seat]
            first += int(rounds[game])
