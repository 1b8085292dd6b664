"""New algorithms on the public `Learner`."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.envs import OBSERVATION_PARTS, GameBatch, InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.networks import Cells
from echt_spitze.training import DQN, PPO, PQN, Learner, TrainResult, train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run
from helpers import outcome_of

SMALL = {"env.sheet": "mini@0-3", "steps": 600, "checks.count": 2, "checks.games": 4}
SMALL |= {"settings.games": 8, "settings.horizon": 16, "settings.minibatch": 64, "threads": 1}


class Reinforce(Learner):
    class Settings(Learner.Settings):
        trace: float = 0.9

    def learn_batch(self):
        rollout = self.collect()
        returns, used = rollout.lambda_returns(rollout.values, gamma=1.0, trace=self.settings.trace)
        for batch in self.minibatches(rollout, used):
            error = batch.take(returns) - batch.values
            chosen = batch.log_probs.gather(1, batch.actions[:, None])[:, 0]
            self.minimise(-(chosen * error.detach()).mean() + error.square().mean())
        return {"mean_return": returns[used].mean()}


def run(algorithm, out, more=None, **options):
    return train({"algorithm": algorithm}, SMALL | (more or {}), out=out, progress=False, **options)


def built(algorithm=Reinforce, more=None):
    return Run(load_config({"algorithm": algorithm}, SMALL | (more or {}))).algorithm


@pytest.mark.parametrize("algorithm", [Reinforce, "pqn"])
def test_it_learns_with_the_default_settings(algorithm, tmp_path):
    keys = {"env.sheet": "mini@0-99", "env.players": 1, "steps": 12_000}
    keys |= {"checks.count": 1, "checks.games": 100}
    result = train({"algorithm": algorithm}, keys, out=tmp_path, progress=False)
    assert result.metrics[-1]["score"] > 22 > result.metrics[0]["score"]
    loaded = TrainResult.load(tmp_path)
    assert (loaded.optimiser, loaded.privileged, loaded.self_counted) == ("soap", False, False)
    assert loaded.weights == sum(a.size for a in read_checkpoint(tmp_path).weights.arrays.values())


@pytest.mark.parametrize(
    ("algorithm", "more"),
    [
        (Reinforce, {}),
        (Reinforce, {"settings.group": 2, "opponent": "pool", "steps": 1500}),
        (Reinforce, {"opponent": ["random", "pool", "self"], "env.players": 3}),
        ("pqn", {}),
        ("dqn", {"opponent": ["self", "pool", "greedy"]}),
    ],
)
def test_it_resumes_bit_for_bit(algorithm, more, tmp_path):
    whole = run(algorithm, tmp_path / "whole", more)
    cut = run(algorithm, tmp_path / "cut", more, callback=lambda row: row["step"] < 200)
    assert cut.steps < train(resume=cut.folder, progress=False).steps
    np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))


def test_choose_picks_the_actions_and_records_tensors():
    def choose(logits, values):
        assert not logits.requires_grad and values.shape == (8,)
        return logits.argmax(1), {"probs": logits.softmax(1), "values": values}

    rollout = built().collect(choose)
    probs = rollout.recorded["probs"]
    np.testing.assert_equal(rollout.actions, probs.argmax(2))
    np.testing.assert_equal(rollout.values, rollout.recorded["values"])
    assert rollout.log_probs == pytest.approx(np.log(probs.max(2)), abs=1e-5)


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda logits, _: logits.argmax(1), "actions and a dict"),
        (lambda logits, _: (logits.argmin(1), {}), "legal"),
        (lambda logits, _: (logits.max(1)[0], {}), "8 integers"),
        (lambda logits, _: (logits.argmax(1), {"mean": logits.mean()}), "'mean'.*a row for each"),
    ],
)
def test_a_wrong_choice_is_explained(choose, message):
    with pytest.raises(InputError, match=message):
        built().collect(choose)


@pytest.mark.parametrize("network", ["cells", "plain", "spaces"])
def test_run_gives_the_outputs_of_a_batch_for_its_observations(network):
    learner = built(more={"settings.network": network})
    rollout = learner.collect()
    logits, values = learner.run(rollout.observations, rollout.action_mask)
    assert values.detach().numpy() == pytest.approx(rollout.values, abs=1e-5)
    batch = next(learner.minibatches(rollout))
    torch.testing.assert_close(batch.take(logits), batch.logits)
    assert logits.requires_grad
    with pytest.raises(InputError, match=r"observations of \(n, 2005\)"):
        learner.run(rollout.observations[..., :100])


def test_minibatches_pass_over_the_used_steps_once_in_each_epoch():
    learner = built(more={"settings.epochs": 3, "settings.minibatch": 16})
    rollout = learner.collect()
    used = rollout.seats == 1
    rows = np.concatenate([batch.rows for batch in learner.minibatches(rollout, used)])
    np.testing.assert_equal(np.bincount(rows, minlength=used.size), 3 * used.ravel())


def test_a_loss_reads_the_features_with_their_gradients():
    learner = built()
    batch = next(learner.minibatches(learner.collect()))
    assert batch.features.shape == (64, learner.network.feature_size)
    batch.features.sum().backward()
    assert learner.network.space.weight.grad.any() and learner.network.table.weight.grad.any()
    plain = built(more={"settings.network": "plain"})
    with pytest.raises(InputError, match="features"):
        _ = next(plain.minibatches(plain.collect())).features


class CountsRows(nn.Module):
    rows = 0

    def __init__(self, size, players):
        super().__init__()
        self.layer = nn.Linear(100, 88 + players)

    def precompute(self, observations):
        CountsRows.rows += len(observations)
        return observations[:, :60], observations[:, 60:100]

    def forward(self, first, second):
        out = self.layer(torch.cat([first, second], 1))
        return out[:, :88], out[:, 88:], {"all": out}


def test_a_users_network_precomputes_once_for_all_epochs_and_has_further_outputs():
    learner = built(more={"settings.network": CountsRows, "settings.epochs": 3})
    CountsRows.rows = 0
    batches = list(learner.minibatches(learner.collect()))
    assert (CountsRows.rows, len(batches)) == (128, 6)
    assert batches[0].outputs["all"].shape == (64, 90)


class Reversed(Cells):
    def forward(self, observations):
        logits, values, outputs = super().forward(observations)
        return -logits + 0 * observations[:, :88], values, outputs


def test_cells_is_a_plain_module_whose_subclass_trains_and_plays(tmp_path):
    result = run(Reinforce, tmp_path, {"settings.network": Reversed})
    module, now = Reversed(2005, 2), GameBatch(16, 2, "level3@0-9").reset(seed=0)
    arrays = read_checkpoint(result.best).weights.arrays.items()
    module.load_state_dict({name.removeprefix("module."): torch.tensor(a) for name, a in arrays})
    logits = module(torch.as_tensor(now.observation))[0].detach().numpy()
    expected = np.where(now.action_mask, logits, -np.inf).argmax(1)
    np.testing.assert_equal(load_agent(result.best, "level3@0-9").act_batch(now), expected)


@pytest.mark.parametrize(("players", "opponent"), [(1, "self"), (3, ["greedy", "random", "self"])])
def test_a_group_shares_its_deal_and_plays_whole_games(players, opponent):
    more = {"settings.games": 24, "settings.group": 4, "env.players": players, "opponent": opponent}
    learner = built(more=more)
    rollout, later = learner.collect(), learner.collect()
    for array in (rollout.deals, rollout.sheets, rollout.opponents, rollout.seats[:1]):
        groups = array.reshape(len(array), 6, 4)
        assert (groups == groups[:1, :, :1]).all()
    assert len({*rollout.deals[0], *later.deals[0]}) == 12
    assert (rollout.ended.sum(0) == 1).all() and not rollout.played.all()
    np.testing.assert_equal(rollout.played.sum(0), rollout.ended.argmax(0) + 1)
    assert not rollout.rewards[~rollout.played].any()
    returns, known = rollout.lambda_returns(rollout.values, 1.0, 1.0)
    np.testing.assert_equal(known, rollout.played)
    totals = rollout.rewards.sum(0)[np.arange(24), rollout.seats[0]]
    assert returns[0] == pytest.approx(totals, abs=1e-4)
    everything = np.ones_like(known)
    assert sum(len(batch.rows) for batch in learner.minibatches(rollout, everything)) == known.sum()
    assert learner._collector.steps == known.sum() + later.played.sum()


def test_groups_must_divide_the_games():
    with pytest.raises(InputError, match=r"group: must divide settings.games"):
        built(more={"settings.group": 3})


def test_the_future_dice_are_those_that_are_thrown():
    rollout = built(more={"settings.group": 2, "env.players": 1}).collect()
    numbers, xs, rounds, phases = (
        OBSERVATION_PARTS[name].of(rollout.observations)
        for name in ("numbers", "xs", "round", "phase")
    )
    faces, rounds = (numbers.argmax(-1) + 6 * xs)[..., :3], rounds @ 2 ** np.arange(7)
    steps, games = np.nonzero(phases[..., 0])  # Solo, a draft sees the round's first throw.
    dice = rollout.future_dice(30)
    np.testing.assert_equal(dice[0, games, rounds[steps, games], 0], faces[steps, games])
    np.testing.assert_equal(dice[steps, games, 0, 0], faces[steps, games])
    steps, games = np.nonzero((rollout.actions[:-1] == 61) & (np.diff(rounds, axis=0) == 0))
    left = OBSERVATION_PARTS["on_table"].of(rollout.observations)[steps + 1, games, :3] == 1
    assert left.any()
    np.testing.assert_equal(dice[steps, games, 0, 1][left], faces[steps + 1, games][left])


def test_all_observations_show_the_secrets_that_the_mover_cannot_see():
    rollout = built().collect()
    steps, games = np.indices(rollout.seats.shape)
    everyone = rollout.all_observations
    np.testing.assert_equal(everyone[steps, games, rollout.seats], rollout.observations)
    assert OBSERVATION_PARTS["fresh"].of(everyone[steps, games, 1 - rollout.seats]).any()


@pytest.mark.parametrize(
    "peek", [lambda r: r.future_dice(1), lambda r: r.all_observations, lambda r: r.regrets]
)
def test_a_run_that_peeked_once_stays_privileged(peek, tmp_path):
    class Peeks(PPO):
        def after_rollout(self, rollout):
            if not self.progress:
                peek(rollout)

    run(Peeks, tmp_path, {"env.players": 1}, callback=lambda row: row["step"] < 200)
    assert train(resume=tmp_path, progress=False).privileged
    assert TrainResult.load(tmp_path).privileged


@pytest.mark.parametrize("parent", [PPO, DQN])
def test_a_league_is_played_by_its_weights(parent):
    class Reweights(parent):
        def __init__(self, task):
            super().__init__(task)
            self.set_opponent_weights([1, 3, 0])

    more = {"opponent": ["greedy", "random", "pool"], "settings.games": 256, "settings.horizon": 64}
    learner = built(Reweights, more)
    rollout = learner.collect()
    assert np.bincount(rollout.opponents[0]) / 256 == pytest.approx([0.25, 0.75], abs=0.07)
    margins = np.take_along_axis(rollout.rewards, rollout.seats[..., None], 2)[..., 0]
    assert margins[rollout.opponents == 0].mean() < margins[rollout.opponents == 1].mean() - 0.03
    learner.set_opponent_weights([0, 0, 1])
    later = learner.collect()
    assert (later.opponents[-1] == 2).all()
    assert not (np.diff(later.opponents, axis=0) != 0)[~later.ended[:-1]].any()
    with pytest.raises(InputError, match="3 weights, one for each opponent"):
        learner.set_opponent_weights([1, 1])


@pytest.mark.parametrize("config", ["ppo-plain", "td"])
def test_a_run_folder_keeps_the_checkpoints_of_its_league(config, tmp_path):
    small = {"env.sheet": "mini", "steps": 1, "settings.games": 8, "checks.games": 4}
    first = train(config, small, out=tmp_path / "first", progress=False)
    league = {"opponent": [first.best, "greedy", "self", first.latest]}
    train(config, small | league, out=tmp_path / "second", progress=False)
    first.best.unlink()
    moved = (tmp_path / "second").rename(tmp_path / "moved")
    assert train(None, {"steps": 1000}, resume=moved, progress=False).steps >= 1000


@pytest.mark.parametrize("opponent", [[], ["greedy", 3], {"greedy": 1}])
def test_a_wrong_league_is_refused(opponent):
    with pytest.raises(InputError, match="opponent: must be a name, or a list"):
        built(more={"opponent": opponent})


WORST = """
import torch
from echt_spitze.training import PPO

