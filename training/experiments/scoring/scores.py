"""Score a run's final agent or a yardstick, on dice rolls that all of them share."""

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ....agents.base import Agent
from ....agents.solver.induction import optimum
from ....agents.solver.limits import is_solved_by_default
from ....evaluation.by_sheet import play_by_sheet
from ....evaluation.stats.intervals import Estimate
from ....formats.schema import Format, Model
from ....game.deals import Stream
from ....game.setup import GameSetup
from ....game.sheets.pool import Pool
from ..storage import read_json, write_json
from .protocol import PREFIX, Split
from .scale import load_yardstick, single_sheets

SCORED_TRAINING_SHEETS = 100
OPTIMA = "optima.json"  # Where the job that solves a task's sheets saves its work.

# The name under which each metric of a match is stored.
_SOLO = {"score": "score", "regret": "regret"}
_AGAINST_GREEDY = {"score": "score", "win_rate": "win_rate_greedy"}
_AGAINST_BEST = {"margin": "margin_best", "win_rate": "win_rate_best"}


class Scores(NamedTuple):
    """An agent's metrics by name. `by_sheet` has their means on each sheet."""

    overall: dict[str, Estimate]
    by_sheet: dict[str, list[float]]


class _Optima(Model):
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
    """Return what a task is scored on: the training sheets at `places`, and the test sheets.

    A task that has neither a pool nor test sheets has no `places`, and is scored on its one sheet.
    """
    if not places:
        return {"train": training}
    scored = GameSetup([training.sheets[place] for place in places], training.players)
    return {"train": scored, "test": test} if test else {"train": scored}


def score_by_sheet(
    agent_for: Callable[[GameSetup], Agent],
    splits: dict[Split, GameSetup],
    games: int,
    opponents: Sequence[str] = (),
    solved: Collection[Split] = (),
) -> Scores:
    """Return an agent's metrics on each split, solo or from a match against each opponent.

    On the `solved` splits, they include the exact regret of its moves.
    """
    scores = Scores({}, {})
    for split, setup in splits.items():
        agent = agent_for(setup)
        matches = [
            ([agent, load_yardstick(name, setup)], _AGAINST_BEST if place else _AGAINST_GREEDY)
            for place, name in enumerate(opponents)
        ]
        for agents, names in matches or [([agent], _SOLO)]:
            means, overall = play_by_sheet(agents, games, Stream.BENCHMARK, split in solved)
            for metric in filter(means.__contains__, names):
                scores.overall[PREFIX[split] + names[metric]] = overall[metric]
                scores.by_sheet[PREFIX[split] + names[metric]] = means[metric].tolist()
    return scores


def optima_by_sheet(top: str, splits: dict[Split, GameSetup], games: int, folder: Path) -> Scores:
    """Return each sheet's exact optimum, or the score of the agent `top` if it is not solved.

    Each optimum is saved in `folder` at once, so a stopped job loses one sheet at most.
    """
    sheets = [sheet for setup in splits.values() for sheet in single_sheets(setup)]
    optima = saved_optima(folder)
    for sheet in sheets[len(optima) :]:
        optima.append(optimum(sheet) if is_solved_by_default(sheet) else None)
        write_json(folder / OPTIMA, _Optima(optima=optima))
    scores, in_order = Scores({}, {}), iter(optima)
    for split, setup in splits.items():
        exact, played = list(islice(in_order, len(setup.sheets))), []
        if None in exact:
            agents = [load_yardstick(top, setup)]
            played = play_by_sheet(agents, games, Stream.BENCHMARK)[0]["score"].tolist()
        means = [played[place] if best is None else best for place, best in enumerate(exact)]
        scores.by_sheet[PREFIX[split] + "score"] = means
        scores.overall[PREFIX[split] + "score"] = Estimate(sum(means) / len(means), None, None)
    return scores


def saved_optima(folder: Path) -> list[float | None]:
    return read_json(folder / OPTIMA, _Optima).optima if (folder / OPTIMA).exists() else []
