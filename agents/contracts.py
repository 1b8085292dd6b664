"""What an algorithm gets from the run loop, and the methods that it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import Field

from ..formats.schema import Model
from ..game.sheets.loading import Sheets
from ..networks.weights import Weights

SELF, PAST_COPIES = "self", "pool"  # Any other value of the config's `opponent` names an agent.
OVERRUN = 0.05  # The share by which a run may exceed a budget in steps.


class GpuOptions(Model):
    """How a `Learner` uses a CUDA GPU. On a CPU these keys are not used."""

    games: bool = Field(
        default=True,
        description="Whether self-play and solo games run on the GPU, if the extra `gpu` is there.",
    )
    graphs: bool = Field(
        default=True,
        description="Whether the games, the network and the optimiser are CUDA graphs.",
    )
    compile: bool = Field(
        default=False, description="Whether `torch.compile` fuses the network, which takes minutes."
    )
    bfloat16: bool = Field(
        default=False,
        description="Whether the network computes in bfloat16, where the card has it.",
    )


class TaskOptions(Model):
    """The config's top-level keys that algorithms read from `task.options`."""

    sample_opponent: bool = Field(
        default=False,
        description="Whether the training opponent draws its moves from its policy, instead of "
        "playing its most likely move. It needs an opponent with a policy network, or `pool`.",
    )
    regret: bool = Field(
        default=False,
        description="Whether to log the exact regret of the training moves, as `regret` (points "
        "lost per game) and `total_regret`. It needs solo games on sheets that can be solved.",
    )
    gpu: GpuOptions = Field(default=GpuOptions(), description="How a GPU is used.")


def _never(steps: int = 0) -> bool:
    return False


def _all(steps: int) -> int:
    return steps


@dataclass(frozen=True)
class Task:
    """What an algorithm is asked to learn. The run builds it from the config.

    Args:
        sheet: One sheet or a pool of sheets. Every environment accepts it as its `sheet`.
        players: The number of players, from 1 to 4.
        reward: The reward to learn from: "win", "margin" or "score".
        seed: The seed for all of the algorithm's randomness.
        settings: The config's `settings` section. A subclass of one of our learners gets an
            instance of its `Settings`, and any other algorithm gets a dict.
        device: The PyTorch device to train on.
        threads: The number of threads that the algorithm may use.
        opponent: "self" for self-play, "pool" for past copies of the learner, or a name that
            `load_agent` accepts. A league is a tuple of those.
        code: The names of the user's code that the caller allowed. Pass it on to `load_agent`.
        version: The version of the observations. It is always 1 for a pool of sheets.
        options: The config keys `sample_opponent`, `regret` and `gpu`, as attributes.
        should_stop: A function for a `learn` that takes long. Call it with the number of steps
            taken so far in that call. It returns True if the budget is spent or the user has
            pressed Ctrl-C, and `learn` should then return soon.
        fit_to_budget: A function that takes the steps that a call of `learn` plans, and returns how
            many to take: all of them, or the rest of the budget if they would end over 5% past it.
        init: The name and the weights that a `Learner` starts from, if the config has any.

    Example:
        ```python
        from echt_spitze.agents import Task
        from echt_spitze.envs import GameBatch

        task = Task("mini", players=1, reward="score", seed=0, settings={})
        games = GameBatch(64, sheet=task.sheet, players=task.players, reward=task.reward)
        ```
    """

    sheet: Sheets
    players: int
    reward: str
    seed: int
    settings: Any
    device: str = "cpu"
    threads: int = 1
    opponent: str | tuple[str, ...] = SELF
    code: tuple[str, ...] = ()
    version: int = 0
    options: TaskOptions = field(default_factory=TaskOptions)
    should_stop: Callable[..., bool] = field(default=_never, repr=False, compare=False)
    fit_to_budget: Callable[[int], int] = field(default=_all, repr=False, compare=False)
    init: tuple[str, Weights] | None = field(default=None, repr=False, compare=False)


class Algorithm(Protocol):
    """The methods that a learning algorithm needs. It need not inherit from this class.

    The run loop builds it as `Algorithm(task)` with a `Task`, and takes care of the budget, the
    metrics, the checkpoints and resuming.

    Example:
        ```python
        from echt_spitze.agents import load_agent
        from echt_spitze.training import train


        class LearnsNothing:
            def __init__(self, task):
                self.task = task

            def learn(self, progress):
                return {"steps": 100}

            def agent(self):
                return load_agent("random", self.task.sheet, self.task.players)

            def state_dict(self):
                return {}

            def load_state_dict(self, state):
                pass


        train({"algorithm": LearnsNothing, "steps": 100, "checks": {"games": 10}})
        ```
    """

    def learn(self, progress: float) -> Mapping[str, float]:
        """Learn from one batch of play. The run can only save or stop between two calls.

        Args:
            progress: The share of the budget that is spent, from 0 to 1. Use it for schedules.

        Returns:
            A dict in which "steps" is the number of steps that this call took. Its other numbers
            are logged as metrics.
        """

    def agent(self) -> Any:
        """Return the current agent, which has `act(observation)` and may have `act_batch`."""

    def state_dict(self) -> Any:
        """Return everything that resuming needs, as dicts, lists, numbers, text and arrays."""

    def load_state_dict(self, state: Any) -> None:
        """Continue from a `state` that `state_dict` returned."""
