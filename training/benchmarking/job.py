"""One job of a benchmark: train if there is anything to train, then score on the shared deals."""

import shutil
import traceback
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...agents.base import Agent
from ...agents.loading import load_agent
from ...agents.search.agent import SearchAgent
from ...envs.game.deals import Stream
from ...evaluation.stats.intervals import Estimate
from ...evaluation.strength import deals_for, estimates, play_deals
from ...formats.errors import InputError, is_users
from ...formats.schema import Format, Model, Whole
from ..api import train
from ..config import CONFIG
from ..resolving import load_config

GAME_NETWORKS = ("spaces", "values")  # the kinds of network that were built for this game


class Order(Model):
    """All that a worker needs to know."""

    template: str
    folder: str
    name: int | str  # a seed to train with, or the name of a baseline agent to score
    opponents: list[str]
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
        setting = load_config(Path(order.template, CONFIG), (), order.code).setting
        agent = load_agent(order.name, setting.sheet, setting.players, 0)
        return Outcome(figures=_score(agent, order))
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
    metric = "score" if agent.setting.players == 1 else "win_rate"
    return Outcome(
        steps=run.steps,
        seconds=run.seconds,
        device=run.device,
        figures=_score(agent, order),
        curve=[(int(r["step"]), r["seconds"], r[metric]) for r in run.metrics if metric in r],
        looks_ahead=isinstance(agent, SearchAgent) if agent.weights else None,
        game_network=agent.weights.kind in GAME_NETWORKS if agent.weights else None,
    )


def _score(agent: Agent, order: Order) -> dict[str, Estimate]:
    """The score, solo or against the first opponent, and the win rate against each."""
    setting = agent.setting
    deals = deals_for(order.games, setting.players, 0, Stream.BENCHMARK)
    if not order.opponents:
        return estimates(play_deals([agent], deals))
    metrics: dict[str, Estimate] = {}
    for name in order.opponents:
        opponent = load_agent(name, setting.sheet, setting.players)
        found = estimates(play_deals([agent, opponent], deals))
        metrics.setdefault("score", found["score"])
        metrics[f"win_rate_{name.partition('-')[0]}"] = found["win_rate"]
    return metrics
