"""This module scores a run's final agent or a baseline, on dice rolls that all of them share."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain, islice, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from ...agents.base import Agent
from ...agents.loading import load_agent
from ...agents.solver.induction import optimum
from ...agents.solver.limits import is_solved_by_default
from ...evaluation.by_sheet import play_by_sheet
from ...evaluation.deals import deals_for, estimates, play_deals
from ...evaluation.stats.intervals import Estimate
from ...formats.names import shipped
from ...formats.schema import Format, Model
from ...game.deals import Stream
from ...game.setup import GameSetup
from ...game.sheets.pool import Pool
from ..experiments.storage import read_json, write_json

SCORED_TRAINING_SHEETS = 100
OPTIMA = "optima.json"  # The job that solves a task's sheets saves its work in this file.

Split = Literal["train", "test"]
PREFIX: dict[Split, str] = {"train": "", "test": "test_"}  # A split's metrics have this prefix.


class Scores(NamedTuple):
    """Holds an agent's metrics by name. On pools, `by_sheet` has their means on each sheet."""

    overall: dict[str, Estimate]
    by_sheet: dict[str, list[float]]


class _Optima(Model):
    """This model is the content of `optima.json`."""

    format: Format = 1
    optima: list[float | None] = Field(
        description="The optimum of each scored sheet so far, or None if it is too large to solve."
    )


def spread_places(pool: Pool, count: int = SCORED_TRAINING_SHEETS) -> list[int]:
    """Return the positions of up to `count` sheets, shared equally among the parts of a pool.

    A part is one item of the list that the user typed, such as a range. Each part gives its first
    sheets, and what a small part cannot give goes to the others. If there are more than `count`
    parts, evenly spaced ones give one sheet each.
    """
    sizes = [len(Pool([part])) for part in pool.parts]
    parts = [range(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]
    if len(parts) > count:
        parts = [parts[index * (len(parts) - 1) // (count - 1)] for index in range(count)]
    in_turns = (place for place in chain.from_iterable(zip_longest(*parts)) if place is not None)
    return sorted(islice(in_turns, count))


def scored_splits(
    training: GameSetup, places: Sequence[int], test: GameSetup | None
) -> dict[Split, GameSetup]:
    """Return the pools that a task is scored on: the training sheets at `places`, and the test."""
    scored = GameSetup([training.sheets[place] for place in places], training.players)
    return {"train": scored, "test": test} if test else {"train": scored}


def score_on_one_sheet(agent: Agent, opponents: Sequence[str], games: int) -> Scores:
    """Return the win rate against each opponent, and the score solo or against the first one."""
    setup = agent.setup
    deals = deals_for(games, setup.players, 0, Stream.BENCHMARK)
    if not opponents:
        return Scores(estimates(play_deals([agent], deals)), {})
    metrics: dict[str, Estimate] = {}
    for name in opponents:
        opponent = load_agent(shipped(name), setup.source, setup.players)
        found = estimates(play_deals([agent, opponent], deals))
        metrics.setdefault("score", found["score"])
        metrics[f"win_rate_{name.partition('-')[0]}"] = found["win_rate"]
    return Scores(metrics, {})


def score_by_sheet(
    agent_for: Callable[[GameSetup], Agent], splits: dict[Split, GameSetup], games: int
) -> Scores:
    """Return the score, and with rivals the win rate against `greedy`, for each split."""
    scores = Scores({}, {})
    for split, setup in splits.items():
        agents = [agent_for(setup), _greedy(setup)]
        means, overall = play_by_sheet(agents[: setup.players], games, Stream.BENCHMARK)
        for metric, name in {"score": "score", "win_rate": "win_rate_greedy"}.items():
            if metric in means:
                scores.overall[PREFIX[split] + name] = overall[metric]
                scores.by_sheet[PREFIX[split] + name] = means[metric].tolist()
    return scores


def optima_by_sheet(splits: dict[Split, GameSetup], games: int, folder: Path) -> Scores:
    """Return each sheet's exact optimum, or the score of `greedy` if it is too large to solve.

    Each optimum is saved in `folder` at once, so a job that was stopped loses one sheet at most.
    """
    sheets = [
        setup.single(place) for setup in splits.values() for place in range(len(setup.sheets))
    ]
    optima = saved_optima(folder)
    for sheet in sheets[len(optima) :]:
        optima.append(optimum(sheet) if is_solved_by_default(sheet) else None)
        write_json(folder / OPTIMA, _Optima(optima=optima))
    scores, in_order = score_by_sheet(_greedy, splits, games), iter(optima)
    for name, means in scores.by_sheet.items():
        pairs = zip(means, in_order, strict=False)
        means[:] = [greedy if exact is None else exact for greedy, exact in pairs]
        scores.overall[name] = Estimate(sum(means) / len(means), None, None)
    return scores


def saved_optima(folder: Path) -> list[float | None]:
    """Return what `optima_by_sheet` has saved in a job's folder so far."""
    return read_json(folder / OPTIMA, _Optima).optima if (folder / OPTIMA).exists() else []


def _greedy(setup: GameSetup) -> Agent:
    return load_agent(shipped("greedy-v0"), setup.source, setup.players)