class PlaysWorst(PPO):
    def __init__(self, task):
        super().__init__(task)
        self.set_opponent_weights([1, 2])

    def agent(self):
        return self

    @torch.no_grad()
    def act(self, seen):
        logits, _ = self.run(seen["observation"], seen["action_mask"])
        return logits.abs().argmin().item()
"""


def test_a_learners_own_agent_is_what_its_checkpoint_plays(tmp_path, monkeypatch):
    (tmp_path / "worst.py").write_text(WORST)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    name, more = "worst:PlaysWorst", {"opponent": ["greedy", "pool"], "env.sheet": "mini"}
    training = Run(load_config({"algorithm": name}, SMALL | more))
    training.finish(tmp_path, lambda _: None)
    with pytest.raises(InputError, match="--code worst:PlaysWorst"):
        load_agent(tmp_path)
    stored = load_agent(tmp_path / "latest.safetensors", code=name)
    live = training.algorithm.agent()
    assert evaluate(stored, games=8).score == evaluate(live, sheet="mini", games=8).score
    other = built(PPO, {"init": tmp_path / "latest.safetensors", "env.sheet": "mini"})
    np.testing.assert_equal(other.network.weights(), training.algorithm.network.weights())


def test_steps_that_a_learner_counts_itself_are_marked(tmp_path):
    class Simulates(Reinforce):
        def learn_batch(self):
            return super().learn_batch() | {"steps": 300}

    class Understates(Reinforce):
        def learn_batch(self):
            return super().learn_batch() | {"steps": 1}

    more, fewer = (run(each, tmp_path / each.__name__) for each in (Simulates, Understates))
    assert (more.metrics[1]["step"], more.self_counted) == (300, True)
    assert (fewer.metrics[1]["step"], fewer.self_counted) == (128, False)


def test_the_public_networks_are_imported_only_on_use():
    code = "import sys, echt_spitze.networks as n; assert 'torch' not in sys.modules; n.Cells"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_pqn_says_what_choose_must_record(tmp_path):
    class Forgetful(PQN):
        def choose(self, logits, values):
            return logits.argmax(1), {}

    with pytest.raises(InputError, match="must record 'best'"):
        run(Forgetful, tmp_path)
