"""The loop that drives every algorithm: evaluate, log, save, stop and resume."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...agents.adapters import RestoredAgent, as_agent
from ...agents.base import Agent
from ...agents.checkpoint import BEST, LATEST, Checkpoint, read_checkpoint, write_checkpoint
from ...agents.loading import load_agent
from ...agents.state_trees import flatten
from ...agents.threads import torch_threads
from ...evaluation.deals import estimates, play_deals
from ...formats.errors import InputError, is_users
from ...formats.users_code import run_users_code
from ...formats.writing import reporting_failed_writes, write_atomically
from ...game.deals import Stream, draw_keys
from ...networks.torch_scope import torch_scope
from ..config.resolving import ResolvedConfig
from ..learners.learner import Learner
from ..learners.logs import Diverged
from ..learners.subclasses import is_built_in
from .budget import Budget
from .building import build_algorithm, opponents_for_checks
from .metrics import CURVE, MetricFiles, Row, curve_png
from .signals import Stopped, held_signals
from .state import LEDGER, LoopState, checked_metrics

ROWS = 100  # The most rows of metrics after the row of step 0.
SAVE_EVERY = 10.0  # Seconds between saves of the latest checkpoint.
KEPT = "checkpoints"  # The subfolder for the checkpoints that the key `keep` asks for.
GPU_MEMORY_ADVICE = (
    "The GPU holds the network's inputs for settings.games x settings.horizon steps, and its "
    "activations for settings.minibatch. Lower those, or set gpu.bfloat16=true"
)

Callback = Callable[[Row], object]


class Run:
    """Train one algorithm until its budget is spent. Building a run writes no files.

    A "check" is an evaluation of the current agent during the run.
    """

    def __init__(self, resolved: ResolvedConfig) -> None:
        self.config, self.setup = resolved.config, resolved.setup
        self.checks_setup, self.torch_threads = resolved.checks_setup, resolved.torch_threads
        self.earlier_sheets = resolved.init.trained_on if resolved.init else ()
        self.budget, self.loop = Budget(self.config), LoopState()
        self.task = replace(
            resolved.task, should_stop=self.budget.should_stop, fit_to_budget=self.budget.fit
        )
        self.rivals = opponents_for_checks(resolved)
        self.metric = "win_rate" if self.rivals else "score"  # Chooses the best checkpoint.
        # Layers that a subclass of our learners makes are seeded here. Any other algorithm seeds
        # itself, and its generators must keep that state afterwards.
        seed = self.task.seed if resolved.learner else None
        # The rounding of the first weights depends on the thread count, so it must be the run's.
        with torch_threads(self.torch_threads), torch_scope(seed, self.task.device):
            self.algorithm = build_algorithm(resolved, self.task)
            self.learner = self.algorithm if isinstance(self.algorithm, Learner) else None
            self._check_saving()
        # The agent of such a learner is not its network, so it is stored as a user's algorithm is.
        self.has_own_agent = bool(self.learner) and not is_built_in(type(self.algorithm).agent)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        return self.budget.progress(self.loop.step, self.loop.seconds)

    def resume(self, folder: Path) -> None:
        """Load the latest checkpoint, and evaluate the best one again in case `checks` changed."""
        best = None
        with suppress(InputError):  # If it is missing or damaged, the next check replaces it.
            sheets = self.checks_setup.source
            best = load_agent(folder / BEST, sheets, self.task.players, code=self.task.code)
        self.restore(folder / LATEST)
        if self.progress < 1:
            with torch_threads(self.torch_threads), torch_scope():
                self.loop.best = self._check(best)[self.metric] if best else None

    def restore(self, path: Path) -> None:
        """Set the algorithm and the loop to the state in a run's latest checkpoint."""
        checkpoint = read_checkpoint(path, with_state=True)
        if checkpoint.setup != self.setup:
            cause = f"trained for {checkpoint.setup}, whose rules differ from those of"
            raise InputError(f"{path}: {cause} {self.setup} in the run's config")
        self.loop = LoopState.of(checkpoint)
        try:
            with torch_scope():
                self.algorithm.load_state_dict(checkpoint.state["algorithm"])
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            if is_users(error):
                raise
            raise InputError(f"{path}: damaged, or not from the run's config ({error})") from None

    def finish(
        self, folder: Path, on_progress: Callable[["Run"], None], callback: Callback | None = None
    ) -> None:
        """Learn until the budget is spent or `callback` asks to stop, and then save.

        Raises `Stopped` after saving if Ctrl-C or SIGTERM stopped the run.
        """
        try:
            with (
                torch_threads(self.torch_threads),
                torch_scope(),
                held_signals() as self.budget.signals,
                MetricFiles(folder) as files,
            ):
                self._learn_until_done(folder, files, on_progress, callback)
                self._save(folder / LATEST, resumable=True)
                # Windows may have refused an earlier write while a spreadsheet had the file open.
                files.write(self.loop.rows, self.loop.times)
                self._draw(folder)
                on_progress(self)
        except Diverged as error:
            error.args = (
                f"stopped at step {self.loop.step}: {error}; a lower learning rate may help. "
                f"{folder / LATEST} is the last good checkpoint",
            )
            raise
        except torch.OutOfMemoryError as error:
            error.add_note(GPU_MEMORY_ADVICE)
            raise
        if self.progress < 1 and (signals := self.budget.signals):
            raise Stopped(f"stopped and saved at step {self.loop.step}", signals[0])

    def _learn_until_done(
        self,
        folder: Path,
        files: MetricFiles,
        on_progress: Callable[["Run"], None],
        callback: Callback | None,
    ) -> None:
        saved, shown = -math.inf, len(self.loop.rows)
        if not self.loop.rows:
            self._add_row(folder, check=True)
        files.write(self.loop.rows, self.loop.times)
        while self._may_go_on(folder, callback, shown):
            on_progress(self)
            if time.monotonic() - saved > SAVE_EVERY:
                self._save(folder / LATEST, resumable=True)
                saved = time.monotonic()
            shown, before = len(self.loop.rows), self.progress
            self._learn()
            self._log(folder, files)
            self._keep(folder, before)

    def _may_go_on(self, folder: Path, callback: Callback | None, shown: int) -> bool:
        """Give `callback` the newest row unless it has seen it, and return whether to learn on."""
        if callback and len(self.loop.rows) > shown:
            try:
                if _is_false(callback(dict(self.loop.rows[-1]))):
                    return False
            except BaseException as error:
                self._save(folder / LATEST, resumable=True)
                if isinstance(error, KeyboardInterrupt):
                    raise Stopped(f"stopped and saved at step {self.loop.step}") from None
                raise
        return self.progress < 1 and not self.budget.signals

    def _learn(self) -> None:
        with self.budget.spending(self.loop.step, self.loop.seconds) as stopwatch:
            result = self.algorithm.learn(self.progress)
        least_steps = 0 if self.budget.should_stop() else 1
        self.loop.seconds += stopwatch.seconds
        metrics = checked_metrics(result, self.config.algorithm, least_steps)
        if not self.loop.step and metrics["steps"]:
            self._check_first_batch(result)
        steps = int(metrics["steps"])
        self.loop.add_facts(self.learner._facts(steps) if self.learner else {"self_counted": True})
        self.loop.add_metrics(metrics)

    def _check_first_batch(self, metrics: Mapping[str, Any]) -> None:
        """Refuse what only a batch reveals, while the run can still be started again."""
        if self.config.regret and not any("regret" in str(name) for name in metrics):
            raise InputError(
                f"regret: this would have no effect, because {self.config.algorithm} logs none. "
                "It is measured for the moves of Learner.collect"
            )
        self._check_saving()

    def _check_saving(self) -> None:
        if self.learner and not is_built_in(type(self.learner)):
            flatten(self.learner.state_dict(), {})

    def _log(self, folder: Path, files: MetricFiles) -> None:
        last = self.loop.rows[-1]
        before = self.budget.progress(last["step"], last["seconds"])
        checks = self.config.checks.count
        check = int(self.progress * checks) > int(before * checks)
        if check or int(self.progress * ROWS) > int(before * ROWS):
            self._add_row(folder, check)
            files.write(self.loop.rows, self.loop.times)

    def _add_row(self, folder: Path, check: bool) -> None:
        loop = self.loop
        loop.add_row(result := self._check(self._agent().on(self.checks_setup)) if check else {})
        if check and (loop.best is None or result[self.metric] >= loop.best):
            loop.best = result[self.metric]
            self._save(folder / BEST, resumable=False)

    def _keep(self, folder: Path, before: float) -> None:
        if int(self.progress * self.config.keep + 1e-9) > int(before * self.config.keep + 1e-9):
            with reporting_failed_writes(folder / KEPT):
                (folder / KEPT).mkdir(exist_ok=True)
            self._save(folder / KEPT / f"step-{self.loop.step:010}.safetensors", resumable=False)

    def _check(self, agent: Agent) -> Row:
        """Evaluate an agent. Every check of a run plays the same dice, which `eval` never uses."""
        count = -(-self.config.checks.games // self.setup.players)
        deals = draw_keys(self.config.seed, Stream.CHECKS, count)
        for rival in self.rivals:
            rival.reseed(0)
        playing = [each.run_on(self.task.device) for each in (agent, *self.rivals)]
        metrics = play_deals(playing, deals, threads=self.task.threads)
        row: dict[str, float | None] = {}
        for name, (mean, low, high) in estimates(metrics).items():
            row |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        return {name: value for name, value in row.items() if value is not None}

    def _draw(self, folder: Path) -> None:
        title = f"{self.config.algorithm} on {self.setup}"
        curve = curve_png(self.loop.rows, title, self.rivals[0].name if self.rivals else None)
        write_atomically(folder / CURVE, curve, derived=True)

    def _agent(self) -> Agent:
        name, version = self.config.algorithm, self.task.version
        if not self.has_own_agent:
            return as_agent(self.algorithm.agent(), name, self.setup, version)
        with torch_scope(self.task.seed):
            inner = run_users_code(name, self.algorithm.agent)
        return (
            inner
            if isinstance(inner, Agent)
            else RestoredAgent(name, self.setup, inner, version, 0)
        )

    def _save(self, path: Path, resumable: bool) -> None:
        config, learner = self.config, self.learner if self.has_own_agent else None
        weights = learner.network.weights() if learner else self._agent().weights
        if weights and not weights.are_finite():
            raise Diverged("a weight is not finite")
        state: dict[str, Any] = {LEDGER: asdict(self.loop)} if resumable else {}
        if learner and weights:  # Another run can start from the weights, but they do not play.
            state["weights"], weights = weights[:3], None
            state["league"] = len(config.opponent) if isinstance(config.opponent, list) else 0
        if resumable or not weights:
            state["task"] = {key: getattr(config, key) for key in ("reward", "seed", "settings")}
            state["algorithm"] = self.algorithm.state_dict()
        checkpoint = Checkpoint(
            self.setup,
            config.algorithm,
            self.loop.step,
            weights,
            state,
            checked_on=None if self.checks_setup is self.setup else self.checks_setup.source,
            version=self.task.version,
            earlier_sheets=self.earlier_sheets,
        )
        write_checkpoint(path, checkpoint)


def _is_false(answer: Any) -> bool:
    """Return whether a callback answered False, as a bool or in a NumPy array or a tensor.

    Other falsy values, such as None and 0, do not stop a run.
    """
    values = np.asarray(answer.tolist()) if hasattr(answer, "tolist") else None
    return answer is False or (values is not None and values.dtype == bool and not values.any())
