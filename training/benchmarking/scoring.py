"""Scoring a run's final agent, or a baseline, on the deals that a whole benchmark shares."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ...agents.base import Agent
from ...agents.loading import load_agent
from ...agents.solver.induction import optimum
from ...agents.solver.limits import is_solved_by_default
from ...evaluation.by_sheet import play_by_sheet
from ...evaluation.stats.intervals import Estimate
from ...evaluation.strength import deals_for, estimates, play_deals
from ...game.deals import Stream
from ...game.setup import GameSetup
from ...game.sheets.loading import POOL_SUFFIX
from ...game.sheets.pool import Pool

TEST_SHEETS = f"test{POOL_SUFFIX}"  # beside a task's training config
SCORED_TRAINING_SHEETS = 100

Split = Literal["train", "test"]
PREFIX: dict[Split, str] = {"train": "", "test": "test_"}  # of the names of each split's metrics


class Scores(NamedTuple):
    overall: dict[str, Estimate]
    by_sheet: dict[str, list[float]]  # on pools: each metric's mean on each sheet


def scored_splits(training: GameSetup, test: GameSetup | None) -> dict[Split, GameSetup]:
    """The pools that a task on pools is scored on."""
    first = GameSetup(Pool.of(training.source).head(SCORED_TRAINING_SHEETS), training.players)
    return {"train": first, "test": test} if test else {"train": first}


def score_on_one_sheet(agent: Agent, opponents: list[str], games: int) -> Scores:
    """The score, solo or against the first opponent, and the win rate against each."""
    setup = agent.setup
    deals = deals_for(games, setup.players, 0, Stream.BENCHMARK)
    if not opponents:
        return Scores(estimates(play_deals([agent], deals)), {})
    metrics: dict[str, Estimate] = {}
    for name in opponents:
        opponent = load_agent(name, setup.source, setup.players)
        found = estimates(play_deals([agent, opponent], deals))
        metrics.setdefault("score", found["score"])
        metrics[f"win_rate_{name.partition('-')[0]}"] = found["win_rate"]
    return Scores(metrics, {})


def score_by_sheet(
    agent_for: Callable[[GameSetup], Agent], splits: dict[Split, GameSetup], games: int
) -> Scores:
    """The score, and with rivals the win rate against `greedy`, from `games` games a split."""
    scores = Scores({}, {})
    for split, setup in splits.items():
        agents = [agent_for(setup), load_agent("greedy-v0", setup.source, setup.players)]
        means, overall = play_by_sheet(agents[: setup.players], games, Stream.BENCHMARK)
        for metric, name in {"score": "score", "win_rate": "win_rate_greedy"}.items():
            if metric in means:
                scores.overall[PREFIX[split] + name] = overall[metric]
                scores.by_sheet[PREFIX[split] + name] = means[metric].tolist()
    return scores


def optima_by_sheet(splits: dict[Split, GameSetup], games: int) -> Scores:
    """Each sheet's exact optimum, or the score of `greedy` where it cannot be solved."""
    scores = score_by_sheet(lambda each: load_agent("greedy-v0", each.source, 1), splits, games)
    for split, setup in splits.items():
        means = scores.by_sheet[name := PREFIX[split] + "score"]
        for place in range(len(means)):
            if is_solved_by_default(single := setup.single(place)):
                means[place] = optimum(single)
        scores.overall[name] = Estimate(sum(means) / len(means), None, None)
    return scores
