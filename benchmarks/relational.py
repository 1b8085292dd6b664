"""Print the tables about the network `relational` in docs/networks.md.

python benchmarks/relational.py ablation [STEPS [SEEDS]]   # What each part is worth.
python benchmarks/relational.py speed                      # The rate beside `cells`.
python benchmarks/relational.py memory                     # The peak memory of a run.

Every run plays solo on `level1@0-4095` with one thread, and is timed by the CPU's clock.
"""

import resource
import statistics
import sys
import tempfile
from typing import Any

import torch
from tables import header, row
from torch import Tensor, nn

from echt_spitze.evaluation import evaluate
from echt_spitze.networks import Relational
from echt_spitze.networks.policy.relational_inputs import SheetInputs, TurnInputs
from echt_spitze.training import train

TASK = {"env.sheet": "level1@0-4095", "env.players": 1, "threads": 1, "clock": "cpu"}
TASK |= {"checks.count": 1, "checks.games": 4}
VALID = "level1@valid"


class Ablated(Relational):
    """`Relational` with a part taken out, by a change to its inputs or to its layers."""

    def __init__(self, observation_size: int, players: int, **settings: int) -> None:
        super().__init__(observation_size, players, **settings)
        with torch.no_grad():
            self.change_layers()

    def precompute(self, observations: Tensor, size: int = 5, sets: int = 5) -> tuple[Tensor, ...]:
        inputs = super().precompute(observations, size, sets)
        self.change_inputs(SheetInputs(*inputs[:5]), TurnInputs(*inputs[5:]))
        return inputs

    def change_layers(self) -> None:
        pass

    def change_inputs(self, sheet: SheetInputs, turn: TurnInputs) -> None:
        pass


class NothingFromBehind(Ablated):
    def change_inputs(self, sheet: SheetInputs, turn: TurnInputs) -> None:
        sheet.members[..., 25:] = 0
        sheet.spaces[:, 25:] = 0


class NoNeighbours(Ablated):
    def change_layers(self) -> None:
        self.grids[5].neighbours.zero_()


class NoGates(Ablated):
    def change_inputs(self, sheet: SheetInputs, turn: TurnInputs) -> None:
        turn.gates.fill_(1)


class NothingFromSpaces(Ablated):
    def change_layers(self) -> None:
        self.get_parameter("group_layers.0.heard.weight").zero_().requires_grad_(False)


class ValueWithoutLogits(Ablated):
    def change_layers(self) -> None:
        self.value.register_forward_pre_hook(lambda _, given: (given[0], 0 * given[1], given[2]))


class NoNormalisation(Ablated):
    def change_layers(self) -> None:
        for name, layer in list(self.named_modules()):
            if isinstance(layer, nn.LayerNorm):
                self.set_submodule(name, nn.Identity())


FOUR_BLOCKS: dict[str, Any] = {"settings.network_settings": {"blocks": 4}}
VARIANTS: dict[str, dict[str, Any]] = {
    "the whole network": {},
    "no features for the other side's spaces": {"settings.network": NothingFromBehind},
    "nothing from neighbours": {"settings.network": NoNeighbours},
    "no dice in the pooling along lines": {"settings.network": NoGates},
    "no messages from spaces to groups": {"settings.network": NothingFromSpaces},
    "a value that ignores the logits": {"settings.network": ValueWithoutLogits},
    "no normalisation": {"settings.network": NoNormalisation},
    "two blocks": {"settings.network_settings": {"blocks": 2}},
    "four blocks": FOUR_BLOCKS,
    "four blocks, no normalisation": FOUR_BLOCKS | {"settings.network": NoNormalisation},
}


def run(config: str, changes: dict[str, Any], games: int = 2000) -> tuple[float, float]:
    """Train, and return the score on the validation sheets and the steps a second."""
    code = [changes["settings.network"]] if "settings.network" in changes else []
    with tempfile.TemporaryDirectory() as folder:
        done = train(config, TASK | changes, out=folder, progress=False)
        found = evaluate(done.latest, sheet=VALID, players=1, games=games, seed=1, code=code)
    return found.score.mean, done.steps / done.seconds


def ablation(steps: int = 100_000, seeds: int = 1) -> None:
    header("network", f"score on `{VALID}`", "each seed", "steps a second")
    for name, changes in VARIANTS.items():
        keys = [changes | {"steps": steps, "seed": seed} for seed in range(seeds)]
        scores, rates = zip(*(run("ppo-relational", each) for each in keys), strict=True)
        each_seed = ", ".join(f"{score:.1f}" for score in scores)
        row(name, f"{statistics.mean(scores):.1f}", each_seed, f"{statistics.mean(rates):,.0f}")


def speed(steps: int = 18_432, turns: int = 3) -> None:
    """Time the two configs in turns, so that both meet the same load."""
    configs = "ppo-cells-1m-v1", "ppo-relational"
    rates = [[run(c, {"steps": steps}, games=2)[1] for c in configs] for _ in range(turns)]
    header("config", "steps a second", "ratio")
    for index, config in enumerate(configs):
        rate = statistics.median(turn[index] for turn in rates)
        ratio = statistics.median(turn[index] / turn[0] for turn in rates)
        row(f"`{config}`", f"{rate:,.0f}", f"{ratio:.2f}")


def memory(steps: int = 30_000) -> None:
    """Print this process's peak memory after a run, on Linux."""
    run("ppo-relational", {"steps": steps})
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    parts: dict[str, Any] = {"ablation": ablation, "speed": speed, "memory": memory}
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
