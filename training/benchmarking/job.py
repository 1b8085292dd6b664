"""This module does one job of a benchmark in a worker: it trains a run if needed, and scores it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents.base import Agent
from ...agents.loading import load_agent
from ...agents.search.agent import SearchAgent
from ...agents.tree.agent import TreeAgent
from ...game.setup import GameSetup
from ..experiments.templates import Failure, WorkersCode, train_from_template
from ..experiments.workers import Ask
from .fixed_agents import stored_agent
from .folder import OUTCOME, has_finished, read_sheets
from .outcome import Outcome
from .plan import PlannedTask
from .scale import load_yardstick
from .scoring import Scores, Split, optima_by_sheet, score_by_sheet, scored_splits


@dataclass(frozen=True)
class Order:
    """An order holds all that a worker needs for one job. Calling the order does the job."""

    template: str
    folder: str
    name: int | str  # This is the seed of the run, or the name of the yardstick to score.
    task: PlannedTask
    games: int
    clock: str
    code: WorkersCode
    is_fixed: bool  # If this is set, the template has an agent in place of a training config.
    twin: str | None  # The job with this folder trains the same run, for other test sheets.

    @property
    def solves_sheets(self) -> bool:
        """Return whether the job looks for the exact optimum of each sheet of its task's pools."""
        has_optima = self.name in ("optimal", "strongest", "optimal-or-greedy")
        return has_optima and bool(self.task.scored) and self.task.players == 1

    def __call__(self, ask: Ask) -> Outcome:
        """Do the job. An error becomes a failed outcome, but Ctrl-C and SIGTERM are raised."""
        try:
            if isinstance(self.name, str):
                return self._score_yardstick(self.name)
            return self._score_fixed(self.name) if self.is_fixed else self._train_and_score()
        except Exception as error:
            return Outcome.failed(Failure.of(error))

    def _score_yardstick(self, name: str) -> Outcome:
        if self.solves_sheets:
            scores = optima_by_sheet(name, self._splits(), self.games, Path(self.folder))
        else:
            scores = self._score(lambda setup: load_yardstick(name, setup))
        return Outcome(figures=scores.overall, by_sheet=scores.by_sheet)

    def _score_fixed(self, seed: int) -> Outcome:
        self.code.install()
        name, made = stored_agent(Path(self.template), self.code.names), []

        def agent_for(setup: GameSetup) -> Agent:
            made.append(load_agent(name, setup.source, setup.players, seed, code=self.code.names))
            return made[-1]

        scores = self._score(agent_for)
        return _outcome(made[0], scores)

    def _train_and_score(self) -> Outcome:
        folder, overrides = Path(self.folder), {"seed": self.name, "clock": self.clock}
        if self.twin and has_finished(Path(self.twin)) and not folder.exists():
            _copy_run(Path(self.twin), folder)  # Training then finds that nothing is left to do.
        run = train_from_template(Path(self.template), folder, overrides, self.code)
        agent = load_agent(run.latest, seed=0, code=self.code.names)
        scores = self._score(lambda setup: load_agent(agent, setup.source, setup.players, 0))
        metric = "score" if self.task.players == 1 else "win_rate"
        return _outcome(
            agent,
            scores,
            steps=run.steps,
            seconds=run.seconds,
            device=run.device,
            curve=[(int(r["step"]), r["seconds"], r[metric]) for r in run.metrics if metric in r],
            curve_sheets=agent.setup.source.name,  # By default it plays the sheets of its checks.
        )

    def _score(self, agent_for: Callable[[GameSetup], Agent]) -> Scores:
        opponents, solved = self.task.opponents, self.task.solved_splits
        return score_by_sheet(agent_for, self._splits(), self.games, opponents, solved)

    def _splits(self) -> dict[Split, GameSetup]:
        training, test = read_sheets(Path(self.template), self.task.players)
        return scored_splits(training, self.task.scored_places, test)


def _outcome(agent: Agent, scores: Scores, **training: Any) -> Outcome:
    """Return the outcome of an entry's run, with what its agent shows about knowing the rules."""
    searches = isinstance(agent, SearchAgent | TreeAgent)
    return Outcome(
        figures=scores.overall,
        by_sheet=scores.by_sheet,
        looks_ahead=searches if agent.weights or searches else None,
        game_network=agent.weights.facts.for_this_game if agent.weights else None,
        **training,
    )


def _copy_run(source: Path, folder: Path) -> None:
    """Copy a run's folder without its outcome, so that a kill leaves all of it or nothing."""
    partial = folder.with_name(f".{folder.name}")
    shutil.copytree(source, partial, ignore=shutil.ignore_patterns(OUTCOME), dirs_exist_ok=True)
    partial.rename(folder)
