"""Subclassing `PPO` and `DQN`, as a researcher does."""

import collections
import types
from dataclasses import replace

import numpy as np
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint, write_checkpoint
from echt_spitze.envs import InputError
from echt_spitze.formats.errors import is_users
from echt_spitze.training import DQN, PPO, train
from helpers import outcome_of, tiny_run

POOL = {"env.sheet": "mini@0-3", "env.players": 1}
PARENTS = {PPO: "ppo-plain", DQN: "dqn"}


def run(learner, out, overrides=None, **options):
    config = PARENTS[PPO if issubclass(learner, PPO) else DQN]
    return tiny_run(config, out, {"algorithm": learner} | (overrides or {}), **options)


def weights_of(result):
    return read_checkpoint(result.latest).weights.arrays


def differ(first, second):
    theirs = weights_of(second)
    return any((array != theirs[name]).any() for name, array in weights_of(first).items())


@pytest.mark.parametrize(("parent", "config"), [(PPO, "quick"), (PPO, "ppo-plain"), (DQN, "dqn")])
def test_an_empty_subclass_equals_its_parent_bit_for_bit(parent, config, tmp_path):
    class Empty(parent):
        pass

    usual = tiny_run(config, tmp_path / "usual", {"steps": 300})
    empty = tiny_run(config, tmp_path / "empty", {"steps": 300, "algorithm": Empty})
    np.testing.assert_equal(outcome_of(empty.folder), outcome_of(usual.folder))


class Cautious(PPO):
    class Settings(PPO.Settings):
        weight: float = 0.05

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        taken = batch.log_probs.gather(1, batch.actions[:, None])[:, 0]
        drift = (taken - batch.old_log_probs).square().mean()
        return loss + self.settings.weight * drift, metrics | {"drift": drift}


def test_a_subclass_has_its_own_settings_and_metrics_and_plays_without_its_code(tmp_path):
    mild, firm = (run(Cautious, tmp_path / str(w), {"settings.weight": w}) for w in (0, 100))
    assert not differ(mild, tiny_run("ppo-plain", tmp_path / "usual"))
    assert firm.metrics[-1]["drift"] > 0 and differ(mild, firm)
    with pytest.raises(InputError, match=r"wieght.*did you mean 'weight'"):
        run(Cautious, tmp_path / "typo", {"settings.wieght": 1})
    write_checkpoint(firm.latest, replace(read_checkpoint(firm.latest), algorithm="gone:Cautious"))
    assert load_agent(firm.latest).weights.kind == "plain"


def test_ppos_batch_and_rollout_describe_the_same_steps(tmp_path):
    class Inspects(PPO):
        def after_rollout(self, rollout):
            for array in (rollout.sheets, rollout.seats, rollout.actions, rollout.advantages):
                assert array.shape == (16, 8)
            assert set(rollout.seats.ravel()) == {0, 1} and rollout.sheets.max() == 3
            assert rollout.observations.shape == (16, 8, 2005)
            assert np.take_along_axis(rollout.action_mask, rollout.actions[..., None], 2).all()
            self.best = self.agent().act_batch(rollout.observations.reshape(128, -1))
            self.frozen, self.is_first = self.copy_network(), True
            return {"rollouts": 1}

        def loss(self, batch):
            assert batch.log_probs.isfinite().all() and batch.log_probs.requires_grad
            assert (batch.probs > 0).equal(batch.action_mask)
            assert batch.take(batch.rollout.action_mask).equal(batch.action_mask)
            assert batch.take(batch.rollout.returns).equal(batch.returns)
            log_probs, values = batch.run(self.frozen)
            assert not log_probs.requires_grad
            assert log_probs.equal(batch.log_probs) == values.equal(batch.values) == self.is_first
            taken = log_probs.gather(1, batch.actions[:, None])[:, 0]
            torch.testing.assert_close(taken, batch.old_log_probs)
            assert log_probs.argmax(1).equal(batch.take(self.best.reshape(16, 8)))
            self.is_first = False
            return super().loss(batch)

    result = run(Inspects, tmp_path, {"env.sheet": "mini@0-3", "steps": 128})
    assert result.metrics[-1]["rollouts"] == 1


def test_dqns_batch_has_masked_q_values_of_both_networks(tmp_path):
    class Inspects(DQN):
        def loss(self, batch):
            assert batch.action_mask.gather(1, batch.actions[:, None]).all()
            assert batch.q_values.requires_grad and not batch.next_q_values.requires_grad
            assert (batch.next_target_q_values > -1e8).equal(batch.next_action_mask)
            same = batch.run(self.target).equal(batch.q_values)
            assert same == batch.next_q_values.equal(batch.next_target_q_values)
            loss, metrics = super().loss(batch)
            return loss, metrics | {"same": same}

    result = run(Inspects, tmp_path, {"steps": 128, "settings.target_every": 2})
    assert result.metrics[-1]["same"] == 0.5


class HalfAdvantages(PPO):
    def after_rollout(self, rollout):
        rollout.advantages = np.maximum(rollout.advantages, 0).astype(np.float64)


