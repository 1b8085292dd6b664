"""Training speed: `ppo-plain` beside MaskablePPO on 8 copies of the single Gymnasium environment.

Both play level 1 against the same opponent, with the layers, batch, minibatch and epochs of the
shipped `ppo-plain` config, on the same number of threads.
"""

import time
from collections.abc import Callable

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from echt_spitze.training.config import Config, load_config
from echt_spitze.training.run import Run

COPIES = 8


def training_speeds(
    batches: int = 4,
    opponent: str = "greedy",
    threads: int = 1,
    clock: Callable[[], float] = time.perf_counter,
    overrides: tuple[str, ...] = (),
) -> dict[str, float]:
    """Each one's steps a second over `batches` batches, after one that warms it up."""
    config = load_config("ppo-plain", [f"opponent={opponent}", "device=cpu", *overrides])
    usual_threads, speeds = torch.get_num_threads(), {}
    torch.set_num_threads(threads)
    try:
        for name, learner in (("ppo-plain", _ours), ("MaskablePPO", _stock)):
            learn_batch = learner(config)
            learn_batch()
            started = clock()
            steps = sum(learn_batch() for _ in range(batches))
            speeds[name] = steps / (clock() - started)
    finally:
        torch.set_num_threads(usual_threads)
    return speeds


def _ours(config: Config) -> Callable[[], float]:
    algorithm = Run(config).algorithm
    return lambda: algorithm.learn(0.0)["steps"]


def _stock(config: Config) -> Callable[[], float]:
    ours = Run(config).task.settings
    options = config.env.model_dump() | {"reward": config.reward, "opponent": config.opponent}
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


if __name__ == "__main__":
    for name, speed in training_speeds().items():
        print(f"{name:<12}{speed:>10,.0f} steps/s")
