"""What a subclass changes takes effect and survives a resume, or is refused before training."""

import collections
import dataclasses
import functools
import itertools
import random
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.envs import GameBatch, InputError, Simulator
from echt_spitze.training import DQN, PPO, train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run
from helpers import outcome_of, tiny_run


def subclass(init=None, hook=None, parent=PPO):
    """Return a learner that calls `init(self)` when it is made, and `hook(self, rollout)`."""

    class Changed(parent):
        def __init__(self, task):
            super().__init__(task)
            if init:
                init(self)

        def after_rollout(self, rollout):
            return {"seen": hook(self, rollout)} if hook else None

    return Changed


def run(learner, out, more=None, **options):
    config = "dqn" if issubclass(learner, DQN) else "ppo-plain"
    return tiny_run(config, out, {"algorithm": learner} | (more or {}), **options)


def assert_resumes_exactly(learner, tmp_path, more=None):
    whole = run(learner, tmp_path / "whole", more)
    cut = run(learner, tmp_path / "cut", more, callback=lambda row: row["step"] < 256)
    assert cut.steps < train(resume=cut.folder, progress=False).steps
    np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))
    return whole


class Scale:
    def __init__(self, owner=None):
        self.total, self.owner = 0.0, owner

    def __call__(self, value):
        self.total += value
        return self.total


@dataclasses.dataclass(slots=True)
class Slotted:
    count: int = 0


Pair = collections.namedtuple("Pair", "array scale")


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls, self.layer, self.scale = 0, nn.LSTM(1, 1), Scale()


def set_up_everything(self):
    self.scale, self.slotted, self.counting = Scale(self), Slotted(), Counting()
    self.same, self.visits, self.log = self.scale, collections.Counter(), []
    self.ensemble = nn.ModuleList([self.copy_network()])
    self.history, self.table = history, table = [], np.zeros(2)
    self.total = lambda: len(history) + table.sum()
    self.schedules = [lambda: 1, functools.partial(max, 2, 3)]
    self.coin, self.noise = random.Random(1), torch.Generator().manual_seed(1)
    self.rival, self.simulator = load_agent("random", "mini", 2), Simulator(2, "mini")
    self.games, self.path, self.head = GameBatch(4, 2, "mini"), Path("log"), self.network.value
    self.now, self.previous, self.past, self.pairs = self.games.reset(seed=0), None, [], []


def use_everything(self, rollout):
    self.history.append(self.same(1.0))
    self.table += 1
    self.slotted.count += 1
    self.counting.calls += self.counting.scale(1)
    self.visits[rollout.actions[0].tobytes(), frozenset([1])] += 1
    self.log.append(self.network.value.bias.item())
    self.schedules.reverse()
    self.now = self.games.step(self.rival.act_batch(self.now))
    self.past.append(self.agent())
    self.pairs.append(Pair(np.random.rand(2), Scale()))
    previous, self.previous = self.previous or rollout, rollout
    assert self.scale.owner is self and self.head is self.network.value
    numbers = [self.scale.total, self.total(), self.slotted.count, self.counting.calls]
    numbers += [self.schedules[0](), self.coin.random(), torch.rand((), generator=self.noise)]
    numbers += [self.now.observation.sum(), self.past[0].act_batch(self.now).sum()]
    numbers += [self.pairs[0].scale(self.pairs[0].array.sum()), random.random()]
    numbers += [next(self.minibatches(previous)).values.sum().item()]
    return sum(map(float, numbers)) + len(self.visits) + sum(self.log)


def test_helper_objects_resume_exactly(tmp_path):
    assert_resumes_exactly(subclass(set_up_everything, use_everything), tmp_path)


def anneals(self, rollout):
    self.settings = self.settings.model_copy(update={"entropy": 2 * self.settings.entropy})
    return self.settings.entropy


def thaws(self, rollout):
    if 0 < self.progress < 0.3:
        self.network.requires_grad_(True)


def test_replaced_settings_resume(tmp_path):
    assert assert_resumes_exactly(subclass(hook=anneals), tmp_path).metrics[-1]["seen"] == 1.28


def test_which_weights_are_frozen_resumes(tmp_path):
    assert_resumes_exactly(
        subclass(lambda s: s.network.body.requires_grad_(False), thaws), tmp_path
    )


