import subprocess
import sys

import torch

from echt_spitze.training.learners.optimisers import Adam


def test_our_adam_takes_pytorchs_steps():
    ours, theirs = (torch.nn.Parameter(torch.arange(5.0)) for _ in range(2))
    for weights, kind in ((ours, Adam), (theirs, torch.optim.Adam)):
        optimiser = kind([weights], fused=True)
        for _ in range(3):
            optimiser.zero_grad()
            weights.square().sum().backward()
            optimiser.step()
            optimiser.load_state_dict(optimiser.state_dict())
    assert torch.equal(ours, theirs) and ours[1] < 1


def test_a_run_does_not_import_pytorchs_compiler(tmp_path):
    script = (
        "import sys; from echt_spitze.training import train; "
        "train('quick', ['steps=1', 'settings.games=8', 'checks.games=2'], out='run'); "
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
