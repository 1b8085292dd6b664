"""This module does one job of a benchmark in a worker: it trains a run if needed, and scores it."""

from dataclasses import dataclass
from pathlib import Path

from ...agents.base import Agent
from ...agents.loading import AgentLike, load_agent
from ...agents.search.agent import SearchAgent
from ...formats.names import shipped
from ...game.setup import GameSetup
from ..experiments.templates import Failure, WorkersCode, train_from_template
from ..experiments.workers import Ask
from .folder import read_sheets
from .outcome import Outcome
from .plan import PlannedTask
from .scoring import Scores, optima_by_sheet, score_by_sheet, score_on_one_sheet, scored_splits


@dataclass(frozen=True)
class Order:
    """An order holds all that a worker needs for one job. Calling the order does the job."""

    template: str
    folder: str
    name: int | str  # This is the seed to train with, or the name of the baseline to score.
    task: PlannedTask
    games: int
    clock: str
    code: WorkersCode

    @property
    def solves_sheets(self) -> bool:
        """Return whether the job finds the exact optimum of each sheet of its task's pools."""
        return bool(self.task.scored) and self.name in ("optimal", "optimal-or-greedy")

    def __call__(self, ask: Ask) -> Outcome:
        """Do the job. An error becomes a failed outcome, but Ctrl-C and SIGTERM are raised."""
        try:
            if isinstance(self.name, int):
                return self._train_and_score()
            overall, by_sheet = self._score(shipped(self.name))
            return Outcome(figures=overall, by_sheet=by_sheet)
        except Exception as error:
            return Outcome.failed(Failure.of(error))

    def _train_and_score(self) -> Outcome:
        overrides = {"seed": self.name, "clock": self.clock}
        run = train_from_template(Path(self.template), Path(self.folder), overrides, self.code)
        agent = load_agent(run.latest, seed=0, code=self.code.names)
        metric = "score" if self.task.players == 1 else "win_rate"
        overall, by_sheet = self._score(agent)
        return Outcome(
            steps=run.steps,
            seconds=run.seconds,
            device=run.device,
            figures=overall,
            by_sheet=by_sheet,
            curve=[(int(r["step"]), r["seconds"], r[metric]) for r in run.metrics if metric in r],
            curve_sheets=agent.setup.source.name,  # By default it plays the sheets of its checks.
            looks_ahead=isinstance(agent, SearchAgent) if agent.weights else None,
            game_network=agent.weights.facts.for_this_game if agent.weights else None,
        )

    def _score(self, agent: AgentLike) -> Scores:
        def agent_for(setup: GameSetup) -> Agent:
            return load_agent(agent, setup.source, setup.players, 0)

        training, test = read_sheets(Path(self.template), self.task.players)
        if not self.task.scored:
            return score_on_one_sheet(agent_for(training), self.task.opponents, self.games)
        splits = scored_splits(training, self.task.scored_places, test)
        if self.solves_sheets:
            return optima_by_sheet(splits, self.games, Path(self.folder))
        return score_by_sheet(agent_for, splits, self.games)
