"""`ppo-plain`, `dqn` and `sb3`, and the network that they share."""

import pickle

import numpy as np
import pytest
import torch

from echt_spitze.agents.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from echt_spitze.envs import GameBatch, InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.game.games import Games
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import STATE
from echt_spitze.networks.building import build_network
from echt_spitze.networks.policy.network import MASKED_LOGIT
from echt_spitze.networks.policy.plain import live_inputs
from echt_spitze.training import train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.learners.dqn import q_values
from echt_spitze.training.learners.replay import Replay
from echt_spitze.training.runs.loop import Run
from helpers import EVERY_SETTING

LEARNERS = ["ppo-plain", "dqn", "sb3"]
MINI = {"env.sheet": "mini", "device": "cpu", "threads": 1, "checks.count": 1, "checks.games": 20}
TINY = MINI | {
    "settings.layers": [16],
    "settings.games": 8,
    "settings.horizon": 16,
    "settings.minibatch": 64,
}


def same_weights(first, second):
    return all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())


@pytest.mark.parametrize(("sheet", "players"), EVERY_SETTING)
def test_the_network_skips_only_inputs_that_never_change(sheet, players):
    games = GameBatch(128, players, sheet, copy=False)
    first = games.reset(seed=0).observation[0].copy()
    changed = np.zeros(len(first), bool)
    for _ in range(400):
        changed |= (games.step(games.sample()).observation != first).any(axis=0)
    live = live_inputs(GameSetup(sheet, players))
    assert set(np.flatnonzero(changed)) <= set(live)
    assert changed[live].mean() > 0.85


def test_the_inputs_that_stored_weights_depend_on_stay_the_same():
    sizes = [len(live_inputs(GameSetup("level1", players))) for players in (1, 2, 3, 4)]
    assert sizes == [229, 324, 414, 506]


@pytest.mark.parametrize("name", LEARNERS)
def test_it_learns_and_is_the_same_after_saving_and_loading(name, tmp_path):
    quick = {"env.players": 1, "steps": 40_000, "settings.games": 64, "settings.layers": [64]}
    run = Run(load_config(name, MINI | quick | {"settings.minibatch": 256}))
    run.finish(tmp_path, lambda run: None)
    live, stored = (evaluate(agent, games=400) for agent in (run.algorithm.agent(), tmp_path))
    assert stored.score == live.score
    assert stored.score.low > 10  # `random` scores 4.2.
    assert read_checkpoint(tmp_path).weights.kind == "plain"


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    ("players", "opponent"), [(1, "self"), (2, "self"), (3, "pool"), (4, "random")]
)
def test_a_restored_learner_carries_on_bit_for_bit(name, players, opponent, tmp_path):
    options = TINY | {"env.players": players, "opponent": opponent}
    if name == "dqn":  # Its buffer then wraps around, and its target network lags behind.
        options |= {"settings.buffer": 200, "settings.target_every": 7}
    unbroken, resumed = (Run(load_config(name, options)).algorithm for _ in range(2))
    for progress in (0.0, 0.15, 0.3):
        unbroken.learn(progress)
    saved = Checkpoint(unbroken.setup, name, 0, None, unbroken.state_dict())
    write_checkpoint(tmp_path / "saved", saved)
    resumed.load_state_dict(read_checkpoint(tmp_path / "saved").state)
    for progress in (0.45, 0.6):
        assert unbroken.learn(progress) == resumed.learn(progress)
    assert same_weights(unbroken.agent().weights, resumed.agent().weights)


def test_each_can_start_from_anothers_checkpoint(tmp_path):
    run = train("dqn", TINY | {"steps": 256}, out=tmp_path, progress=False)
    for name in LEARNERS:
        learner = Run(load_config(name, TINY | {"init": run.latest})).algorithm
        assert same_weights(learner.agent().weights, read_checkpoint(run.latest).weights)


def test_sb3_trains_every_weight_and_leaves_the_global_generators_alone():
    before = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    learner = Run(load_config("sb3", TINY)).algorithm
    start = learner.agent().weights.arrays
    learner.learn(0.0)
    assert all((start[name] != now).any() for name, now in learner.agent().weights.arrays.items())
    assert before == (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())


def test_the_shipped_configs_give_all_three_the_same_network():
    assert len({tuple(load_config(name).config.settings["layers"]) for name in LEARNERS}) == 1


def test_q_values_ignore_illegal_actions():
    setup = GameSetup("mini", 2)
    network = build_network("plain", setup, [8])
    prepared = network.prepare(setup, Games(setup, np.arange(1)).states)
    before = q_values(network, network(*prepared))
    network.logits.bias.data[~prepared[1][0]] = 1000
    assert (q_values(network, network(*prepared)) == before).all()
    assert ((before == MASKED_LOGIT) == ~prepared[1]).all()


def test_replay_never_looks_past_the_end_of_a_game_or_of_the_ring():
    replay = Replay(length=6, games=1)
    for time in range(10):  # Times 4 to 9 remain, and a game ends with the step at time 6.
        state = np.zeros(1, STATE)
        state["round"] = time
        replay.add(state, time, 10.0**time, time == 6)
    batch = replay.sample(np.random.default_rng(0), 100, span=2, gamma=0.5)
    columns = batch.states["round"], batch.actions, batch.rewards, batch.later["round"], batch[-1]
    assert set(zip(*columns, strict=True)) == {
        (4, 4, 6e4, 6, 0.25),
        (5, 5, 6e5, 7, 0.0),
        (6, 6, 1e6, 8, 0.0),
        (7, 7, 6e7, 9, 0.25),
    }


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("dqn", "settings.buffer=100", "buffer.*at least games x"),
        ("dqn", "settings.buffer=1e9", "buffer.*less than or equal"),
        ("dqn", "settings.gama=0.9", "did you mean 'gamma'"),
        ("sb3", "settings.horizon=16000", "horizon.*at most 1,048,576"),
        ("sb3", "settings.minibatch=1", "minibatch"),
    ],
)
def test_settings_past_their_limits_are_refused(name, override, message):
    with pytest.raises(InputError, match=message):
        load_config(name, [override])


@pytest.mark.parametrize("name", ["dqn", "sb3"])
@pytest.mark.parametrize("validates", [True, False], ids=["default", "after-torch-compile"])
def test_a_run_that_diverges_says_so(name, validates, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", validates)
    with pytest.raises(InputError, match="not finite; a lower learning rate") as caught:
        train(name, TINY | {"steps": 5000, "settings.learning_rate": 1e30}, out=tmp_path)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_sb3_stops_before_its_logits_outweigh_its_mask(tmp_path):
    with pytest.raises(InputError, match=r"a logit is too large.*last good checkpoint"):
        train("sb3", TINY | {"steps": 5000, "settings.learning_rate": 1e5}, out=tmp_path)


@pytest.mark.parametrize("name", ["ppo-plain", "dqn", "pqn"])
@pytest.mark.parametrize(("head", "bias"), [("logits", -1e10), ("value", 1e18)])
def test_huge_outputs_never_choose_an_illegal_action(name, head, bias, monkeypatch):
    config = {"algorithm": name} if name == "pqn" else name
    keys = TINY | {"steps": 5000, "settings.network": "plain"}
    learner = Run(load_config(config, keys)).algorithm
    torch.nn.init.constant_(getattr(learner.network, head).bias, bias)
    monkeypatch.setattr(learner._backend, "descend", lambda *_: None)
    assert learner.learn(progress=0.5)["steps"] == 8 * 16
