"""What a user's own algorithm receives, and the methods that it must have."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ..game.sheets.loading import Sheets


@dataclass(frozen=True)
class Task:
    """What an algorithm is asked to learn. Every environment takes `sheet` as it is."""

    sheet: Sheets  # one sheet, or a pool
    players: int
    reward: str
    seed: int
    settings: Any  # the config's `settings`; a dict for a user's algorithm
    device: str = "cpu"
    threads: int = 1
    opponent: str = "self"  # `self`, `pool`, or a name for `load_agent`
    code: tuple[str, ...] = ()  # the code that the caller allowed, for `load_agent`
    version: int = 0  # of the observations; always 1 for a pool


class Algorithm(Protocol):
    """A learner, built as `Algorithm(task)`. The run loop does everything else."""

    def learn(self, progress: float) -> Mapping[str, float]:
        """Learn for a moment. Return the `steps` just taken, and any other numbers to log.

        `progress` is the share of the budget spent, from 0 to 1, for schedules.
        """

    def agent(self) -> Any:
        """The current agent: an object with `act`, and perhaps `act_batch`."""

    def state_dict(self) -> Any:
        """All that must be saved to carry on."""

    def load_state_dict(self, state: Any) -> None: ...
