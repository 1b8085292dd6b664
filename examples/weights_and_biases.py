"""Train `quick`, and send its config and metrics to Weights & Biases.

    pip install wandb
    WANDB_MODE=offline python examples/weights_and_biases.py env.sheet=mini

The arguments are overrides of the config. Without `WANDB_MODE=offline`, wandb uploads the run to
your account.
"""

import sys

import wandb
from ruamel.yaml import YAML

from echt_spitze.training import train

with wandb.init(project="echt-spitze") as run:
    result = train("quick", sys.argv[1:], callback=lambda row: run.log(row, step=int(row["step"])))
    run.config.update(YAML(typ="safe").load(result.folder / "config.yaml"))
print(result)
