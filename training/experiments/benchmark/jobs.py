"""The jobs of a benchmark: score a yardstick, score a fixed agent, or train a run and score it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ....agents.base import Agent
from ....agents.loading import AGENT_NAMES, load_agent
from ....agents.search.agent import SearchAgent
from ....agents.tree.agent import TreeAgent
from ....formats.names import without_prefix
from ....game.setup import GameSetup
from ..identity import source_stamp
from ..jobs import Job
from ..scoring.outcomes import Outcome
from ..scoring.protocol import ScoredTask, Split
from ..scoring.scale import load_yardstick
from ..scoring.scores import Scores, optima_by_sheet, score_by_sheet, scored_splits
from ..templates import template_device, train_from_template
from .fixed_agents import stored_agent
from .folder import read_sheets, run_settings
from .manifest import JobKey


@dataclass(frozen=True)
class ScoringJob(Job):
    """A job that scores an agent on a task, in `games` games."""

    key: JobKey
    task: ScoredTask
    games: int

    def _splits(self) -> dict[Split, GameSetup]:
        training, test = read_sheets(self.template, self.task.players)
        return scored_splits(training, self.task.scored_places, test)

    def _score(self, agent_for: Callable[[GameSetup], Agent]) -> Scores:
        opponents, solved = self.task.opponents, self.task.solved_splits
        return score_by_sheet(agent_for, self._splits(), self.games, opponents, solved)


class YardstickJob(ScoringJob):
    @property
    def solves_sheets(self) -> bool:
        """Whether the job solves each sheet of its task's pools exactly."""
        has_optima = self.key.name in ("optimal", "strongest", "optimal-or-greedy")
        return has_optima and bool(self.task.scored) and self.task.players == 1

    def run(self) -> Outcome:
        name = str(self.key.name)
        if self.solves_sheets:
            return _outcome(optima_by_sheet(name, self._splits(), self.games, self.folder))
        return _outcome(self._score(lambda setup: load_yardstick(name, setup)))


class FixedAgentJob(ScoringJob):
    def run(self) -> Outcome:
        code, seed, made = self.code.names, int(self.key.name), []
        name = stored_agent(self.template, code)

        def agent_for(setup: GameSetup) -> Agent:
            made.append(load_agent(name, setup.source, setup.players, seed, code=code))
            return made[-1]

        scores = self._score(agent_for)
        marks = _marks(made[0])
        if AGENT_NAMES.has(without_prefix(name)):  # For a shipped agent, unknown means False.
            marks = {mark: bool(value) for mark, value in marks.items()}
        return _outcome(scores, **marks)


@dataclass(frozen=True)
class TrainingJob(ScoringJob):
    clock: str

    @property
    def device(self) -> str:
        return template_device(self.template)

    def run(self) -> Outcome:
        code, overrides = self.code.names, {"seed": self.key.name, "clock": self.clock}
        run = train_from_template(self.template, self.folder, overrides, code)
        agent = load_agent(run.latest, seed=0, code=code)
        metric = "score" if self.task.players == 1 else "win_rate"
        facts = "steps", "seconds", "device", "privileged", "self_counted", "optimiser", "weights"
        return _outcome(
            self._score(lambda setup: load_agent(agent, setup.source, setup.players, 0)),
            curve=[(int(r["step"]), r["seconds"], r[metric]) for r in run.metrics if metric in r],
            curve_sheets=agent.setup.source.name,  # By default it plays the sheets of its checks.
            settings=run_settings(self.folder),
            **{name: getattr(run, name) for name in facts},
            **_marks(agent),
        )


def _outcome(scores: Scores, **more: Any) -> Outcome:
    return Outcome(figures=scores.overall, by_sheet=scores.by_sheet, source=source_stamp(), **more)


def _marks(agent: Agent) -> dict[str, bool | None]:
    """Return whether an agent searches and has a game-specific network, or None if unknown."""
    searches = isinstance(agent, SearchAgent | TreeAgent)
    return {
        "looks_ahead": searches if agent.weights or searches else None,
        "game_network": agent.weights.facts.for_this_game if agent.weights else None,
    }