class ShapedPPO(PPO):
    def estimate_advantages(self, rollout):
        rollout.rewards += 1
        super().estimate_advantages(rollout)


class ShapedDQN(DQN):
    def after_rollout(self, rollout):
        rollout.rewards += 1


@pytest.mark.parametrize("learner", [HalfAdvantages, ShapedPPO, ShapedDQN])
def test_the_learner_trains_on_a_rollout_that_was_changed(learner, tmp_path):
    usual = tiny_run(PARENTS[learner.__base__], tmp_path / "usual", {"steps": 128})
    assert differ(usual, run(learner, tmp_path / "changed", {"steps": 128}))


def test_rewards_cannot_be_changed_once_the_advantages_are_estimated(tmp_path):
    class TooLate(PPO):
        after_rollout = ShapedDQN.after_rollout

    with pytest.raises(ValueError, match="read-only") as caught:
        run(TooLate, tmp_path)
    assert is_users(caught.value)


@pytest.mark.parametrize("parent", PARENTS)
def test_sheet_weights_hold_from_the_first_game_and_can_change(parent, tmp_path):
    played = []

    class Curriculum(parent):
        def __init__(self, task):
            super().__init__(task)
            self.set_sheet_weights([0, 1, 0, 0])

        def after_rollout(self, rollout):
            played.append(set(rollout.sheets.ravel().tolist()))
            self.set_sheet_weights([0, 0, 1, 1])

    run(Curriculum, tmp_path, POOL)
    assert played[0] == {1} and played[-1] == {2, 3}


@pytest.mark.parametrize("parent", PARENTS)
def test_attributes_randomness_and_sheet_weights_resume_exactly(parent, tmp_path):
    class Stateful(parent):
        def __init__(self, task):
            super().__init__(task)
            self.head, self.scale = torch.nn.Linear(1, 1), torch.ones((), requires_grad=True)
            self.optimiser.add_param_group({"params": [*self.head.parameters(), self.scale]})
            self.own_rng, self.teachers = np.random.default_rng(1), [self.copy_network()]
            self.visits, self.mean = collections.Counter(), np.float32(0)
            self.recent, self.by_sheet = collections.deque(maxlen=2), collections.defaultdict(list)
            self.notes = types.SimpleNamespace(rollouts=0)

        def after_rollout(self, rollout):
            if not self.visits:
                self.set_sheet_weights([1, 0, 5, 0])
                self.made_later = {(0, 1): torch.rand(2)}
                self.teachers.append(self.copy_network())
            self.visits.update(rollout.sheets.ravel().tolist())
            self.mean += np.float32(0.1)
            self.recent.append(self.own_rng.random() + self.made_later[0, 1].sum().item())
            self.notes.rollouts += 1
            self.by_sheet[self.notes.rollouts // 2].append(self.visits[2])
            teacher = self.teachers[1].value.weight.sum()
            logged = sum(map(sum, self.by_sheet.values())), self.mean, sum(self.recent), teacher
            return dict(zip("abcd", logged, strict=True))

        def loss(self, batch):
            loss, metrics = super().loss(batch)
            return loss * (1 + self.scale**2) + self.head(torch.randn(1))[0] ** 2, metrics

        def state_dict(self):
            return super().state_dict() | {"rollouts": self.notes.rollouts}

        def load_state_dict(self, state):
            super().load_state_dict(state)
            self.notes.rollouts = state["rollouts"]

    whole = run(Stateful, tmp_path / "whole", POOL)
    cut = run(Stateful, tmp_path / "cut", POOL, callback=lambda row: row["step"] < 256)
    assert cut.steps < train(resume=cut.folder, progress=False).steps
    np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))
    assert load_agent(cut.folder).any_sheet


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda loss: (loss.expand(3), {}), r"scalar tensor.*shape \(3,\).*mean"),
        (lambda loss: (loss.item(), {}), "scalar tensor"),
        (lambda loss: (loss, {}, {}), "scalar tensor"),
        (lambda loss: (loss.detach(), {}), "no gradient"),
        (lambda loss: (loss, 0.5), "dict of numbers"),
        (lambda loss: (loss, {"all": loss.expand(3)}), "'all' is a tensor of shape"),
        (lambda loss: (loss, {"steps": 1}), "without 'steps'"),
    ],
)
def test_a_wrong_loss_is_explained_before_any_training(mistake, message, tmp_path):
    class Wrong(PPO):
        def loss(self, batch):
            assert not self.optimiser.state
            return mistake(super().loss(batch)[0])

    with pytest.raises(InputError, match=f"Wrong.*{message}") as caught:
        run(Wrong, tmp_path / "run")
    assert not is_users(caught.value) and not (tmp_path / "run").exists()


def test_settings_must_extend_those_of_the_parent():
    with pytest.raises(InputError, match=r"class Settings\(DQN.Settings\)"):

        class Wrong(DQN):
            class Settings:
                weight: float = 1.0
