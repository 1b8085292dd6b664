"""What `train` returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..agents.checkpoint import BEST, LATEST, read_checkpoint
from ..formats.decoding import read_text
from ..formats.documents import MAX_BYTES
from ..formats.errors import InputError
from ..formats.json_documents import parse_json
from ..formats.paths import exists, user_path
from ..formats.tables import Table
from .notebook import html_image
from .runs.folder import VERSIONS
from .runs.metrics import Row, curve_png, strength_metric
from .runs.state import LoopState

# The columns of the table in a notebook, with the formats of their numbers.
_FORMATS = {"step": ",", "seconds": ".1f", "score": ".1f", "margin": "+.1f", "win_rate": ".1%"}


@dataclass(frozen=True, repr=False)
class TrainResult:
    """A run's files and metrics. A notebook shows it as a table and a plot.

    Attributes:
        folder: The run's folder.
        best: The checkpoint that did best in the evaluations during the run.
        latest: The newest checkpoint, which also holds everything that resuming needs.
        steps: The number of steps that the run has taken.
        seconds: The time spent on learning, without compiling, evaluating or saving.
        metrics: The rows of `metrics.csv`, as dicts.
        device: The PyTorch device that the run trained on.
        privileged: Whether the learner read rivals' secrets, future dice or exact regrets from a
            rollout.
        self_counted: Whether the user's code counted the steps, and not our collector.
        optimiser: The optimiser's name, such as "soap", if the algorithm is a `Learner`.
        weights: The number of its weights, likewise.

    Example:
        ```python
        from echt_spitze.training import TrainResult, train

        train("td", {"env.sheet": "mini", "steps": 20_000}, out="runs/short")
        result = TrainResult.load("runs/short")
        print(result.steps, result.metrics[-1]["win_rate"])
        ```
    """

    folder: Path
    best: Path
    latest: Path
    steps: int
    seconds: float
    metrics: list[Row]
    device: str = "cpu"
    privileged: bool = False
    self_counted: bool = False
    optimiser: str | None = None
    weights: int | None = None

    @classmethod
    def of(cls, folder: Path, state: LoopState, device: str) -> Self:
        spent = state.step, state.seconds, state.rows
        return cls(folder, folder / BEST, folder / LATEST, *spent, device, **state.facts)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open the result in a run's folder, without training, writing or importing your code.

        Args:
            folder: The folder of a finished or stopped run.

        Returns:
            The result as of the run's last save.
        """
        path = user_path(folder)
        if not exists(path / LATEST):
            raise InputError(f"{path}: there is no run here (it has no {LATEST})")
        state = LoopState.of(read_checkpoint(path / LATEST, with_state=True))
        device = "cpu"
        if exists(file := path / VERSIONS):
            device = parse_json(read_text(file, MAX_BYTES), str(file)).data.get("device", device)
        return cls.of(path, state, device)

    def __repr__(self) -> str:
        return f"<TrainResult {self._summary()}>"

    def _repr_html_(self) -> str:
        keys = [key for key in _FORMATS if key in self.metrics[0]]
        rows = [[format(row[key], _FORMATS[key]) for key in keys] for row in self._checks()]
        curve = curve_png(self.metrics, str(self.folder))
        return Table(self._summary(), keys, rows).html() + html_image(curve)

    def _checks(self) -> list[Row]:
        return [row for row in self.metrics if "score" in row]

    def _summary(self) -> str:
        metric, last = strength_metric(self.metrics), self._checks()[-1]
        strength = format(last[metric], _FORMATS[metric])
        spent = f"{self.steps:,} steps in {self.seconds:.1f} s"
        return f"{self.folder}: {spent}, last {metric.replace('_', ' ')} {strength}"
