"""Print how fast a user's network plays beside a busy process, on two cores."""

from typing import Any

import torch
from commands import busy
from environments import gymnasium_game
from tables import header, row
from timing import Stepper, rates

from echt_spitze.agents.threads import torch_threads
from echt_spitze.envs import GameBatch
from echt_spitze.evaluation import evaluate


class Network:
    """A user's agent, with two hidden layers."""

    def __init__(self) -> None:
        size, nn = GameBatch(1).reset().observation.shape[1], torch.nn
        layers = nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 88)
        self.layers = nn.Sequential(*layers)

    @torch.no_grad()
    def act(self, seen: dict[str, Any]) -> int:
        logits = self.layers(torch.from_numpy(seen["observation"]).float()).numpy()
        legal = seen["action_mask"].nonzero()[0]
        return legal[logits[legal].argmax()]


def compare(name: str, by_default: Stepper, alone: Stepper) -> None:
    def on_one_thread() -> int:
        with torch_threads(1):
            return alone()

    ours, baseline = rates({"default": by_default, "one": on_one_thread}, turns=11).values()
    row(name, f"{ours:,.0f}", f"{baseline:,.0f}", f"{baseline / ours:.2f}")


torch.manual_seed(0)
agent = Network()
header("beside a busy process", "by default", "with one thread", "ratio of the times")
with busy(processes=1):
    compare(
        "`evaluate`, games a second",
        lambda: evaluate(agent, games=40).games,
        lambda: evaluate(agent, games=40, threads=1).games,
    )
    game = gymnasium_game("EchtSpitze-v0", opponent=agent)
    compare("the opponent in Gymnasium, steps a second", game, game)
