"""The run loop's state, which the latest checkpoint stores for resuming."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ...agents.checkpoint import Checkpoint
from ...formats.errors import InputError, brief
from ..learners.logs import Diverged
from .metrics import Row

LEDGER = "ledger"  # The key of the `LoopState` in a checkpoint's state.
_OWN_COLUMNS = re.compile(r"format|step|seconds|(score|margin|win_rate)(_low|_high)?")
_RUNNING_SUMS = ("total_regret",)  # A row gets the last value of these metrics, not their mean.


@dataclass
class LoopState:
    """What a run has spent and logged so far.

    Attributes:
        step: The number of steps taken.
        seconds: The time spent on learning, without compiling, evaluating or saving.
        rows: The rows of metrics logged so far.
        times: The time at which each row was logged, in seconds since 1970.
        pending: The sum and the count of each metric's values since the last row.
        best: The result of the best checkpoint in its evaluation.
        facts: What a ranking must say of the run. `TrainResult` describes the keys.
    """

    step: int = 0
    seconds: float = 0.0
    rows: list[Row] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    pending: dict[str, list[float]] = field(default_factory=dict)
    best: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        """Return the state in a latest checkpoint that was read with `with_state=True`."""
        try:
            return cls(**checkpoint.state[LEDGER])
        except (LookupError, TypeError) as error:
            cause = f"damaged, or not the latest checkpoint of a run ({error})"
            raise InputError(f"{checkpoint.source}: {cause}") from None

    def add_facts(self, facts: Mapping[str, Any]) -> None:
        """Record the facts of one batch. A flag that was once true stays true."""
        self.facts = dict(facts) | {name: True for name, old in self.facts.items() if old is True}

    def add_metrics(self, metrics: Row) -> None:
        """Count the steps of one call of `learn`, and keep its other metrics for the next row."""
        for name, value in metrics.items():
            if name == "steps":
                self.step += int(value)
                continue
            total, count = (0.0, 0) if name in _RUNNING_SUMS else self.pending.get(name, (0.0, 0))
            self.pending[name] = [total + value, count + 1]

    def add_row(self, evaluation: Row) -> None:
        """Log a row with the results of an evaluation, if any, and the pending metrics."""
        row = {"step": self.step, "seconds": self.seconds} | evaluation
        for name, (total, count) in self.pending.items():
            row[f"learner/{name}" if _OWN_COLUMNS.fullmatch(name) else name] = total / count
        self.rows.append(row)
        self.times.append(time.time())
        self.pending = {}


def checked_metrics(result: Any, algorithm: str, least_steps: int) -> Row:
    """Return what `learn` returned, without metrics that are None or not finite.

    A `loss` that is not finite stops the run instead.
    """
    metrics, must = {}, f"{algorithm}: learn() must return a dict"
    for name, value in result.items() if isinstance(result, Mapping) else ():
        if value is None:
            continue
        try:
            number = float(value)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"{must} of numbers, but '{name}' is {brief(value)}") from None
        if math.isfinite(number):
            metrics[str(name)] = number
        elif name == "loss":
            raise Diverged(f"'{name}' is not finite")
    if metrics.get("steps", -1) < least_steps:
        raise InputError(f"{must} whose 'steps' is how many it just took, not {brief(result)}")
    return metrics
