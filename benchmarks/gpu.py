"""Print the rates on a GPU. Needs a GPU, the extra `gpu`, and Pgx with JAX for CUDA."""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # JAX would take most of the card.

import tempfile
from pathlib import Path
from typing import Any

import jax
import torch
from environments import our_batch, pgx_batch
from tables import header, points, row
from timing import rates

from echt_spitze.evaluation import evaluate
from echt_spitze.training import train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run

GAMES = 65_536
SOLO = {"env.sheet": "level1@0-4095", "env.players": 1, "device": "cuda", "threads": 8}


def training_rate(config: str, games: int, changes: dict[str, Any]) -> str:
    batch = {"settings.games": games, "settings.minibatch": games, "settings.epochs": 1}
    learner = Run(load_config(config, SOLO | batch | {"gpu.compile": True} | changes)).algorithm
    rate = rates({"": lambda: int(learner.learn(0.0)["steps"])}, turns=3, seconds=3)[""]
    return f"{rate:,.0f} steps a second"


def final_score() -> str:
    with tempfile.TemporaryDirectory() as folder:
        run = train("ppo-gpu", out=Path(folder, "run"), progress=False)
        score = evaluate(run.latest, sheet="level1@test", games=10_000).score
    return f"{points(score)} points on `level1@test` after {run.seconds:.0f} s"


print(torch.cuda.get_device_name(), "with JAX on", jax.default_backend(), end="\n\n")
header("what is measured", "result")
ours, peer = rates(
    {"ours": our_batch("level1", 2, GAMES, device="cuda"), "Pgx": pgx_batch(GAMES)}
).values()
row(f"`GameBatch`, {GAMES:,} games", f"{ours:,.0f} steps a second, {ours / peer:.2f} of Pgx")
row("`ppo-cells`, games on the CPU", training_rate("ppo-cells", 8192, {"gpu.games": False}))
row("`ppo-cells`, games on the GPU", training_rate("ppo-cells", 8192, {}))
plain = {"env.sheet": "level1", "settings.layers": [384, 384], "gpu.bfloat16": True}
row("`ppo-plain`, 32,768 games", training_rate("ppo-plain", 32_768, plain))
row("`ppo-gpu`", final_score())
