"""The algorithm `sb3`, in which sb3-contrib's `MaskablePPO` trains our plain network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from ...agents.contracts import Task
from ...agents.sb3 import SeatVecEnv
from ...agents.single_agent.seated import SeatedGames
from ...formats.schema import FieldError
from ...networks.kinds import Kind, kind_for
from ...networks.policy.plain import PlainNetwork
from ...networks.torch_scope import torch_scope
from . import settings as types
from .learner import Diverged, Metrics, reward_scale
from .one_seat import OneSeatLearner

LOGGED = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")


class SB3(OneSeatLearner):
    """This learner runs sb3-contrib's `MaskablePPO` inside our run loop."""

    class Settings(types.RolloutSettings):
        """These are the keys under `settings` in a config of the algorithm `sb3`."""

        layers: types.Layers = (128, 128)
        games: types.Games = Field(256, le=16_384)
        horizon: types.Horizon = Field(32, ge=2, le=16_384)
        minibatch: types.Minibatch = Field(1024, ge=2)
        epochs: types.Epochs = 2
        learning_rate: types.LearningRate = 3e-3
        gamma: types.Gamma = 1.0
        gae_lambda: types.GaeLambda = 0.8
        clip: types.Clip = 0.2
        entropy: types.NonNegative = Field(
            0.01, description="The entropy bonus has this weight in the loss throughout the run."
        )

        @model_validator(mode="after")
        def _batch_fits(self) -> Self:
            # SB3 divides by the deviation of a minibatch's advantages, which one sample lacks.
            if self.games * self.horizon % self.minibatch == 1:
                raise FieldError("games x horizon leaves a last minibatch of one", "minibatch")
            return self

    copy_samples = True
    size_settings = ("layers",)

    @classmethod
    def network_kind(cls, settings: Any, version: int) -> Kind:
        return kind_for("plain", version)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        settings = self.settings
        env = _ScaledEnv(SeatedGames.playing(self.arena, task.version), reward_scale(task.reward))
        with torch_scope(task.seed):
            self.model = MaskablePPO(
                _PlainPolicy,
                env,
                learning_rate=lambda _: self.optimiser.param_groups[0]["lr"],
                n_steps=settings.horizon,
                batch_size=settings.minibatch,
                n_epochs=settings.epochs,
                gamma=settings.gamma,
                gae_lambda=settings.gae_lambda,
                clip_range=settings.clip,
                ent_coef=settings.entropy,
                policy_kwargs={"network": self.network},
                device=task.device,
            )
        self.model.policy.optimizer = self.optimiser
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        # SB3 runs the network's body for every move and for every gradient step.
        self.network.body.register_forward_pre_hook(lambda *_: self.abandon_if_stopped())

    def learn_batch(self) -> Metrics:
        """Let SB3 play and train on one rollout.

        SB3 uses this learner's network, optimiser and games, so saving those saves all its state.
        """
        steps = self.settings.games * self.settings.horizon
        with _global_generators(int(self.rng.integers(2**32)), self.task.device):
            try:
                self.model.learn(steps, log_interval=None)  # type: ignore[arg-type]
            except ValueError as error:
                if "logits" not in str(error):  # Torch refuses logits that are not finite.
                    raise
                raise Diverged("a logit") from None
        logged = self.model.logger.name_to_value
        return {"steps": steps} | {name: float(logged[f"train/{name}"]) for name in LOGGED}


class _ScaledEnv(SeatVecEnv):
    """SB3 sees the learner's games through this environment, whose reset lets them carry on."""

    def __init__(self, games: SeatedGames, reward_scale: float) -> None:
        super().__init__(games)
        self.reward_scale = reward_scale

    def reset(self) -> Any:
        return self.games.look()[0]

    def step_wait(self) -> Any:
        observations, rewards, ended, infos = super().step_wait()
        return observations, rewards * self.reward_scale, ended, infos


class _Body(BaseFeaturesExtractor):
    """This gives SB3 the hidden layers of our network as its feature extractor."""

    def __init__(self, observation_space: Any, network: PlainNetwork) -> None:
        super().__init__(observation_space, network.layers[-1])
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        return self.network.body(self.network.select(observations))


class _PlainPolicy(MaskableActorCriticPolicy):
    """This is SB3's policy class, with the body and both heads of our network as its layers."""

    def __init__(self, *spaces_and_schedule: Any, network: PlainNetwork) -> None:
        super().__init__(  # type: ignore[misc]
            *spaces_and_schedule,
            net_arch=[],
            ortho_init=False,
            features_extractor_class=_Body,
            features_extractor_kwargs={"network": network},
        )
        self.action_net, self.value_net = network.logits, network.value


@contextmanager
def _global_generators(seed: int, device: str) -> Iterator[None]:
    """Seed the global generators of torch and NumPy, which SB3 uses, and restore them after."""
    with torch_scope(seed, device):  # Its lock also keeps other threads from NumPy's generator.
        before = np.random.get_state()
        np.random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before)
