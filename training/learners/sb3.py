"""The algorithm `sb3`, in which sb3-contrib's `MaskablePPO` trains our plain network."""

from typing import Any, Self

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
from .collector import reward_scale
from .learner import Learner
from .logs import Diverged, Metrics

LOGGED = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")
MAX_LOGIT = 1e7  # SB3's mask is -1e8. Logits near that size make it choose illegal actions.


class SB3(Learner):
    """Run sb3-contrib's `MaskablePPO` inside our run loop."""

    class Settings(types.RolloutSettings):
        """The keys under `settings`."""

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
            0.01, description="The weight of the entropy bonus, throughout the run."
        )

        @model_validator(mode="after")
        def _batch_fits(self) -> Self:
            # SB3 divides by the deviation of a minibatch's advantages, which one sample lacks.
            if self.games * self.horizon % self.minibatch == 1:
                raise FieldError("games x horizon leaves a last minibatch of one", "minibatch")
            return self

    copy_samples = True
    size_settings = ("layers",)
    model: MaskablePPO

    @classmethod
    def network_kind(cls, settings: Any, version: int) -> Kind:
        return kind_for("plain", version)

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        settings = self.settings
        env = _ScaledEnv(
            SeatedGames.playing(self._collector, task.version), reward_scale(task.reward)
        )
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
        self.network.body.register_forward_pre_hook(lambda *_: self._abandon_if_stopped())
        self.model.policy.action_net.register_forward_hook(_check_logits)

    def learn_batch(self) -> Metrics:
        """Let SB3 play and train on one rollout.

        SB3 uses this learner's network, optimiser and games, so saving those saves all its state.
        """
        games, horizon = self.settings.games, self._collector.horizon(self.settings.horizon)
        horizon += games * horizon % self.settings.minibatch == 1  # See `_batch_fits`.
        self.model.n_steps = self.model.rollout_buffer.buffer_size = horizon
        with torch_scope(int(self.rng.integers(2**32)), self.task.device):
            self.model.learn(games * horizon, log_interval=None)  # type: ignore[arg-type]
        logged = self.model.logger.name_to_value
        return {name: float(logged[f"train/{name}"]) for name in LOGGED}


def _check_logits(_layer: Any, _inputs: Any, logits: Tensor) -> None:
    """Stop a run that has diverged. `torch.compile` turns off PyTorch's own check for NaN."""
    if not logits.detach().abs().max() < MAX_LOGIT:
        raise Diverged("a logit is too large or not finite")


class _ScaledEnv(SeatVecEnv):
    """The learner's games for SB3, with scaled rewards. A reset does not restart them."""

    def __init__(self, games: SeatedGames, reward_scale: float) -> None:
        super().__init__(games)
        self.reward_scale = reward_scale

    def reset(self) -> Any:
        return self.games.look()[0]

    def step_wait(self) -> Any:
        observations, rewards, ended, infos = super().step_wait()
        return observations, rewards * self.reward_scale, ended, infos


class _Body(BaseFeaturesExtractor):
    """The hidden layers of our network, as SB3's feature extractor."""

    def __init__(self, observation_space: Any, network: PlainNetwork) -> None:
        super().__init__(observation_space, network.layers[-1])
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        return self.network.body(self.network.select(observations))


class _PlainPolicy(MaskableActorCriticPolicy):
    """SB3's policy class, with the body and both heads of our network as its layers."""

    def __init__(self, *spaces_and_schedule: Any, network: PlainNetwork) -> None:
        super().__init__(  # type: ignore[misc]
            *spaces_and_schedule,
            net_arch=[],
            ortho_init=False,
            features_extractor_class=_Body,
            features_extractor_kwargs={"network": network},
        )
        self.action_net, self.value_net = network.logits, network.value
