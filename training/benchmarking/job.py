"""One job of a benchmark: train if there is anything to train, then score on the shared deals."""

import shutil
import traceback
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...agents.base import Agent
from ...agents.loading import AgentLike, load_agent
from ...agents.search.agent import SearchAgent
from ...evaluation.stats.intervals import Estimate
from ...formats.errors import InputError, is_users
from ...formats.schema import Format, Model, Whole
from ...formats.users_code import names_code
from ...game.setup import GameSetup
from ..api import train
from ..config import CONFIG
from ..resolving import load_config
from .scoring import (
    TEST_SHEETS,
    Scores,
    optima_by_sheet,
    score_by_sheet,
    score_on_one_sheet,
    scored_splits,
)


class Order(Model):
    """All that a worker needs to know."""

    template: str
    folder: str
    name: int | str  # a seed to train with, or the name of a baseline agent to score
    opponents: list[str]
    by_sheet: bool  # whether its task is on pools
    games: int
    code: list[str]


class Outcome(Model):
    """What a job found. It is stored in the job's folder, and marks the job as done."""

    format: Format = 1
    status: Literal["finished", "failed"] = "finished"
    error: str | None = None
    trace: str | None = None
    steps: Whole | None = None
    seconds: float | None = None
    device: str | None = None
    figures: dict[str, Estimate] = Field(default_factory=dict)  # the final agent's metrics
    by_sheet: dict[str, list[float]] = Field(default_factory=dict)  # the same, for each sheet
    curve: list[tuple[Whole, float, float]] = Field(default_factory=list)  # step, seconds, strength
    looks_ahead: bool | None = None
    game_network: bool | None = None

    @classmethod
    def failure(cls, error: str, trace: str | None = None) -> "Outcome":
        error, trace = (t.encode(errors="replace").decode() for t in (error, trace or ""))
        return cls(
            status="failed", error=" ".join(error.split())[:500], trace=trace[-9000:] or None
        )


def perform(order: Order) -> Outcome:
    """Do a job. An error becomes a failed outcome; Ctrl-C and SIGTERM are raised."""
    try:
        if isinstance(order.name, int):
            return _train_and_score(order)
        overall, by_sheet = _score(order.name, order)
        return Outcome(figures=overall, by_sheet=by_sheet)
    except Exception as error:
        if isinstance(error, InputError) and not is_users(error):
            return Outcome.failure(str(error))
        return Outcome.failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _train_and_score(order: Order) -> Outcome:
    folder = Path(order.folder)
    if (folder / CONFIG).exists():
        run = train(resume=folder, code=order.code, progress=False)
    else:
        shutil.rmtree(folder, ignore_errors=True)  # what a start that failed has left
        config = Path(order.template, CONFIG)
        device = load_config(config, (), order.code).config.device
        # A GPU is used only where an entry names it, or it would favour some entries and machines.
        overrides = {"seed": order.name, "device": "cpu" if device == "auto" else device}
        run = train(config, overrides, out=folder, code=order.code, progress=False)
    agent = load_agent(run.latest, seed=0, code=order.code)
    metric = "score" if agent.setup.players == 1 else "win_rate"
    overall, by_sheet = _score(agent, order)
    return Outcome(
        steps=run.steps,
        seconds=run.seconds,
        device=run.device,
        figures=overall,
        by_sheet=by_sheet,
        curve=[(int(r["step"]), r["seconds"], r[metric]) for r in run.metrics if metric in r],
        looks_ahead=isinstance(agent, SearchAgent) if agent.weights else None,
        game_network=_is_game_network(agent.weights.kind) if agent.weights else None,
    )


def _is_game_network(kind: str) -> bool | None:
    """Whether a kind of network was built for this game. We cannot tell for a user's."""
    return None if names_code(kind) else not kind.startswith("plain")


def _score(agent: AgentLike, order: Order) -> Scores:
    training = load_config(Path(order.template, CONFIG), (), order.code).setup

    def agent_for(setup: GameSetup) -> Agent:
        return load_agent(agent, setup.source, setup.players, 0)

    if not order.by_sheet:
        return score_on_one_sheet(agent_for(training), order.opponents, order.games)
    path = Path(order.template, TEST_SHEETS)
    splits = scored_splits(training, GameSetup(path, training.players) if path.exists() else None)
    if agent in ("optimal", "optimal-or-greedy"):
        return optima_by_sheet(splits, order.games)
    return score_by_sheet(agent_for, splits, order.games)
