"""The one run loop. It owns budgets, signals, checks, metrics, saving and resuming."""

import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from ...agents.adapters import as_agent
from ...agents.base import Agent
from ...agents.checkpoint import BEST, LATEST, Checkpoint, read_checkpoint, write_checkpoint
from ...agents.loading import load_agent
from ...evaluation.strength import estimates, play_deals
from ...evaluation.threads import torch_threads
from ...formats.errors import InputError, brief, is_users
from ...game.deals import Stream, draw_keys
from ..algorithms.common.learner import Diverged
from ..resolving import ResolvedConfig
from .metrics import MetricFiles, Row
from .signals import Stopped, held_signals

ROWS = 100  # a run logs at most this many rows of metrics after its first
SAVE_EVERY = 10.0  # seconds
KEPT = "checkpoints"  # the folder for those of `keep`
_OWN_COLUMNS = re.compile(r"format|step|seconds|(score|margin|win_rate)(_low|_high)?")

Callback = Callable[[Row], object]


@dataclass
class LoopState:
    """What the loop needs to resume. Checkpoints store it under the key `ledger`."""

    step: int = 0
    seconds: float = 0.0  # spent learning, without compiling or checking
    rows: list[Row] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # of each row, in seconds since 1970
    pending: dict[str, list[float]] = field(default_factory=dict)  # name -> sum, count since a row
    best: float | None = None  # the highest result of a check so far


