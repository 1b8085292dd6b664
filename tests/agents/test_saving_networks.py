"""What is saved is what was trained, whatever the user's network and the caller's torch state."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from echt_spitze.agents import load_agent
from echt_spitze.agents.policy import PolicyAgent
from echt_spitze.envs import GameBatch, InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.formats.users_code import code_name
from echt_spitze.game.setup import GameSetup
from echt_spitze.networks.building import build_network, restore_network
from echt_spitze.networks.kinds import KINDS, POLICY_NAMES, kind_for
from echt_spitze.networks.round_trip import check_round_trip
from echt_spitze.networks.torch_scope import torch_scope
from echt_spitze.training import train
from helpers import outcome_of

MINI = GameSetup("mini", 1)
TINY = {"env.sheet": "mini", "env.players": 1, "steps": 512, "checks.count": 1, "checks.games": 4}
TINY |= {"settings.games": 8, "settings.horizon": 16, "settings.minibatch": 64, "threads": 1}


def run(network, out, config="ppo-plain", more=None, **options):
    overrides = TINY | {"settings.network": code_name(network)} | (more or {})
    return train(config, overrides, out=out, progress=False, **options)


def built(network, **options):
    return build_network(code_name(network), MINI, **options)


class Small(nn.Module):
    def __init__(self, size, players, width=8):
        super().__init__()
        self.first, self.last = nn.Linear(size, width), nn.Linear(width, 88 + players)

    def hidden(self, x):
        return self.first(x).relu()

    def forward(self, x):
        out = self.last(self.hidden(x))
        return out[:, :88], out[:, 88:]


class LayersInAList(Small):
    def __init__(self, size, players):
        super().__init__(size, players)
        self.loose = [nn.Linear(8, 8)]
        nn.init.zeros_(self.last.weight)

    def hidden(self, x):
        return self.loose[0](super().hidden(x))


class RunningMean(Small):
    def __init__(self, size, players):
        super().__init__(size, players)
        self.register_buffer("mean", torch.zeros(size), persistent=False)

    def hidden(self, x):
        if self.training:
            self.mean.lerp_(x.mean(0), 0.1)
        return super().hidden(x - self.mean)


class OwnGenerator(Small):
    def hidden(self, x):
        return super().hidden(x) + np.random.default_rng().random()


class ExtraState(Small):
    def get_extra_state(self):
        return {"calls": 3}


class Noisy(Small):
    def hidden(self, x):
        return super().hidden(x) + torch.randn(len(x), 8)


class ChannelsLast(Small):
    def __init__(self, size, players):
        super().__init__(size, players)
        self.conv = nn.Conv2d(14, 8, 5).to(memory_format=torch.channels_last)

    def hidden(self, x):
        return self.conv(x[:, :350].reshape(-1, 14, 5, 5)).flatten(1)


class Brainfloat(Small):
    def __init__(self, size, players):
        super().__init__(size, players)
        self.bfloat16()

    def forward(self, x):
        return super().forward(x.bfloat16())


class WholeSheet(Small):
    observation_version = 1


class LooksCompiled(nn.Module):
    """A network with the weight names of `torch.compile`, without its slow import."""

    def __init__(self, size, players):
        super().__init__()
        self._orig_mod = Small(size, players)

    def forward(self, x):
        return self._orig_mod(x)


def scripted(size, players):
    return torch.jit.script(Small(size, players))


@pytest.mark.parametrize(
    "network, cause",
    [
        (LayersInAList, "lacks 'loose'"),
        (RunningMean, "lacks 'mean'"),
        (OwnGenerator, "random numbers"),
        (ExtraState, "_extra_state"),
    ],
)
def test_a_network_that_would_not_survive_is_refused_by_name(tmp_path, network, cause):
    with pytest.raises(InputError, match=cause):
        run(network, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("network", [Noisy, ChannelsLast, Brainfloat])
def test_an_unusual_network_resumes_exactly(tmp_path, network):
    whole = run(network, tmp_path / "whole")
    run(network, tmp_path / "cut", callback=lambda row: row["step"] < 256)
    resumed = train(resume=tmp_path / "cut", progress=False)
    np.testing.assert_equal(outcome_of(resumed.folder), outcome_of(whole.folder))


def test_the_round_trip_leaves_the_network_as_it_was():
    network = built(Small)
    before = network.weights()
    check_round_trip(network)
    np.testing.assert_equal(network.weights(), before)


def test_the_seed_fixes_a_networks_noise_and_the_callers_generator_is_untouched():
    weights, now = built(Noisy).weights(), GameBatch(64, 1, "mini").reset(seed=0)
    state = torch.get_rng_state()
    moves = [
        PolicyAgent("", MINI, weights, seed=seed).act_batch(now).tolist() for seed in (1, 1, 2)
    ]
    assert moves[0] == moves[1] != moves[2]
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_copy_of_a_scripted_network_has_weights_of_its_own():
    network = built(scripted)
    twin = copy.deepcopy(network)
    assert all(weights.is_leaf for weights in twin.parameters())
    np.testing.assert_equal(twin.weights(), network.weights())


def test_weights_load_with_and_without_torch_compile():
    plain, compiled = built(Small, seed=1), built(LooksCompiled, seed=2)
    compiled.load_state_dict(plain.state_dict())
    np.testing.assert_equal(compiled.weights().arrays, plain.weights().arrays)


@pytest.fixture
def unusual_torch_state():
    torch.set_default_dtype(torch.float64)
    with torch.no_grad(), torch.autocast("cpu"):
        yield
    torch.set_default_dtype(torch.float32)


def test_the_callers_torch_state_changes_no_result(tmp_path, request):
    def outcome(name):
        folder = run(Small, tmp_path / name).folder
        return outcome_of(folder), evaluate("ppo", games=4).score, evaluate(folder, games=9).score

    usual = outcome("usual")
    request.getfixturevalue("unusual_torch_state")
    np.testing.assert_equal(outcome("unusual"), usual)
    assert (torch.get_default_dtype(), torch.is_grad_enabled()) == (torch.float64, False)


def test_the_scope_turns_inference_mode_off():
    with torch.inference_mode(), torch_scope():
        assert (2 * torch.ones(1, requires_grad=True)).requires_grad


def test_a_network_takes_its_own_settings_and_asks_for_version_1(tmp_path):
    result = run(WholeSheet, tmp_path / "run", more={"settings.network_settings": {"width": 3}})
    agent = load_agent(result.best, "level2")
    assert agent.weights.arrays["module.first.weight"].shape == (3, 2005)
    assert evaluate(agent, games=2).games == 2
    with pytest.raises(InputError, match="widht"):
        run(WholeSheet, tmp_path / "typo", more={"settings.network_settings": {"widht": 3}})


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("name", POLICY_NAMES)
def test_each_policy_in_the_table_is_built_again_from_its_weights(name, version):
    weights = build_network(name, MINI, [4], seed=1, version=version).weights()
    assert weights.facts == kind_for(name, version) == KINDS[weights.kind]
    assert weights.any_sheet == (version == 1 or name in ("cells", "relational"))
    np.testing.assert_equal(restore_network(weights, MINI, "test").weights(), weights)


def test_the_table_and_the_scope_need_no_torch():
    modules = "echt_spitze.networks.weights, echt_spitze.networks.torch_scope"
    code = f"import sys, {modules}; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
