"""Write a checkpoint without training."""

import numpy as np

from echt_spitze.agents.checkpoint import Checkpoint, write_checkpoint
from echt_spitze.networks.value.patterns import pattern_tables
from echt_spitze.networks.value.stages import STAGES
from echt_spitze.networks.weights import Weights


def write_td_checkpoint(path, setup, seed=0):
    """Write a tiny value network with random weights."""
    features, rng = pattern_tables(setup)["size"][0], np.random.default_rng(seed)
    shapes = {"rows": (features, 4), "lead": 4, "head": (2, 5), "stage_heads": (STAGES, 2, 5)}
    arrays = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_checkpoint(path, Checkpoint(setup, "td", 0, Weights("values", {"width": 4}, arrays)))