class Run:
    """An algorithm with its budget. Building one checks everything and writes nothing."""

    def __init__(self, resolved: ResolvedConfig) -> None:
        self.config, self.setup, self.task = resolved.config, resolved.setup, resolved.task
        self.checks_setup, self.rivals = resolved.checks_setup, resolved.opponents_for_checks()
        self.torch_threads = resolved.torch_threads
        with torch_threads():  # so that a run in another thread cannot change the first weights
            self.algorithm = resolved.build_algorithm()
        self.metric = "win_rate" if self.rivals else "score"  # it chooses the best checkpoint
        self.loop = LoopState()

    @property
    def progress(self) -> float:
        return self._progress_at(self.loop.step, self.loop.seconds)

    def resume(self, folder: Path) -> None:
        """Load the latest checkpoint, and measure the best again: the checks may have changed."""
        best = None
        with suppress(InputError):  # if it is missing or damaged, the next check replaces it
            sheets = self.checks_setup.source
            best = load_agent(folder / BEST, sheets, self.task.players, code=self.task.code)
        self.restore(folder / LATEST)
        if self.progress < 1:
            with torch_threads(self.torch_threads):
                self.loop.best = self._check(best)[self.metric] if best else None

    def restore(self, path: Path) -> None:
        checkpoint = read_checkpoint(path, with_state=True)
        if checkpoint.setup != self.setup:
            cause = f"trained for {checkpoint.setup}, whose rules differ from those of"
            raise InputError(f"{path}: {cause} {self.setup} in the run's config")
        try:
            self.algorithm.load_state_dict(checkpoint.state["algorithm"])
            self.loop = LoopState(**checkpoint.state["ledger"])
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            if is_users(error):
                raise
            raise InputError(f"{path}: damaged, or not from the run's config ({error})") from None
        if not self.loop.times:  # release 0.1.0 stored none, so count back from the save
            start = path.stat().st_mtime - self.loop.seconds
            self.loop.times = [start + row["seconds"] for row in self.loop.rows]

    def finish(
        self, folder: Path, on_progress: Callable[["Run"], None], callback: Callback | None = None
    ) -> None:
        """Learn until the budget is spent or `callback` says to stop, and save.

        A signal then raises `Stopped`.
        """
        files = MetricFiles(folder, f"{self.config.algorithm} on {self.setup}")
        saved, shown = -math.inf, len(self.loop.rows)
        try:
            with torch_threads(self.torch_threads), held_signals() as signals:
                if not self.loop.rows:
                    self._add_row(folder, check=True)
                files.write(self.loop.rows, self.loop.times)
                while (
                    self._may_go_on(folder, callback, shown) and self.progress < 1 and not signals
                ):
                    on_progress(self)
                    if time.monotonic() - saved > SAVE_EVERY:
                        self._save(folder / LATEST, resumable=True)
                        saved = time.monotonic()
                    shown, before = len(self.loop.rows), self.progress
                    self._learn()
                    self._log(folder, files)
                    self._keep(folder, before)
                self._save(folder / LATEST, resumable=True)
                files.write(self.loop.rows, self.loop.times)  # again: a file may have been locked
                against = f" against {self.rivals[0].name}" if self.rivals else ""
                files.draw(self.loop.rows, self.metric, self.metric.replace("_", " ") + against)
                on_progress(self)
        except Diverged as error:
            raise InputError(
                f"stopped at step {self.loop.step}: {error}. {folder / LATEST} is the last good "
                "checkpoint"
            ) from None
        if self.progress < 1 and signals:
            raise Stopped(f"stopped and saved at step {self.loop.step}", signals[0])

    def _may_go_on(self, folder: Path, callback: Callback | None, shown: int) -> bool:
        """Call the callback if there are more than `shown` rows. False if it asks to stop."""
        if callback is None or len(self.loop.rows) == shown:
            return True
        try:
            answer = callback(dict(self.loop.rows[-1]))
        except Exception:
            self._save(folder / LATEST, resumable=True)
            raise
        return answer is not False and answer is not np.False_

    def _keep(self, folder: Path, before: float) -> None:
        if int(self.progress * self.config.keep + 1e-9) > int(before * self.config.keep + 1e-9):
            (folder / KEPT).mkdir(exist_ok=True)
            self._save(folder / KEPT / f"step-{self.loop.step:010}.safetensors", resumable=False)

    def _progress_at(self, step: float, seconds: float) -> float:
        budget = self.config.seconds
        return min(seconds / budget if budget else step / self.config.steps, 1.0)

    def _learn(self) -> None:
        compiling: list[float] = []
        started = time.perf_counter()
        with event.install_timer("numba:compiler_lock", compiling.append):
            result = self.algorithm.learn(self.progress)
        self.loop.seconds += time.perf_counter() - started - sum(compiling)
        metrics = self._numbers(result)
        self.loop.step += int(metrics.pop("steps"))
        for name, value in metrics.items():
            total, count = self.loop.pending.get(name, (0.0, 0))
            self.loop.pending[name] = [total + value, count + 1]

    def _numbers(self, result: Any) -> Row:
        """Check what `learn` returned. `None` means that a metric has no value this time."""
        metrics, must = {}, f"{self.config.algorithm}: learn() must return a dict"
        for name, value in result.items() if isinstance(result, Mapping) else ():
            if value is None:
                continue
            try:
                metrics[str(name)] = number = float(value)
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"{must} of numbers, but '{name}' is {brief(value)}") from None
            if not math.isfinite(number):
                raise Diverged(f"'{name}'")
        if metrics.get("steps", 0) < 1:
            raise InputError(f"{must} whose 'steps' is how many it just took, not {brief(result)}")
        return metrics

    def _log(self, folder: Path, files: MetricFiles) -> None:
        last = self.loop.rows[-1]
        before, checks = self._progress_at(last["step"], last["seconds"]), self.config.checks.count
        check = int(self.progress * checks) > int(before * checks)
        if check or int(self.progress * ROWS) > int(before * ROWS):
            self._add_row(folder, check)
            files.write(self.loop.rows, self.loop.times)

    def _add_row(self, folder: Path, check: bool) -> None:
        loop = self.loop
        row = {"step": loop.step, "seconds": loop.seconds}
        row |= self._check(self._agent().on(self.checks_setup)) if check else {}
        for name, (total, count) in loop.pending.items():
            row[f"learner/{name}" if _OWN_COLUMNS.fullmatch(name) else name] = total / count
        loop.rows.append(row)
        loop.times.append(time.time())
        loop.pending = {}
        if check and (loop.best is None or row[self.metric] >= loop.best):
            loop.best = row[self.metric]
            self._save(folder / BEST, resumable=False)

    def _check(self, agent: Agent) -> Row:
        """Measure an agent, always on the same deals, which no report uses."""
        count = -(-self.config.checks.games // self.setup.players)
        deals = draw_keys(self.config.seed, Stream.CHECKS, count)
        for rival in self.rivals:
            rival.reseed(0)
        metrics = play_deals([agent, *self.rivals], deals, threads=self.task.threads)
        row: dict[str, float | None] = {}
        for name, (mean, low, high) in estimates(metrics).items():
            row |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        return {name: value for name, value in row.items() if value is not None}

    def _agent(self) -> Agent:
        return as_agent(
            self.algorithm.agent(), self.config.algorithm, self.setup, self.task.version
        )

    def _save(self, path: Path, resumable: bool) -> None:
        config, weights = self.config, self._agent().weights
        if weights and not weights.are_finite():
            raise Diverged("a weight")
        state: dict[str, Any] = {"ledger": asdict(self.loop)} if resumable else {}
        if resumable or not weights:
            state["task"] = {key: getattr(config, key) for key in ("reward", "seed", "settings")}
            state["algorithm"] = self.algorithm.state_dict()
        checkpoint = Checkpoint(
            self.setup, config.algorithm, self.loop.step, weights, state, version=self.task.version
        )
        if self.checks_setup is not self.setup:
            checkpoint = replace(checkpoint, checked_on=self.checks_setup.source)
        write_checkpoint(path, checkpoint)
