"""Keep a learner's inputs on its GPU, and replay its work as CUDA graphs.

The host waits for the device at the end of a rollout and of a batch, and for each step's actions if
the games are on the CPU. A loss is never recorded, so it may be any Python.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....envs.gpu import driver
from ....envs.gpu.batch import plays_as_the_cpu
from ....envs.gpu.graphs import MAX_GRAPHS, Recorded
from ....formats.errors import InputError
from ....game.arrays import Ints
from ....game.observations.encoding import observe_into
from ....game.state import ACTIONS, STATE, States
from ....game.threads import in_parts
from ....networks.policy.network import MASKED_LOGIT, extent
from ..choices import Choose, Decision, chosen
from ..collector import reward_scale
from ..logs import Diverged
from ..rollout import Rollout
from .cpu import Backend
from .recorded_network import RecordedNetwork
from .recorded_optimiser import RecordedOptimiser
from .shards import unflattened


class GpuBackend(Backend):
    """The backend for a network that reads observations, on a CUDA GPU."""

    large_batch = 1 << 23

    def __init__(self, learner: Any) -> None:
        super().__init__(learner)
        self.device, self.options = learner.task.device, learner.task.options.gpu
        self._network = RecordedNetwork(
            learner.network, self.device, self.options, extent(learner.setup), self.is_unchanged
        )
        self._optimiser = RecordedOptimiser(self.options.graphs)
        self._choose: Choose = _sample
        self._choosing = Recorded("choose", self._flat_choice, self.options.graphs)
        self._names: dict[Choose, list[str]] = {}  # What each `choose` records.
        self._losses: list[Tensor] = []

    @contextmanager
    def batch(self) -> Iterator[None]:
        self._losses = []
        with ExitStack() as stack:
            with suppress(
                RuntimeError
            ):  # The user has chosen a precision by PyTorch's newer names.
                stack.callback(
                    torch.set_float32_matmul_precision, torch.get_float32_matmul_precision()
                )
                torch.set_float32_matmul_precision("high")  # TensorFloat-32, where the card has it.
            stack.enter_context(driver.current(self.device))
            try:
                yield
            except Exception as error:
                if type(error).__module__.startswith(("torch._dynamo", "torch._inductor")):
                    error.add_note("Turn torch.compile off with the key gpu.compile=false.")
                raise
        if self._losses and not torch.stack(self._losses).isfinite().all():
            raise Diverged("the loss is not finite")

    def collect(self, choose: Choose | None, horizon: int, keep_inputs: bool) -> Rollout:
        collector, self._choose = self.learner._collector, choose or _sample
        look, decisions = self._network.for_acting(self.learner.network), list[Decision]()

        def act(observations: Tensor, masks: Tensor) -> Tensor:
            self.learner._abandon_if_stopped()
            logits, values, *inputs = look(observations, masks)
            kept: Any = [inputs] if keep_inputs else []
            decisions.append(Decision(kept, values, *self._decided(logits, values)))
            return decisions[-1].actions

        if self._games:
            arrays = self._play_on_device(act, horizon)
        else:
            arrays = collector.play_rollout(lambda s: act(*self._upload(s)).cpu().numpy(), horizon)
        return collector.rollout(arrays, decisions)

    def forward(self, network: Any, inputs: Sequence[Tensor]) -> Any:
        return unflattened(*self._network.train(network, inputs))

    def split(self, order: Ints) -> Sequence[Ints]:
        """Return minibatches of one size, as a graph needs. A few indices repeat or drop out."""
        settings = self.learner.settings
        size = min(settings.minibatch, settings.games * settings.horizon)
        return [*np.resize(order, (max(round(len(order) / size), 1), size))]

    def descend(self, loss: Tensor, max_norm: float) -> None:
        self._losses.append(loss.detach())
        self.learner.optimiser.zero_grad()
        loss.backward()
        self._optimiser.step(self.learner.optimiser, max_norm)

    def _decided(self, logits: Tensor, values: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        has_room = self._choose in self._names or len(self._names) < MAX_GRAPHS
        if not (has_room and getattr(self._choose, "capturable", False)):
            return chosen(self._choose, logits, values)
        actions, log_probs, *recorded = self._choosing(logits, values, key=self._choose)
        return actions, log_probs, dict(zip(self._names[self._choose], recorded, strict=True))

    def _flat_choice(self, logits: Tensor, values: Tensor) -> list[Tensor]:
        actions, log_probs, recorded = chosen(self._choose, logits, values)
        self._names[self._choose] = [*recorded]
        return [actions, log_probs, *recorded.values()]

    @cached_property
    def _games(self) -> Any:
        """The learner's games on the device, or None if they need the CPU."""
        task, collector = self.learner.task, self.learner._collector
        needs_cpu = collector.opponents or collector.group > 1 or collector.meter
        if needs_cpu or not (self.options.games and driver.has_kernels()):
            return None
        from ....envs.gpu.games import DeviceGames

        advice = "Play them on the CPU with the key gpu.games=false"
        game = {key: getattr(task, key) for key in ("sheet", "players", "reward", "version")}
        try:
            is_right = plays_as_the_cpu(self.device, self.options.graphs, **game)
        except Exception as error:
            error.add_note(f"The games could not run on this GPU. {advice}.")
            raise
        if not is_right:
            raise InputError(f"games on this GPU differ from the CPU's. {advice}")
        size, graphs = collector.source.size, self.options.graphs
        return DeviceGames(collector.games, collector.reward, size, self.device, graphs)

    def _play_on_device(self, act: Any, horizon: int) -> dict[str, Any]:
        """Do what `Collector.play_rollout` does, for games in which the learner has every seat."""
        games, collector, steps = self._games, self.learner._collector, []
        games.push()
        for _ in range(horizon):
            before = games.states.clone(), games.deals.clone()
            games.step(actions := act(games.observations, games.masks))
            steps.append((*before, actions, games.rewards.clone(), games.ended.clone()))
        states, deals, actions, rewards, ended = (
            torch.stack(column).cpu().numpy() for column in zip(*steps, strict=True)
        )
        games.check("A lower learning rate may help, if the logits are not finite")
        games.pull()
        collector.count(ended.size)
        collector.draw_members(collector.rows)
        arrays = {"states": states.view(STATE), "deals": deals, "actions": actions, "ended": ended}
        arrays |= {"opponents": collector.league.draw(deals), "played": np.ones_like(ended)}
        return arrays | {"rewards": rewards * reward_scale(self.learner.task.reward)}

    @cached_property
    def _pinned(self) -> list[Tensor]:
        collector = self.learner._collector
        shapes = ((len(collector.rows), size) for size in (collector.source.size, ACTIONS))
        return [driver.pinned(torch.empty(shape, dtype=torch.int8)) for shape in shapes]

    def _upload(self, states: States) -> list[Tensor]:
        """Encode states on the CPU's threads, and start their copy to the device.

        The buffers are free again by then, because the last actions were awaited.
        """
        buffers = [each[: len(states)] for each in self._pinned]
        encode = partial(observe_into, self.learner.setup)
        in_parts(
            lambda part: encode(states[part], *(each.numpy()[part] for each in buffers)),
            len(states),
            self.learner.task.threads,
        )
        return [each.to(self.device, non_blocking=True, copy=True) for each in buffers]


def _sample(logits: Tensor, values: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    """Draw from the softmax by the Gumbel trick, which a graph can hold."""
    uniform = torch.rand_like(logits).clamp(1e-20, 1 - 1e-7)
    noisy = logits - (-uniform.log()).log()
    return noisy.masked_fill(logits == MASKED_LOGIT, -torch.inf).argmax(1), {}


_sample.capturable = True  # type: ignore[attr-defined]