def test_the_global_generators_differ_by_batch_and_are_the_callers_afterwards(tmp_path):
    before = np.random.get_state()[1].tolist(), random.getstate()
    rows = run(subclass(hook=lambda *_: np.random.rand() + random.random()), tmp_path).metrics
    assert len({row["seen"] for row in rows[1:]}) == len(rows) - 1
    assert before == (np.random.get_state()[1].tolist(), random.getstate())


def test_copies_of_the_network_start_from_the_init():
    learner = subclass(lambda self: setattr(self, "anchor", self.copy_network()))
    keys = {"algorithm": learner, "init": "ppo-v0", "opponent": "pool", "settings.games": 2}
    made, first = Run(load_config({}, keys)).algorithm, load_agent("ppo-v0").weights.arrays
    np.testing.assert_equal(made.anchor.weights().arrays, first)
    np.testing.assert_equal(made._collector.opponents[0].weights.arrays, first)


@pytest.mark.parametrize("config", ["ppo-plain-100k-v1", {"extends": "ppo-plain-100k-v1"}])
def test_a_new_default_beats_a_shipped_config_but_not_the_user(config):
    class WiderClip(PPO):
        class Settings(PPO.Settings):
            clip: float = 0.5

    settings = load_config(config, {"algorithm": WiderClip}).settings
    assert (settings.clip, settings.network) == (0.5, "plain")
    assert load_config(config, {"algorithm": WiderClip, "settings.clip": 0.2}).settings.clip == 0.2


def test_a_stored_run_keeps_its_settings_over_a_new_default(tmp_path):
    class WiderClip(PPO):
        class Settings(PPO.Settings):
            clip: float = 0.5

        def after_rollout(self, rollout):
            return {"clip": self.settings.clip}

    run(WiderClip, tmp_path, {"settings.clip": 0.25}, callback=lambda row: row["step"] < 128)
    assert train(resume=tmp_path, progress=False).metrics[-1]["clip"] == 0.25


def setting(name, value):
    return lambda self, *_: setattr(self, name, value(self))


