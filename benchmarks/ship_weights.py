"""Train shipped agents from their configs, and store them at half precision.

    python benchmarks/ship_weights.py best-v0-level1-2p ...

A released agent never changes. Use this script to make a new version of an agent, or to check that
an existing one can be made again.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from echt_spitze.agents.checkpoint import read_checkpoint, write_checkpoint
from echt_spitze.training import train

WEIGHTS = Path(__file__).parent.parent / "agents" / "weights"

for name in sys.argv[1:]:
    started = time.process_time()
    checkpoint = read_checkpoint(train(name, out=f"runs/{name}", progress=False).latest)
    arrays = {key: array.astype(np.float16) for key, array in checkpoint.weights.arrays.items()}
    halved = replace(checkpoint, weights=checkpoint.weights._replace(arrays=arrays))
    write_checkpoint(WEIGHTS / f"{name}.safetensors", halved)
    print(f"{name}: {(time.process_time() - started) / 60:.1f} core-minutes", flush=True)
