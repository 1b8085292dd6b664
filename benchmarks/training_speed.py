"""Steppers for our learners, and for MaskablePPO, the peer of `ppo-plain`.

Those two play level 1 against the same opponent, with the layers, batch, minibatch and epochs of
the `ppo-plain` config. MaskablePPO runs on 8 copies of the single Gymnasium environment.
"""

from collections.abc import Callable

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from echt_spitze.training.config.resolving import ResolvedConfig, load_config
from echt_spitze.training.runs.loop import Run

COPIES = 8


def _config(name: str = "ppo-plain", *overrides: str) -> ResolvedConfig:
    return load_config(name, [*(overrides or ["opponent=greedy"]), "device=cpu"])


def our_learner(*config: str) -> Callable[[], int]:
    algorithm = Run(_config(*config)).algorithm
    return lambda: int(algorithm.learn(0.0)["steps"])


def stock_learner() -> Callable[[], int]:
    resolved = _config()
    config, ours = resolved.config, resolved.task.settings
    options = config.env.model_dump(include={"sheet", "players"})
    options |= {"reward": config.reward, "opponent": config.opponent}
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env("echt_spitze.envs:EchtSpitze-v0", COPIES, env_kwargs=options),
        n_steps=ours.games * ours.horizon // COPIES,
        batch_size=ours.minibatch,
        n_epochs=ours.epochs,
        policy_kwargs={"net_arch": list(ours.layers), "activation_fn": torch.nn.ReLU},
        seed=config.seed,
        device="cpu",
    )
    return lambda: model.learn(COPIES * model.n_steps).num_timesteps