def replacing(name, value):
    return lambda self, rollout: setattr(rollout, name, value(rollout))


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (
            subclass(hook=replacing("rewards", lambda r: r.rewards + 1)),
            "rewards cannot be replaced",
        ),
        (subclass(hook=replacing("values", lambda r: r.values + 1)), "values cannot be replaced"),
        (subclass(hook=replacing("advantages", lambda r: r.advantages.T)), r"shape \(16, 8\)"),
        (subclass(hook=replacing("used", lambda r: np.flatnonzero(r.used))), "used must have"),
        (subclass(hook=replacing("rewards", lambda r: r.rewards[..., 0]), parent=DQN), "shape"),
        (subclass(hook=replacing("observations", lambda r: r.observations)), "cannot be replaced"),
        (subclass(hook=lambda _, r: r.observations.fill(0)), "observations was changed"),
        (subclass(hook=lambda _, r: r.action_mask.fill(0), parent=DQN), "action_mask was changed"),
        (subclass(hook=lambda s, r: next(s.minibatches(r)).take(r.seats.T)), "batch.take needs"),
        (subclass(setting("lock", lambda _: Scale(threading.Lock()))), "lock.owner holds a lock"),
        (subclass(hook=setting("late", lambda _: nn.Linear(1, 1))), "late holds a Linear"),
        (subclass(hook=setting("late", lambda _: lambda: 1)), "late holds a function"),
        (
            subclass(
                setting("ids", lambda _: itertools.cycle("ab")), lambda s, _: len(next(s.ids))
            ),
            "ids",
        ),
        (
            subclass(setting("settings", lambda s: s.settings.model_copy(update={"games": 2}))),
            "games",
        ),
        (
            subclass(hook=setting("optimiser", lambda s: torch.optim.SGD(s.network.parameters()))),
            "optimiser",
        ),
        (subclass(setting("collect", lambda _: [])), "collect hides"),
        (subclass(setting("network", lambda _: nn.Linear(1, 1))), "replaced its network"),
        (subclass(lambda s: setattr(s.network, "value", nn.Linear(8, 1))), "trains 'value.weight'"),
        (subclass(lambda s: s.network.body.append(nn.Tanh())), "plays differently"),
        (subclass(lambda s: s.network.value.register_forward_hook(lambda *a: -a[2])), "hook"),
    ],
)
def test_a_change_that_would_be_lost_is_refused_and_leaves_no_run(learner, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(learner, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_state_dict_of_ones_own_excuses_only_what_it_mentions(tmp_path):
    class Saves(subclass(setting("lock", lambda _: threading.Lock()))):
        def state_dict(self):
            return super().state_dict() | {"locked": self.lock.locked()}

    class Forgets(Saves):
        def after_rollout(self, rollout):
            self.head = nn.Linear(1, 1)

    assert run(Saves, tmp_path / "saves").steps == 600
    with pytest.raises(InputError, match="head holds a Linear"):
        run(Forgets, tmp_path / "forgets")


class Noisy(nn.Module):
    def __init__(self, size, players):
        super().__init__()
        self.noise, self.logits, self.values = 0.0, nn.Linear(size, 88), nn.Linear(size, players)

    def forward(self, x):
        return self.logits(x + self.training * self.noise * torch.randn_like(x)), self.values(x)


def test_a_networks_attribute_is_set_on_its_module_and_resumes(tmp_path):
    def raises_the_noise(self, rollout):
        self.network.noise += self.network.values.in_features / 1299
        return self.network.module.noise

    result = assert_resumes_exactly(
        subclass(hook=raises_the_noise), tmp_path, {"settings.network": Noisy}
    )
    assert result.metrics[-1]["seen"] == 5


def test_a_moving_average_of_the_network_can_be_the_agent(tmp_path):
    class Averages(PPO):
        def __init__(self, task):
            super().__init__(task)
            self.average = torch.optim.swa_utils.AveragedModel(self.network)

        def after_rollout(self, rollout):
            self.average.update_parameters(self.network)
            ours, theirs = (
                self.run(rollout.observations, network=n)[1] for n in (None, self.average.module)
            )
            assert ours.equal(theirs) == (self.progress == 0)

        def agent(self):
            return super().agent(self.average.module)

    keys = {"algorithm": Averages, "env.sheet": "mini", "steps": 600, "checks.games": 4}
    training = Run(load_config("ppo-cells", keys | {"settings.games": 8, "checks.count": 1}))
    training.finish(tmp_path, lambda _: None)
    stored = load_agent(tmp_path / "latest.safetensors").weights.arrays
    np.testing.assert_equal(stored, training.algorithm.average.module.weights().arrays)


def test_an_attribute_can_be_left_out_by_name(tmp_path):
    class Locks(subclass(setting("lock", lambda _: threading.Lock()))):
        not_saved = ("lock",)

    assert_resumes_exactly(Locks, tmp_path)


class TwoNorms(nn.Module):
    def __init__(self, size, players):
        super().__init__()
        self.norms = nn.Sequential(
            nn.BatchNorm1d(size).eval(), *(nn.BatchNorm1d(size) for _ in "ab")
        )
        self.last = nn.Linear(size, 88 + players)

    def forward(self, x):
        return self.last(self.norms(x)).tensor_split([88], 1)


def test_a_layer_stays_in_the_mode_that_the_user_chose(tmp_path):
    def freezes_later(self, rollout):
        if 0 < self.progress < 0.3:
            self.network.norms[1].eval()

    learner = subclass(hook=freezes_later)
    arrays = read_checkpoint(
        assert_resumes_exactly(learner, tmp_path, {"settings.network": TwoNorms}).latest
    ).weights.arrays
    assert [arrays[f"module.norms.{n}.num_batches_tracked"] for n in range(3)] == [0, 2, 9]


class Plain:
    def __init__(self, task):
        self.task = task

    def learn(self, progress):
        return {"steps": 100, "nothing": float("nan"), "one": 1}

    def agent(self):
        return load_agent("random", self.task.sheet, self.task.players)

    def state_dict(self):
        return {}

    def load_state_dict(self, state):
        pass


PLAIN = {"algorithm": Plain, "steps": 100, "env": {"sheet": "mini", "players": 1}}


def test_a_logged_nan_is_left_out(tmp_path):
    rows = run(subclass(hook=lambda s, _: s.progress or np.nan), tmp_path / "subclass").metrics
    assert ["seen" in row for row in rows[:3]] == [False, False, True]
    result = train(PLAIN, out=tmp_path / "plain", progress=False)
    assert "one" in result.metrics[-1] and "nothing" not in result.metrics[-1]
    assert result.self_counted


def test_regret_is_refused_for_an_algorithm_that_logs_none(tmp_path):
    with pytest.raises(InputError, match="regret: this would have no effect"):
        train(PLAIN | {"regret": True}, out=tmp_path / "run", progress=False)
    assert not (tmp_path / "run").exists()
